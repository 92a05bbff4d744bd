import gzip
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import cohen_kappa_score

from tocsin import api
from tocsin.clinical.sofa import ORGANS


@pytest.fixture(scope="module")
def cohort(data, tmp_path_factory):
    return api.import_cohort(data("mimic-iv-demo"), tmp_path_factory.mktemp("mimic") / "cohort")


@pytest.fixture
def copy(data, tmp_path):
    return shutil.copytree(data("mimic-iv-demo"), tmp_path / "mimic [copy]", copy_function=shutil.copyfile)


def reference(data, name):
    path = data("reference") / "mimic-code" / f"{name}.csv"
    return pl.read_csv(path, try_parse_dates=True, infer_schema_length=None, schema_overrides={"stay_id": pl.String})


def test_sepsis3_mimic_gives_mimic_codes_stays_and_times(data, cohort):
    labels = api.label(cohort, definition="sepsis3-mimic")
    times = ["stay_id", "suspicion_time", "antibiotic_time", "culture_time", "sofa_time", "sofa"]
    theirs = reference(data, "sepsis3").rename({"suspected_infection_time": "suspicion_time", "sofa_score": "sofa"})
    assert (labels.height, labels["septic"].sum(), labels["septic"].null_count()) == (140, 62, 0)
    assert sorted(labels.filter("septic").select(times).rows()) == sorted(theirs.select(times).rows())


def test_sofa_differs_from_mimic_codes_only_in_the_documented_hours(data, cohort):
    ours = api.export(cohort, "sofa", sofa_rules="mimic-code")
    theirs = reference(data, "sofa").select("stay_id", "^.*_24hours$", end_time="endtime")
    both = theirs.join(ours, on=["stay_id", "end_time"])
    assert (both.height, ours.height, theirs.height) == (12253, 12253, 12254)
    differing = {
        (organ, stay): hours
        for organ in ORGANS
        for stay, hours in both.filter(pl.col(organ).fill_null(0) != pl.col(f"{organ}_24hours"))["stay_id"]
        .value_counts()
        .rows()
    }
    assert differing == {
        ("respiration", "34617352"): 2,
        ("respiration", "36558922"): 24,
        ("cardiovascular", "34499716"): 14,
        ("cardiovascular", "35514836"): 4,
    }


def test_vital_signs_match_mimic_codes(data, cohort):
    events = api.export(cohort, "events").filter(variable="temperature")
    theirs = reference(data, "vitalsign").drop_nulls("temperature").rename({"charttime": "time"})
    both = theirs.join(events.group_by("stay_id", "time").agg(pl.mean("value")), on=["stay_id", "time"])
    assert both.height > 0.98 * theirs.height
    assert ((both["temperature"] - both["value"]).abs() < 0.01).mean() > 0.999


def test_results_are_known_when_stored_and_venous_gases_are_no_pao2(data, cohort):
    events = api.export(cohort, "events")
    delays = events.filter(variable="creatinine").select((pl.col("known_at") - pl.col("time")).dt.total_minutes())
    assert 45 < delays.median().item() < 120
    labs = pl.read_csv(data("mimic-iv-demo") / "hosp/labevents.csv.gz", infer_schema=False)
    arterial = labs.filter(itemid="52033", value="ART.")["specimen_id"]
    gases = labs.filter(pl.col("specimen_id").is_in(arterial.implode()), itemid="50821").select(
        time=pl.col("charttime").str.to_datetime(), value=pl.col("valuenum").cast(float)
    )
    pao2 = events.filter(variable="pao2")
    assert pao2.height > 600
    assert pao2.join(gases, on=["time", "value"], how="anti").is_empty()


def test_shuffled_rows_give_the_same_labels_and_scores(cohort, copy):
    for file in copy.glob("*/*.csv.gz"):
        pl.read_csv(file, glob=False, infer_schema=False).sample(fraction=1, shuffle=True, seed=0).write_csv(
            file.with_suffix("")
        )
    assert_frame_equal(api.label(copy), api.label(cohort))
    assert_frame_equal(api.score(copy), api.score(cohort))


