from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from charts import EXPORT, WELL_PANEL, at, long_table, steady_patient
from damage import AS_A_CHILD, DAMAGE, aged, damaged, on_rounds
from wards import WELL, running_ward, vitals, wavering

from tocsin import api
from tocsin.cohort.grid import build_grid
from tocsin.models import load_model, save_model
from tocsin.models.abstention import doubts
from tocsin.models.abstention.learning import learn_check
from tocsin.models.abstention.signs import SIGNS
from tocsin.models.scoring import score_shard
from tocsin.simulation import simulate_export

IS_DOUBTED, HOUR = pl.col("status") == "indeterminate", pl.col("hour")
SHOCK = {"HR": 58, "Temp": 2.6, "SBP": -44, "DBP": -35, "Resp": 16}


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.fixture(scope="module")
def hospitals(challenge_cohort):
    return [load() for load in challenge_cohort.loaders[:2]]


@pytest.fixture(scope="module")
def some(hospitals):
    return hospitals[1].with_stays(hospitals[1].stays.head(150))


def doubted(scores):
    return scores.select(IS_DOUBTED.mean()).item()


def patient(hours=60, since=20, until=999, **changes):
    """A well adult, some of whose columns are changed for a while."""
    chart = steady_patient(hours, bloods=WELL_PANEL, bloods_every=12).with_columns(age=60)
    is_hit = pl.col("time").is_between(at(since), at(until))
    return chart.with_columns(pl.when(is_hit).then(new).otherwise(name).alias(name) for name, new in changes.items())


def shifted(**by):
    return {name: pl.col(name) + change for name, change in by.items()}


def test_clean_hours_pass_at_both_hospitals_and_sepsis_is_not_hidden(whole_challenge_scores):
    for (site,), scores in whole_challenge_scores.group_by("site"):
        assert doubted(scores) <= 0.05, site
        assert doubted(scores.filter((pl.col("onset_hour") - HOUR).is_between(0, 6), HOUR > 6)) <= 0.05, site


@pytest.mark.parametrize(
    ("kind", "named", "start"),
    [
        ("Swapped: pulse, systolic", "systolic pressure", 1),
        ("Swapped: pulse, SpO2", "SpO2", 13),
        ("Swapped: systolic, diastolic", "diastolic pressure", 13),
        ("Swapped: respiratory rate, temperature", "temperature", 1),
        ("Vital signs shifted by a column", "check", 13),
        ("Pressures in kPa", "systolic pressure", 1),
        ("Systolic x 2", "systolic pressure", 13),
        ("SpO2 all zeros", "SpO2", 13),
        ("Frozen: all", "frozen", 13),
        ("Frozen: pressures", "frozen", 1),
        ("Stopped: all", "vital signs", 13),
        ("Stopped: pulse", "heart rate", 13),
        ("Stopped: all but pulse", "too little", 1),
        ("Noise of 1.5 SD", "check", 1),
        ("Laboratory in SI units", "creatinine", 1),
        ("Looped: all", "same few values", 13),
    ],
)
def test_damage_is_caught_and_named(model, some, kind, named, start):
    late = score_shard(damaged(some, DAMAGE[kind], start), model, 6).filter(start + 12 <= HOUR)
    # Two points under the aim, to allow for chance among 150 stays.
    assert doubted(late) >= 0.88
    assert late.filter(IS_DOUBTED)["reason"].str.contains(named).mean() > 0.8


@pytest.mark.parametrize("kind", ["Swapped: pulse, systolic", "Frozen: all", "Stopped: all", "Pulse x 10"])
def test_it_clears_soon_after_the_damage_ends(model, some, kind):
    scores = score_shard(damaged(some, DAMAGE[kind], 5, 22), model, 6)
    assert doubted(scores.filter(hour=21)) > 0.8
    assert doubted(scores.filter(HOUR.is_between(29, 33))) < 0.1


def test_children_by_age_and_by_vital_signs(model, some):
    by_age = score_shard(aged(some, 9), model, 6)
    assert doubted(by_age) == 1
    assert by_age["reason"].str.starts_with("age").mean() > 0.9
    ageless = score_shard(damaged(aged(some, None), AS_A_CHILD), model, 6).filter(HOUR > 12)
    assert doubted(ageless) > 0.85
    assert ageless["reason"].str.contains("enter the age").mean() > 0.8


