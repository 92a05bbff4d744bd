"""The stratum-eval paper's experiment on the MIMIC-IV demo."""

import json

import pytest

from tocsin import api
from tocsin.studies.stratum.experiment import split_stays
from tocsin.studies.stratum.extraction import extract, is_septic


def test_the_study(data, tocsin, tmp_path, open_page):
    done = tocsin("study", "stratum", data("mimic-iv-demo"), "--json", "study.json")
    assert done.returncode == 0, done.stderr
    runs = {row["run"]: row for row in json.loads((tmp_path / "study.json").read_text())["tables"]["runs"]}
    printed, true_total, no_leak = runs["as_printed"], runs["eyes_for_gcs"], runs["features_define_label"]
    assert (printed["septic_stays"], printed["stays"], printed["test_stays"]) == (83, 140, 35)
    assert printed["auroc"] == pytest.approx(0.75, abs=0.05)
    assert printed["all_cells_underpowered"]
    assert true_total["septic_stays"] == 69
    assert no_leak["cv_auroc"] < true_total["cv_auroc"] - 0.15
    text = open_page(tmp_path / "stratum-study.html").inner_text("main")
    assert all(words in text for words in ("83 of 140", "0.905", "LightGBM"))


def test_only_the_papers_split_puts_a_patient_on_both_sides(data):
    stays = extract(data("mimic-iv-demo")).with_columns(septic=is_septic())
    for by_patient in (True, False):
        train, test = (set(stays["subject_id"].gather(rows)) for rows in split_stays(stays, by_patient))
        assert train.isdisjoint(test) == by_patient


def test_other_data_and_options_are_refused(tmp_path, write):
    with pytest.raises(api.InputError, match="has no icu/icustays"):
        api.study("stratum", tmp_path)
    with pytest.raises(api.InputError, match="no option but"):
        api.study("stratum", tmp_path, definition="sepsis3")
    for table in ("icu/icustays", "icu/chartevents", "hosp/labevents", "hosp/prescriptions", "hosp/patients"):
        write("other,columns\n1,2\n", f"{table}.csv")
    with pytest.raises(api.InputError, match="cannot be read as MIMIC-IV"):
        api.study("stratum", tmp_path)