def test_a_missing_table_is_named_with_what_it_costs(copy, tocsin):
    (copy / "hosp/microbiologyevents.csv.gz").unlink()
    assert "nothing on cultures, since microbiologyevents is missing" in tocsin("inspect", copy).stdout
    done = tocsin("label", copy, "-o", "labels.csv")
    assert done.returncode == 2
    assert "microbiologyevents is missing" in done.stderr
    assert "sepsis3-antibiotics" in done.stderr
    assert "label" not in api.score(copy).columns


@pytest.mark.parametrize("compressed", [True, False])
def test_a_cut_off_table_is_refused(copy, compressed):
    file = copy / "hosp/labevents.csv.gz"
    content = file.read_bytes()
    file.write_bytes(content[: len(content) // 2] if compressed else gzip.compress(gzip.decompress(content)[:100_020]))
    with pytest.raises(api.InputError, match=r"labevents\.csv\.gz.*cut off"):
        api.inspect(copy)


def test_emergency_stays_alone_and_joined_to_the_hospital(data, copy):
    emergency = data("mimic-iv-ed-demo")
    scores = api.score(emergency)
    assert scores["stay_id"].n_unique() == 222
    triage = pl.read_csv(emergency / "ed/triage.csv").drop_nulls("heartrate").cast({"stay_id": str, "heartrate": float})
    first = api.export(emergency, "events").filter(variable="heart_rate")
    assert triage.join(first, left_on=["stay_id", "heartrate"], right_on=["stay_id", "value"], how="anti").is_empty()

    shutil.copytree(emergency / "ed", copy / "ed")
    labels = api.label(copy)
    assert labels.height == 140 + 222
    assert labels.filter("septic")["stay_id"].is_in(scores["stay_id"].implode()).any()


def test_training_records_its_definition(cohort, tmp_path, write):
    variant = write(
        "based_on: sepsis3-antibiotics\nonset: later\nadmission_hours: 0\nepisodes: begun-in-stay", "ours.yaml"
    )
    model = api.train(cohort, tmp_path / "model", definition=variant, horizon=2)
    assert (model.facts.definition["name"], model.horizon_hours) == ("ours", 2)
    assert_frame_equal(api.score(cohort, model=tmp_path / "model"), api.score(cohort, model=model, definition=variant))


def test_the_definitions_study(cohort):
    study = api.study("definitions", cohort)
    assert study.counts.height == 8
    assert study.pairs.height == 28
    pair = study.pairs.filter(first="sepsis3", second="sepsis3-mimic").row(0, named=True)
    ours, theirs = (api.label(cohort, definition=name)["septic"] for name in ("sepsis3", "sepsis3-mimic"))
    known = ours.is_not_null()
    assert pair["both"] == (ours & theirs).sum()
    assert pair["kappa"] == pytest.approx(cohen_kappa_score(ours.filter(known), theirs.filter(known)))


def test_chart_review(cohort, tmp_path):
    sheet = api.label(cohort, tmp_path / "sheet.csv", review=40)
    assert sheet.height == 40
    assert "septic" not in sheet.columns
    with pytest.raises(api.InputError, match="may hold a reviewer's work"):
        api.label(cohort, tmp_path / "sheet.csv", review=40)
    with pytest.raises(api.InputError, match="fill it in"):
        api.review_agreement(cohort, tmp_path / "sheet.csv")

    labels = api.label(cohort)
    judged = sheet.join(labels, on="stay_id").with_columns(
        reviewer_septic="septic", reviewer_onset=pl.col("onset") + pl.duration(hours=2)
    )
    same = api.review_agreement(cohort, judged)
    assert (same.agreement, same.kappa, same.median_onset_gap_hours, same.disagreements) == (1, 1, -2, [])

    # Calling everyone septic makes agreement the share of septic labels in the cohort, and not in the sheet.
    everyone = api.review_agreement(cohort, judged.with_columns(reviewer_septic=pl.lit("Yes")))
    assert everyone.agreement == pytest.approx(labels["septic"].mean())
    assert everyone.positive_predictive_value == 1
    assert judged["septic"].mean() > labels["septic"].mean() + 0.1


def test_a_file_of_labels_gives_the_same_scores(cohort, tmp_path):
    api.label(cohort, tmp_path / "labels.csv")
    assert_frame_equal(api.score(cohort, labels=tmp_path / "labels.csv"), api.score(cohort))