def test_sound_charts_from_elsewhere_mostly_pass(model, some, write):
    for hours in (4, 12):
        assert doubted(score_shard(on_rounds(some, hours), model, 6).filter(HOUR > 2)) < 0.15
    assert doubted(api.score(simulate_export(100))) < 0.03
    assert doubted(api.score(write(EXPORT))) == 0


@pytest.mark.parametrize("odd", [{"HR": 740}, {"HR": 190}, {"SBP": 40}, {"Temp": 26}, {"Creatinine": 80}, {"Hgb": 135}])
def test_one_odd_value_blanks_two_hours_at_most(odd):
    assert api.score(patient(since=24, until=24, **odd)).filter(IS_DOUBTED).height <= 2


@pytest.mark.parametrize(
    "illness",
    [
        shifted(**SHOCK),
        shifted(HR=55, SBP=-42, DBP=-32, Resp=12),
        shifted(Temp=3, HR=48),
        shifted(HR=-41, SBP=-46, DBP=-32),
        shifted(**SHOCK) | {"HR": 70},
        shifted(**SHOCK) | {"Resp": 16, "SpO2": 100},
        shifted(**SHOCK, Creatinine=11, BUN=130, Potassium=2.6),
        shifted(**SHOCK) | {"WBC": 0.02, "Platelets": 1.5},
        shifted(**SHOCK) | {"SpO2": 0},
    ],
    ids=[
        "shock",
        "no fever",
        "fever",
        "slow",
        "paced",
        "ventilated",
        "renal",
        "neutropenic",
        "broken oximeter",
    ],
)
@pytest.mark.parametrize("since", [0, 20])
def test_a_very_sick_patient_stays_high(illness, since):
    assert set(api.score(patient(since=since, **illness)).filter(since < HOUR)["status"]) == {"high"}


@pytest.mark.parametrize("steady", [{"HR": 70}, {"Resp": 16, "FiO2": 0.4}, {"SpO2": 100}])
def test_a_set_rate_is_not_a_frozen_feed(steady):
    assert doubted(api.score(patient(**steady))) == 0


def test_a_steady_breathing_rate_with_no_ventilator_is_a_frozen_feed():
    assert "respiratory rate unchanged" in api.score(patient(Resp=16))["reason"][-1]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"WBC": pl.col("Platelets"), "Platelets": pl.col("WBC")}, "platelets and white cell count look swapped"),
        ({"Potassium": pl.col("Hgb") * 0.8, "Hgb": pl.col("Potassium")}, "potassium and haemoglobin look swapped"),
        (
            {name: pl.col(name) * 0 + usual for name, (usual, _) in WELL_PANEL.items()},
            "exactly as in the last sample",
        ),
        ({"Creatinine": pl.col("Creatinine") * 88.4}, "for creatinine"),
    ],
    ids=["ordered", "unlikely", "resent", "unread"],
)
def test_a_spoilt_sample_is_named_until_a_sound_one_comes(change, reason):
    chart = patient(hours=80, until=50, **change).rename({"Creatinine": "Creatinine (mg/dL)"})
    scores = api.score(chart)
    assert doubted(scores.filter(~HOUR.is_between(25, 60))) == 0
    assert all(reason in each for each in scores.filter(HOUR.is_between(37, 60))["reason"])


@pytest.mark.parametrize(
    "rare",
    [
        {"BUN": 150, "Platelets": 9},
        {"WBC": 120, "Platelets": 20},
        {"WBC": 0, "Platelets": 10},
        {"HR": 110},
        {"Resp": 25, "FiO2": 0.6},
    ],
    ids=["failing organs", "leukaemia", "aplasia", "paced", "ventilated"],
)
def test_a_rare_patient_who_looks_like_damage_still_gets_alerts(model, rare):
    ill = shifted(HR=28, Temp=1.4, Lactate=2.5)
    scores = api.score(patient(hours=30, since=0, **ill | rare)).filter(
        HOUR > 12, pl.col("risk") >= model.policy.threshold
    )
    assert set(scores["status"]) == {"high"}


