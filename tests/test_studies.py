import json

import numpy as np
import polars as pl
import pytest

from tocsin import api
from tocsin.simulation import simulate_export
from tocsin.sources import ReadSettings, read_source
from tocsin.studies.hospitals import distinct_sources, hospitals, whole
from tocsin.studies.insight.hours import read_charts, screen_stays


def test_the_composer_study_on_real_stays(challenge_cohort, tmp_path, open_page):
    tables = api.study("composer", challenge_cohort, tmp_path / "study.html", json=tmp_path / "study.json").tables
    cohorts = tables["cohorts"]
    assert cohorts.filter(~pl.col("simulated"))["cohort", "test"].rows() == [
        ("Hospital A", "internal"),
        ("Hospital B", "external"),
    ]
    assert {("temporal", "icu"), ("temporal", "ed")} <= set(cohorts.filter("simulated")["test", "setting"].rows())
    trained_on = tables["training"].filter(~pl.col("simulated"))["stays"][0]
    # A fifth of hospital B went to the domain classifier.
    assert (
        0.88
        < (trained_on + cohorts.filter(~pl.col("simulated"))["stays"].sum()) / tables["inclusion"]["stays"][-1]
        < 0.92
    )

    external = {"simulated": False, "test": "external"}
    accuracy = {row["model"]: row for row in tables["accuracy"].filter(**external).to_dicts()}
    assert accuracy["COMPOSER"]["auroc"] > accuracy["Random"]["auroc"] + 0.1
    assert accuracy["Random"]["snoozed_auroc"] > 0.65
    ablations = {row["model"]: row for row in tables["ablations"].filter(**external).to_dicts()}
    assert {"No gate", "No weighting", "With domain classifier", "No elapsed time", "FFNN"} <= ablations.keys()
    assert ablations["No gate"]["auroc"] == ablations["COMPOSER"]["auroc"] != ablations["No weighting"]["auroc"]
    assert ablations["No gate"]["indeterminate"] < ablations["COMPOSER"]["indeterminate"]
    assert all(0.8 <= row["sensitivity"] < 0.83 for row in ablations.values())
    assert tables["relevance"]["variable", "hours_before"].n_unique() == 15 * 13
    assert set(tables["lead_time"].filter("simulated")["event"]) == {
        "onset",
        "suspicion",
        "culture",
        "antibiotic",
        "lactate",
    }

    page = open_page(tmp_path / "study.html")
    assert page.locator("figure").count() == 4
    assert "simulated hospitals" in page.locator(".warning").inner_text()
    assert (
        page.locator("tbody", has_text="temporal").count()
        == page.locator("tbody.flagged", has_text="temporal").count()
        > 5
    )
    assert f"{accuracy['COMPOSER']['snoozed_auroc']:.3f}" in page.locator("#section-1").inner_text()
    assert json.loads((tmp_path / "study.json").read_text())["tables"].keys() == tables.keys()


def test_the_insight_study_on_real_stays(challenge_cohort, data, tmp_path, open_page):
    tables = api.study("insight", [challenge_cohort, data("mimic-iv-demo")], tmp_path / "study.html").tables
    horizons = tables["by_horizon"]
    assert horizons["hours_before", "model"].n_unique() == 5 * 5
    assert horizons["sensitivity"].min() >= 0.8
    assert horizons.select(pl.sum_horizontal("tp", "fp", "fn", "tn").round().n_unique()).item() == 1
    at_onset = horizons.filter(model="InSight", hours_before=0)["auroc"].item()
    assert 0.55 < at_onset < 0.9
    assert tables["deletion"]["auroc"][0] == at_onset != tables["deletion"]["auroc"][-1]
    assert tables["without_label_variables"]["auroc"].n_unique() == 3
    assert tables["importance"].group_by("hours_before").agg(pl.sum("share"))["share"].to_list() == pytest.approx(
        [1, 1]
    )
    assert tables["transfer"]["target_stays"].is_sorted()
    assert set(tables["retraining"]["cohort"]) == {"Hospital A", "Hospital B"}
    assert set(tables["outcome_counts"].filter(~pl.col("simulated"))["cohort"]) == {"mimic-iv-demo"}
    assert tables["outcomes"].filter("simulated")["outcome"].n_unique() == 3

    page = open_page(tmp_path / "study.html")
    assert page.locator("figure").count() == 5
    assert page.locator("tbody.flagged").count() >= 9


