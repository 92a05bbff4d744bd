import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import logit

from tocsin import api
from tocsin.cohort.splits import draw
from tocsin.models import load_model
from tocsin.models.adaptation.rehearsal import rehearse
from tocsin.models.adaptation.retuning import retuned, threshold_margin, with_bounds_for
from tocsin.models.calibration import Calibration
from tocsin.reports.adaptation import show_adaptation
from tocsin.simulation import simulate_export
from tocsin.sources import ReadSettings, read_source


@pytest.fixture(scope="module")
def export():
    return simulate_export(2000, seed=3, icu_share=0.3)


def stays(export, first, last):
    return export.filter(pl.col("patient_id").str.slice(1).cast(int).is_between(first, last))


@pytest.fixture(scope="module")
def home(export):
    return api.train(stays(export, 1, 700), model="insight", sensitivity=0.6)


@pytest.fixture(scope="module")
def plain(home):
    """The same model, with no promise to keep."""
    return replace(home, facts=home.facts.model_copy(update={"guarantee": None}))


@pytest.fixture(scope="module")
def elsewhere(export):
    """It has other thermometers, sends no platelet counts, and seldom counts breaths."""
    return stays(export, 701, 1200).with_columns(
        pl.col("Temp") + 0.4,
        pl.when(pl.col("time").dt.hour() % 6 == 0).then("Resp").alias("Resp"),
        pl.lit(None, pl.Float64).alias("Platelets"),
    )


def caught_and_alerts(scores):
    in_time = pl.col("hour").is_between(pl.col("onset_hour") - 12, "onset_hour", closed="left")
    caught = scores.filter("onset_known").group_by("stay_id").agg((pl.col("alert") & in_time).any())["alert"]
    return caught.sum(), len(caught), scores["alert"].sum()


def test_training_sets_a_guaranteed_threshold_on_patients_kept_from_the_fit(home, export):
    assert home.facts.stays == 525
    assert home.facts.threshold_rule == "which catches at least 60% of septic stays, with 90% confidence"
    scores = api.score(export, model=home)
    assert scores.filter("seen_in_training")["stay_id"].n_unique() == 700
    caught, septic, _ = caught_and_alerts(scores.filter(~pl.col("seen_in_training")))
    assert 0.6 <= caught / septic < 0.97


@pytest.mark.parametrize("name", ["boosted", "composer"])
def test_a_rehearsal_counts_what_scoring_at_that_threshold_gives(data, tmp_path, name):
    """These stays have transfers, pauses for treatment and indeterminate hours."""
    cohort = read_source(data("mimic-iv-demo"), ReadSettings())
    patients = pl.concat(cohort.map(lambda shard: shard.stays["patient_id"], "")).unique().sort()
    cohort = cohort.only(patients.filter(draw(patients, 0) % 4 == 0))
    model = load_model(name)
    model = replace(model, facts=model.facts.model_copy(update={"setting_thresholds": {"icu": 0.04}}))
    rehearsal, calibration = rehearse(model, [cohort]), Calibration(0.8, -1.0)
    for at in threshold_margin(model) + np.array([-1, 1.3]):
        moved = retuned(with_bounds_for(model, at), calibration, at)
        scores = api.score(cohort, model=moved)
        assert scores["suppressed"].count() > 0
        by_patient = scores.group_by("patient_id").agg(pl.sum("alert")).sort("patient_id")["alert"]
        assert rehearsal.count(calibration, at).alerts.tolist() == by_patient.to_list()
        gaps = [
            np.diff(logit([each.threshold, each.setting_thresholds["icu"]])) / each.calibration.slope
            for each in (model.facts, moved.facts)
        ]
        assert gaps[0] == pytest.approx(gaps[1])


def test_without_labels_it_reports_what_differs_and_changes_nothing(plain, elsewhere, capsys):
    result = api.adapt(elsewhere.drop("sepsis_onset"), model=plain)
    found = {each.variable: each.findings for each in result.differences}
    assert found == {"temperature": ["shifted"], "resp_rate": ["charted less"], "platelets": ["missing"]}
    # Results come an hour after the blood is drawn, and still count.
    assert sum(result.site.variables["wbc"].hours) == pytest.approx(elsewhere["WBC"].count(), rel=0.02)
    assert (result.method, result.model_id, result.site.stays) == ("kept", plain.model_id, 500)
    show_adaptation(result)
    assert "Missing here: platelets." in capsys.readouterr().out


def test_a_budget_needs_no_labels_and_holds_in_later_patients(plain, export, tocsin, tmp_path):
    stays(export, 701, 1200).drop("sepsis_onset").write_csv(tmp_path / "site.csv")
    done = tocsin("adapt", "site.csv", "--alerts-per-100-days", 15, "-o", "new", "--json", "figures.json")
    assert done.returncode == 0, done.stderr
    assert "raises at most 15 alerts per 100 patient-days, with 90% confidence" in done.stdout
    figures, model = json.loads((tmp_path / "figures.json").read_text()), load_model(tmp_path / "new")
    assert figures["model_id"] == model.model_id != model.facts.parent == load_model().model_id
    assert figures["comparison"]["patients"] == 125
    scores = api.score(stays(export, 1201, 2000), model=model)
    assert 9 < 2400 * scores["alert"].mean() <= 15
    assert model.trained_on.equals(load_model().trained_on)