def test_one_set_of_observations_a_day_is_too_few_in_intensive_care(model, some):
    assert doubted(score_shard(on_rounds(some, 24), model, 6).filter(HOUR > 14)) > 0.85


@pytest.mark.parametrize(("rounds", "rows"), [(1, 1), (4, 1), (8, 1), (6, 6)])
def test_values_that_an_export_carries_forward_are_not_a_frozen_feed(rounds, rows):
    chart = steady_patient(60, rounds, WELL_PANEL).fill_null(strategy="forward").gather_every(rows)
    assert doubted(api.score(chart)) == 0


def test_a_frozen_picture_of_shock_alerts_first_and_then_says_to_look():
    scores = api.score(patient(HR=132, Temp=39.4, SBP=76, DBP=40, Resp=31))
    assert scores.filter("alert")["hour"][0] == 20
    assert scores["status"][-1] == "indeterminate"
    assert "not frozen; if the values are true the patient is very ill" in scores["reason"][-1]


@pytest.mark.parametrize("name", ["boosted", "composer", "insight", "sirs", "qsofa", "mews", "news2"])
def test_no_model_calls_shock_low_or_answers_on_a_frozen_feed(name):
    for shock in (SHOCK, {"HR": -41, "SBP": -50, "DBP": -35}):
        assert "low" not in set(api.score(patient(**shifted(**shock)), model=name).filter(HOUR >= 20)["status"])
    assert doubted(api.score(steady_patient(30, scatter=0), model=name).filter(HOUR >= 12)) == 1


def test_damage_to_what_a_model_does_not_read_is_none_of_its_concern():
    chart = patient(since=0, Creatinine=80, Hgb=135).rename({"Creatinine": "Creatinine (mg/dL)", "Hgb": "Hgb (g/dL)"})
    assert [doubted(api.score(chart, model=name)) for name in ("boosted", "insight", "news2")] == [1, 0, 0]


def test_retractions_are_not_rejections():
    def status(value, verdict):
        sound = steady_patient(6).drop("patient_id").unpivot(index="time").rows()
        rows = [((time - at(0)).seconds / 3600, *rest, f"{n}", "final", time) for n, (time, *rest) in enumerate(sound)]
        rows = [row for row in rows if row[1] != "HR" or row[0] < 3]
        for hour in (3, 4, 5, 6):
            rows += [(hour, "HR", value, f"hr{hour}", "final", at(hour))]
            rows += [(hour, "HR", value, f"hr{hour}", verdict, at(hour + 0.01))] * (verdict is not None)
        table = long_table(
            [(float(row[0]), *row[1:]) for row in rows], ("variable", "value", "source_id", "status", "known_at")
        )
        return api.score(table)["status"][-1]

    assert status(740.0, None) == "indeterminate"
    assert status(740.0, "entered-in-error") == status(74.0, "entered-in-error") == "low"


def test_the_live_service_sees_rejected_values(tmp_path):
    with running_ward(f"sqlite:///{tmp_path / 'service.db'}") as ward:
        ward.admit()
        for hour in range(1, 5):
            ward.go_to(hour - 0.5)
            ward.send(*vitals(wavering(WELL, hour) | {"heart_rate": 720}, ward.time))
        ward.go_to(4.01)
        assert [row["status"] for row in ward.rows()] == ["low", "low", "indeterminate", "indeterminate"]
        assert ward.rows()[-1]["reason"].startswith("impossible values of heart rate")


@pytest.mark.parametrize("stays", [30, 300])
def test_a_check_learned_from_few_stays_is_sane_at_another_hospital(challenge_cohort, hospitals, some, stays):
    check = learn_check([challenge_cohort], hospitals[0].stays.head(stays), SIGNS)
    assert doubts(build_grid(hospitals[1]), check).stops_alerts.mean() < 0.065
    grid = build_grid(damaged(some, DAMAGE["Swapped: systolic, diastolic" if check.trees else "Frozen: all"]))
    assert np.mean(doubts(grid, check).stops_alerts[grid.rows.hour > 12]) > 0.9


def test_the_check_is_saved_with_the_model_and_is_part_of_its_id(model, tmp_path):
    other = replace(model, check=model.check.model_copy(update={"youngest": 16.0}))
    save_model(other, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert loaded.check.youngest == 16
    assert loaded.model_id == other.model_id != model.model_id