def test_a_controls_hour_matches_the_cases_hours():
    cohort = read_source(simulate_export(1000).filter(pl.len().over("patient_id") > 50), ReadSettings())
    charts = read_charts(cohort, screen_stays(cohort), seed=0)
    cases, controls = (charts.stays.filter(septic=flag)["anchor"].to_numpy() for flag in (True, False))
    assert np.percentile(controls, [25, 50]) == pytest.approx(np.percentile(cases, [25, 50]), abs=6)
    assert set(controls) <= set(cases)
    scored = charts.hours[charts.rows(3)]
    assert scored["stay_id"].equals(charts.stays["stay_id"])
    assert (scored["hour"] == charts.stays["anchor"] - 3).all()


def test_every_model_is_compared_on_the_same_folds(tocsin, tmp_path, open_page):
    export = simulate_export(260)
    export.write_csv(tmp_path / "<b>$x$.csv")
    done = tocsin("study", "compare", "<b>$x$.csv", "--folds", "2", "--json", "figures.json")
    assert done.returncode == 0, done.stderr
    figures = json.loads((tmp_path / "figures.json").read_text())
    models = {row["model"]: row for row in figures["tables"]["models"]}
    assert {
        "boosted",
        "ffnn",
        "insight",
        "sirs",
        "qsofa",
        "mews",
        "news2",
        "sofa",
        "random",
        "blind_timer",
    } <= models.keys()
    assert "trust set" in figures["notes"][0]
    alone = api.study("cross-validation", export, folds=2, model="insight").evaluation
    assert models["insight"]["early_auroc"] == pytest.approx(alone.early_auroc)
    assert models["news2"]["auroc"] == pytest.approx(alone.baselines["news2"]["auroc"])
    assert models["insight"]["early_auroc_gap"] == pytest.approx(alone.early_auroc - models["boosted"]["early_auroc"])
    assert "InSight" in done.stdout
    page = open_page(tmp_path / "compare-study.html")
    assert "<b>$x$.csv" in page.locator("header").inner_text()


def test_a_source_loses_the_patients_of_an_earlier_one_whatever_their_ids():
    first, notes = simulate_export(30), []
    second = pl.concat(
        [
            first.filter(pl.col("patient_id") <= "S00010"),
            simulate_export(50, seed=1).filter(pl.col("patient_id") > "S00030"),
        ]
    )
    cohorts = [
        read_source(each, ReadSettings())
        for each in (first, second.with_columns(patient_id="b" + pl.col("patient_id")))
    ]
    sources = distinct_sources(cohorts, notes)
    assert [source.stays.height for source in sources] == [30, 20]
    assert sources[0].name != sources[1].name
    assert notes[0].startswith("10 patients of")
    with pytest.raises(api.InputError, match="more than one source"):
        distinct_sources([cohorts[0]] * 2, notes)


def test_a_patient_is_at_one_hospital_only():
    export = simulate_export(30).rename({"patient_id": "stay_id"})
    number = pl.col("stay_id").str.slice(1).cast(int)
    export = export.with_columns(
        patient_id=number // 2, site=pl.when(number <= 20).then(pl.lit("big")).otherwise(pl.lit("small"))
    )
    first, second = hospitals([whole(read_source(export, ReadSettings()))])
    assert not set(first.stays["patient_id"]) & set(second.stays["patient_id"])
    assert (first.stays.height, second.stays.height) == (19, 11)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("insight", {}, "its ten folds take 25 of each"),
        ("composer", {}, "Too few stays"),
        ("compare", {}, "Too few stays"),
        ("composer", {"output": "study.csv"}, r"must end in \.html"),
        ("insight", {"folds": 3, "model": "boosted"}, "does not take --folds or --model"),
    ],
)
def test_a_study_that_cannot_run_says_why(name, options, message):
    with pytest.raises(api.InputError, match=message):
        api.study(name, simulate_export(40), **options)
