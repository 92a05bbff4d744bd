"""How early the true alarms were, and what the false ones turned out to be."""

import numpy as np
import polars as pl
import pytest
from admissions import admission
from test_evaluation import stay

from tocsin import api
from tocsin.clinical.other_conditions import CONDITIONS, find_conditions
from tocsin.cohort import Cohort, Provenance
from tocsin.evaluation.false_alarms import false_alarms
from tocsin.evaluation.lead_time import lead_times
from tocsin.evaluation.score_table import read_scores


def high_at(name, hours, onset=None, length=150, **columns):
    return stay(name, np.isin(np.arange(1, length + 1), hours), onset, **columns)


def test_lead_time_runs_from_the_first_alarm_within_12_hours_of_suspicion():
    episode = {"suspicion_hour": 40, "culture_hour": 40, "antibiotic_hour": 43, "lactate_hour": 35}
    table = pl.concat(
        [
            high_at("early", [27, 28, 35], 38, **episode),
            high_at("late", [52], 38, **episode | {"lactate_hour": 53}),
            high_at("missed", [27, 53], 38, **episode),
            high_at("arrived septic", [30], 3, **episode),
            high_at("control", [30], None, **episode),
        ]
    )
    scores = read_scores(table, None)
    found = lead_times(scores.hours, scores.stays, threshold=1).to
    summaries = {event: tuple(lead.model_dump().values()) for event, lead in found.items()}
    assert summaries == {
        "onset": (11, 11, 11, 2, 3),
        "suspicion": (0, -6, 6, 2, 3),
        "culture": (0, -6, 6, 2, 3),
        "antibiotic": (3, -3, 9, 2, 3),
        "lactate": (7, 7, 7, 1, 2),
    }


def test_lead_time_says_what_it_lacks():
    found = api.evaluate(high_at("s", [30], 38, suspicion_hour=60), threshold=1).lead_time
    assert found.to["onset"].median == 8
    assert found.not_estimable["culture"] == "there is no culture_hour column"
    assert found.not_estimable["suspicion"] == "no alarm came within 12 hours of suspicion"


def test_later_sepsis_needs_only_the_scores():
    table = pl.concat(high_at(str(hour), [hour], 100) for hour in (27, 28, 51, 52))
    found = api.evaluate(table, threshold=1).false_alarms
    assert (found.count, found.followed_by["later_sepsis"].after_false_alarms) == (3, 2 / 3)
    assert found.not_estimable.keys() == CONDITIONS.keys()
    assert found.any_is_lower_bound


def cohort_of(shard):
    return Cohort(Provenance("test", "test", "as written"), [lambda: shard])


def followed(shard, alarm_hours):
    scores = read_scores(high_at("s0", alarm_hours), None)
    return false_alarms(scores.hours, scores.stays, find_conditions(cohort_of(shard)), threshold=1)


NOREPINEPHRINE = {"name": "norepinephrine", "start": 99.5, "stop": 109.5, "dose": 0.1, "dose_unit": "mcg/kg/min"}
COURSE = [{"name": "meropenem", "start": hour, "route": "IV"} for hour in range(101, 190, 8)]
INFECTION = {"drugs": COURSE, "cultures": [{"time": 99.5, "name": "blood culture"}]}
STEADY = [(hour, "platelets", 250) for hour in (1, 60, 100)]


@pytest.mark.parametrize(
    ("condition", "facts", "last_hour"),
    [
        ("vasopressors", {"values": STEADY, "drugs": [NOREPINEPHRINE]}, 110),
        ("ventilation", {"values": [(1, "ventilated", 0), (99.5, "ventilated", 1), (120, "ventilated", 0)]}, 100),
        ("kidney_injury", {"values": [(60, "creatinine", 0.9), (99.5, "creatinine", 1.2)]}, 100),
        ("kidney_injury", {"values": [(1, "creatinine", 0.8), (99.5, "creatinine", 1.2)]}, 100),
        ("death_or_hospice", {"values": STEADY, "disposition": "died", "discharged_at": 99.5}, 100),
        ("infection_without_dysfunction", {"values": STEADY, **INFECTION}, 100),
    ],
)
def test_a_condition_counts_in_the_72_hours_after_an_alarm(condition, facts, last_hour):
    shard = admission(**facts)
    shares = [followed(shard, [hour]).followed_by[condition] for hour in (27, 28, last_hour - 1, last_hour)]
    assert [share.after_false_alarms for share in shares] == [0, 1, 1, 0]
    # The alarm at hour 27 takes itself and hours 28 to 33 out of the quiet ones.
    assert shares[0].after_quiet_hours == (last_hour - 34) / 143
    assert followed(shard, [28]).followed_by["any"].after_false_alarms == 1


@pytest.mark.parametrize(
    ("condition", "facts"),
    [
        ("kidney_injury", {"values": [(1, "creatinine", 0.9), (99.5, "creatinine", 1.2)]}),
        ("kidney_injury", {"values": [(60, "creatinine", 4), (99.5, "creatinine", 7)], "codes": ["N186"]}),
        ("death_or_hospice", {"values": STEADY, "disposition": "discharged", "discharged_at": 99.5}),
        ("infection_without_dysfunction", {"values": [*STEADY, (105, "platelets", 40)], **INFECTION}),
    ],
)
def test_what_falls_short_of_a_condition(condition, facts):
    assert followed(admission(**facts), [50]).followed_by[condition].after_false_alarms == 0


def test_what_a_source_cannot_show_is_not_estimable(challenge_cohort):
    found = api.evaluate(api.score(challenge_cohort), cohort=challenge_cohort).false_alarms
    assert found.not_estimable.keys() == CONDITIONS.keys() - {"kidney_injury"}
    assert found.followed_by["vasopressors"] is None
    assert 0 < found.followed_by["kidney_injury"].after_false_alarms < found.followed_by["any"].after_false_alarms


def test_the_mimic_demo_shows_every_condition_and_lead_time(data, tmp_path):
    cohort = api.import_cohort(data("mimic-iv-demo"), tmp_path / "cohort")
    evaluation = api.evaluate(api.score(cohort, model="news2"), cohort=cohort)
    assert evaluation.false_alarms.not_estimable == evaluation.lead_time.not_estimable == {}
    ventilation = evaluation.false_alarms.followed_by["ventilation"]
    assert ventilation.after_false_alarms > ventilation.after_quiet_hours > 0


def test_a_cohort_must_hold_the_scored_stays():
    cohort = cohort_of(admission(values=[(1, "creatinine", 1)]))
    with pytest.raises(api.InputError, match="none of its ids"):
        api.evaluate(high_at("other", [5]), threshold=1, cohort=cohort)
    evaluation = api.evaluate(pl.concat([high_at("other", [5]), high_at("s0", [5])]), threshold=1, cohort=cohort)
    assert evaluation.false_alarms.followed_by["kidney_injury"].false_alarms == 1
    assert evaluation.notes[-1] == "1 scored stays are not in --cohort."
    with pytest.raises(api.InputError, match="--cohort, which is not given"):
        api.evaluate(high_at("s0", [5]), lab_delay=30)