def test_a_budget_says_what_it_misses_or_that_nobody_knows(home, export):
    site = stays(export, 701, 1200)
    measured = api.adapt(site, model=home, alerts_per_100_days=10)
    caught, septic, _ = caught_and_alerts(api.score(site, model=measured.model).filter("seen_in_training"))
    assert measured.model.facts.threshold_rule.endswith(f"{caught} of the {septic} septic stays that it was set on")

    blind = api.adapt(site, model=home, no_labels=True, alerts_per_100_days=10)
    assert blind.model.facts.threshold_rule.endswith("how much sepsis it misses was not measured")
    assert "can miss most sepsis" in blind.reasons[0]
    for result in (measured, blind, api.adapt(site, model=home, no_labels=True)):
        assert "60% of septic stays, with 90% confidence, does not cover this site" in result.reasons[-1]


def test_no_labels_gives_what_data_without_outcomes_would(plain, export):
    site, options = stays(export, 701, 1000), {"model": plain, "no_labels": True, "alerts_per_100_days": 20}
    assert api.adapt(site, **options).model_dump() == api.adapt(site.drop("sepsis_onset"), **options).model_dump()


def test_a_new_model_that_is_not_saved_says_so(export, tocsin, tmp_path):
    stays(export, 701, 800).write_csv(tmp_path / "site.csv")
    done = tocsin("adapt", "site.csv", "--no-labels", "--alerts-per-100-days", 50)
    assert "The new model was not saved" in done.stdout


def test_a_miscalibrated_model_is_recalibrated_and_then_left_alone(plain, export, tmp_path):
    slope, intercept = plain.facts.calibration.slope, plain.facts.calibration.intercept
    wrong = retuned(plain, Calibration(slope, intercept + 2), threshold_margin(plain) + 4)
    result = api.adapt(stays(export, 601, 1400), model=wrong)
    assert (result.method, result.left_out, result.comparison.patients) == ("recalibrated", 100, 175)
    assert result.model.trees == plain.trees
    ratio, caught = (result.comparison.figures[name] for name in ("observed_over_expected", "caught"))
    assert ratio["before_high"] < 0.6 < ratio["after_low"] < 1 < ratio["after_high"]
    assert caught["before"] < 0.5 < caught["after"]

    again = api.adapt(stays(export, 1401, 2000), tmp_path / "again", model=result.model)
    assert again.method == "kept"
    assert load_model(tmp_path / "again").model_id == result.model_id
    assert not again.differences


def test_fine_tuning_learns_what_the_old_trees_could_not(export, tmp_path):
    site, parent = stays(export, 1, 1000), load_model()
    result = api.adapt(site, tmp_path / "tuned", sensitivity=0.7)
    model = load_model(tmp_path / "tuned")
    assert result.method == "fine-tuned"
    assert result.comparison.figures["auroc"]["change_low"] > 0
    np.testing.assert_allclose(model.forest.value[: len(parent.forest.value)], parent.forest.value)
    assert [source.stays for source in model.facts.sources] == [parent.facts.stays, 750]
    assert (model.facts.parent, model.facts.summary.stays) == (parent.model_id, 1000)

    # The figures are those of exactly the patients that the new model does not know.
    unseen = api.score(site, model=model).filter(~pl.col("seen_in_training"))
    caught, septic, alerts = caught_and_alerts(unseen)
    assert unseen["patient_id"].n_unique() == result.comparison.patients == 250
    assert result.comparison.figures["caught"]["after"] == pytest.approx(caught / septic)
    assert result.comparison.figures["alerts_per_100_days"]["after"] == pytest.approx(2400 * alerts / unseen.height)


@pytest.mark.parametrize(
    ("first", "last", "options", "message"),
    [
        (1, 300, {}, "It takes 50, and there are 0, besides 300 stays of patients whom the model was trained on"),
        (701, 800, {}, r"\d+ whose sepsis starts over 6 hours.*It takes 40 of each.*--no-labels"),
        (601, 800, {}, "It takes 40 of each.*Not counted: 100 stays of patients whom the model was trained on"),
        (701, 1200, {"sensitivity": 0.95, "confidence": 0.99}, "It takes 90 to set it on.*about 120"),
        (701, 760, {"no_labels": True, "alerts_per_100_days": 50}, "It takes 50 to set it on, and there are 45"),
        (701, 1200, {"sensitivity": 0.7, "alerts_per_100_days": 8}, "conflict"),
        (701, 760, {"no_labels": True, "sensitivity": 0.8}, "--sensitivity needs outcomes"),
        (701, 760, {"sensitivity": 80}, "--sensitivity must be over 0 and under 1"),
        (701, 760, {"alerts_per_100_days": float("nan")}, "--alerts-per-100-days must be"),
        (701, 760, {"confidence": 0.95}, "--confidence is for"),
        (701, 760, {"model": "news2"}, "bedside score"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(plain, export, tmp_path, first, last, options, message):
    with pytest.raises(api.InputError, match=message):
        api.adapt(
            stays(export, first, last), tmp_path / "new", json=tmp_path / "new.json", **{"model": plain} | options
        )
    assert not list(tmp_path.iterdir())


def test_a_site_with_swapped_columns_is_described_but_not_adapted_to(plain, export):
    swapped = stays(export, 701, 900).rename({"HR": "SpO2", "SpO2": "HR"})
    with pytest.raises(api.InputError, match=r"cannot judge \d\d% of its hours, so nothing was saved"):
        api.adapt(swapped, model=plain, no_labels=True, alerts_per_100_days=50)
    result = api.adapt(swapped, model=plain, no_labels=True)
    assert result.site.indeterminate > 0.5 > 0.1 > result.known.indeterminate
    assert "heart_rate" in [each.variable for each in result.differences]


def test_training_says_how_many_septic_patients_a_guarantee_takes(export):
    with pytest.raises(api.InputError, match=r"It takes 11 to set it on.*about 44"):
        api.train(stays(export, 1, 200), sensitivity=0.8)
