"""Ways in which a table could hide its misses, and pass an audit that it should not."""

from datetime import date, timedelta

import polars as pl
import pytest

from tocsin import api
from tocsin.simulation import simulate_export

SPEC = {
    **dict.fromkeys(
        ["use_case", "fairness_rationale", "trade_off", "sunset_condition", "monitoring_frequency"], "A test."
    ),
    **{"fairness_criterion": "equalized_odds", "acceptable_fnr": 0.2, "acceptable_fpr": 0.5, "threshold": 0.025},
    "stakeholders_represented": [
        dict.fromkeys(["name", "role", "affiliation", "consultation_method"], "Example")
        | {"consultation_date": date.today()}
    ],
    "stakeholders_not_represented": [],
    "validity_horizon": date.today() + timedelta(days=30),
    "groups": ["sex"],
}
UNTIL_ONSET = pl.col("onset_hour") - pl.col("hour")


@pytest.fixture(scope="module")
def export():
    return simulate_export(400)


@pytest.fixture(scope="module")
def scores(export):
    is_missed = pl.col("onset_hour").is_not_null() & ~(pl.col("alert") & UNTIL_ONSET.is_between(1, 12)).any().over(
        "stay_id"
    )
    table = api.score(export).with_columns(is_missed=is_missed)
    assert api.audit(table, spec=SPEC).verdict == "breach"
    return table


@pytest.mark.parametrize("outcomes", ["cohort", "labels"])
def test_leaving_out_the_missed_stays_is_no_pass(scores, export, outcomes):
    labels = export.group_by(stay_id="patient_id").agg(onset=pl.first("sepsis_onset"))
    given = {"cohort": export} if outcomes == "cohort" else {"labels": labels}
    kept = scores.filter(~pl.col("is_missed")).select("stay_id", "time", "risk", "sex")
    assert api.audit(kept, spec=SPEC, **given).verdict == "incomplete"
    sample = scores.filter(pl.col("stay_id").str.contains("[0-6]$")).select(kept.columns)
    assert not api.audit(sample, spec=SPEC, **given).unchecked


def test_blank_scores_are_misses(scores, export):
    blanked = scores.select("stay_id", "time", pl.when(~pl.col("is_missed")).then("risk"))
    assert api.audit(blanked, spec=SPEC, cohort=export).verdict == "breach"


def test_a_score_that_starts_late_has_still_missed(scores, export):
    late = scores.filter(~pl.col("is_missed") | (UNTIL_ONSET <= 4))
    assert api.audit(late.select("stay_id", "hour", "risk"), spec=SPEC, cohort=export).verdict == "breach"
    alone = api.audit(late.select("stay_id", "hour", "risk", "onset_hour", "sex"), spec=SPEC)
    assert alone.verdict == "incomplete"
    assert any("its misses are hidden" in limit for limit in alone.limits)


def test_a_peak_after_onset_is_no_catch(scores):
    peaks = scores.sort("risk").unique("stay_id", keep="last").select("stay_id", "hour", "risk", "onset_hour", "sex")
    assert api.audit(peaks, spec=SPEC).verdict != "within_ceilings"


def test_a_flag_has_no_calibration_to_pass(scores):
    flags = scores.select("stay_id", "hour", "onset_hour", "sex", risk=(pl.col("risk") > 0.01).cast(pl.Int8))
    card = api.audit(flags, spec=SPEC | {"acceptable_ece": 0.9, "threshold": None})
    assert card.operating_threshold == api.evaluate(flags).operating_point.threshold == 1
    assert {each.metric for each in card.unchecked} == {"ece"}
