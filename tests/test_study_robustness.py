import json
from dataclasses import dataclass, replace
from datetime import timedelta

import polars as pl
import pytest
from charts import WELL_PANEL, at, steady_patient

from tocsin import api
from tocsin.api.arguments import read
from tocsin.api.studies import _outside_check
from tocsin.errors import InputError
from tocsin.models import Recipe
from tocsin.models.bedside import BedsideModel
from tocsin.models.contract import Prediction
from tocsin.studies.hospitals import whole
from tocsin.studies.robustness import charting, damage, study
from tocsin.studies.robustness.accuracy import score_both
from tocsin.studies.robustness.catalogue import CATALOGUE
from tocsin.studies.robustness.other_alerts import MATCHED, MODEL, hidden_sepsis, late_onsets, with_other_alerts

FAULTS = {name: fault for kinds in CATALOGUE.values() for name, fault in kinds.items()}


@dataclass(frozen=True)
class Wary(BedsideModel):
    """NEWS2's total, which doubts any heart rate over a limit."""

    limit: int = 130

    def predict(self, grid):
        plain, is_fast = super().predict(grid), pl.Series(grid.latest("heart_rate", 24)[0] > self.limit)
        doubt = pl.select(pl.when(is_fast).then(pl.lit("Check the heart rate"))).to_series()
        return Prediction(plain.risk, plain.explain, doubt=doubt)


@pytest.fixture(scope="module")
def two_patients():
    charts = [
        steady_patient(40 + seed, bloods=WELL_PANEL, bloods_every=10, seed=seed).with_columns(patient_id=pl.lit(name))
        for seed, name in enumerate("ab")
    ]
    (load,) = read(pl.concat(charts), {}).loaders
    return load()


@pytest.fixture(scope="module")
def stays(challenge_cohort):
    return whole(challenge_cohort).stays


def column(shard, variable, name="value", patient="a"):
    (admission,) = shard.stays.filter(patient_id=patient)["admission_id"]
    return shard.events.filter(admission_id=admission, variable=variable).sort("time")[name].to_list()


def test_thinner_and_later_charts(two_patients):
    rounds = charting.on_rounds(12, two_patients)
    assert column(rounds, "heart_rate", "time") == [at(0), at(13), at(25), at(37)]
    assert column(rounds, "wbc") == column(two_patients, "wbc")

    half = charting.half_of_the_samples(0, two_patients)
    assert 0 < half.events.filter(variable="wbc").height < two_patients.events.filter(variable="wbc").height
    assert column(half, "wbc", "time") == column(half, "glucose", "time")

    late = charting.delayed(["wbc"], 6, two_patients)
    assert column(late, "wbc", "known_at")[0] - column(two_patients, "wbc", "known_at")[0] == timedelta(hours=6)
    assert column(late, "heart_rate", "known_at") == column(two_patients, "heart_rate", "known_at")


def test_damage_starts_when_it_should_and_meets_the_value_checks(two_patients):
    def plant(name, start=damage.MID_STAY):
        return damage.plant(FAULTS[name], two_patients, start, 0)

    pulse = column(two_patients, "heart_rate")
    swapped, began = plant("Heart rate and respiratory rate swapped")
    assert column(swapped, "heart_rate") == pulse[:17] + column(two_patients, "resp_rate")[17:]
    assert set(began["began"]) == {at(17)}
    assert column(plant("Heart rate frozen")[0], "heart_rate") == pulse[:17] + [pulse[16]] * 24
    assert column(plant("No heart rate arrives")[0], "heart_rate") == pulse[:17]
    borrowed = plant("Another patient's vital signs")[0]
    assert column(borrowed, "heart_rate") == pulse[:17] + column(two_patients, "heart_rate", patient="b")[17:]

    wrong_unit, began = plant("Creatinine in µmol/L")
    assert column(wrong_unit, "creatinine")[2:] == [None] * 3
    assert set(column(wrong_unit, "creatinine", "rejected")[2:]) == {"impossible: outside 0.05 to 40 mg/dL"}
    assert set(began["began"]) == {column(two_patients, "creatinine", "known_at")[2]}
    assert set(column(plant("Temperature in °F, declared as °C", damage.FIRST_HOUR)[0], "temperature")) == {None}


def test_what_is_counted_of_damage(two_patients, monkeypatch):
    names = ["Heart rate doubled", "An infant's vital signs and age", "Potassium and magnesium swapped"]
    absent = {"Mean pressure frozen": FAULTS["Heart rate frozen"]._replace(variables=["map"])}
    monkeypatch.setattr(damage, "CATALOGUE", {"Some": {name: FAULTS[name] for name in names} | absent})
    rows = {(row["damage"], row["start"]): row for row in damage.damage_rows(Wary("news2", limit=110), two_patients, 0)}

    doubled = rows["Heart rate doubled", damage.MID_STAY]
    # The first doubled reading is in hour 17, so hours count from 29.
    assert doubled["hours"] == (two_patients.stays["last_hour"] - 28).sum()
    assert (doubled["indeterminate"], doubled["named"]) == (1, 1)
    infant = rows["An infant's vital signs and age", damage.FIRST_HOUR]
    assert (infant["flipped"], infant["flipped_unnoticed"]) == (1, 0)
    unnoticed = rows["Potassium and magnesium swapped", damage.FIRST_HOUR]
    assert (unnoticed["indeterminate"], unnoticed["named"], unnoticed["flipped"]) == (0, None, 0)
    assert rows["Mean pressure frozen", damage.FIRST_HOUR]["indeterminate"] is None

    reasons = pl.Series(["Check the diastolic pressure", "No vital signs", "Systolic pressure is stuck"])
    systolic = FAULTS["Heart rate and systolic pressure swapped"]
    assert reasons.str.contains(damage.naming(systolic)).to_list() == [False, False, True]
    assert reasons.str.contains(damage.naming(FAULTS["Vital signs frozen"])).all()


def test_news2_matches_itself_and_abstaining_on_the_sick_shows(challenge_cohort, stays):
    cohort = challenge_cohort.only(stays.filter(pl.col("septic") | (pl.int_range(pl.len()) % 10 == 0))["patient_id"])

    def hours_of(model):
        return with_other_alerts(score_both(cohort, model).model, cohort, model.policy)

    rows = {row["score"]: row for row in late_onsets(hours_of(Wary("news2", limit=300)), 0)}
    assert rows[MODEL]["late_onsets"] > 20
    assert rows[MATCHED]["alerts_per_100_days"] == pytest.approx(rows[MODEL]["alerts_per_100_days"])
    assert rows[MATCHED]["late_onsets_caught"] == pytest.approx(rows[MODEL]["late_onsets_caught"], abs=0.02)

    hidden = hidden_sepsis(hours_of(Wary("news2", limit=100)), 0)
    assert hidden["very_sick"] > hidden["before_onset"] > hidden["other_hours"]
    assert hidden["caught_never_abstaining"] == pytest.approx(rows[MODEL]["caught"], abs=0.02)
    assert hidden["caught_gap_high"] < 0


def test_the_study_on_real_stays(challenge_cohort, stays, data, tmp_path, open_page, monkeypatch):
    monkeypatch.setattr(study, "_DAMAGED_STAYS", 30)
    # Hospital B has too few septic stays here to train on.
    is_spare = (pl.col("site") == "B") & pl.col("septic") & (pl.col("septic").cum_sum().over("site") > 9)
    kept = stays.filter(~is_spare, pl.col("septic") | (pl.int_range(pl.len()) % 4 == 0))
    sources = [challenge_cohort.only(kept["patient_id"]), data("mimic-iii-demo")]
    result = api.study("robustness", sources, tmp_path / "study.html", json=tmp_path / "study.json", model="insight")

    assert result.tables["data"]["use", "definition"].rows()[1:] == [
        ("held out", "sepsis3-challenge"),
        ("outside check", "sepsis3"),
    ]
    assert result.tables["data"]["stays"][:2].sum() == kept.height
    rows = {row["condition"]: row for row in result.tables["conditions"].to_dicts()}
    clean = rows["All held-out stays"]
    assert rows["Hospital A"]["stays"] + rows["Hospital B"]["stays"] == clean["stays"]
    assert clean["early_auroc_low"] < clean["early_auroc"] < clean["early_auroc_high"]
    assert rows["No laboratory results"]["news2_early_auroc"] == clean["news2_early_auroc"]
    assert rows["Observations every 12 hours"]["news2_early_auroc"] != clean["news2_early_auroc"]
    assert rows["All results 4 hours late"]["indeterminate"] > clean["indeterminate"]
    assert rows["Hospital A to Hospital B"]["stays"] == kept.filter(site="B").height
    assert rows["mimic-iii-demo"]["early_auroc"] is None
    assert result.tables["damage"].filter(damage="Nothing arrives", start=damage.FIRST_HOUR)["indeterminate"][0] == 1
    assert set(result.tables["damage"].filter(pl.col("hours") > 0)["damage"]) == FAULTS.keys()

    page = open_page(tmp_path / "study.html")
    assert "No model was trained at Hospital B alone. Too few stays" in page.locator(".warning").inner_text()
    assert f"{clean['early_auroc']:.3f}" in page.locator("#section-1").inner_text()
    assert "not estimable" in page.locator("#section-1 tr", has_text="mimic-iii-demo").inner_text()
    assert json.loads((tmp_path / "study.json").read_text())["tables"].keys() == result.tables.keys()


def test_one_site_gets_a_note_and_too_few_stays_a_message(challenge_cohort, stays):
    notes = []
    assert not list(study._other_hospital([whole(challenge_cohort)], Recipe(), notes))
    assert "has one site" in notes[0]
    with pytest.raises(InputError, match="with one patient in 3 held out: Too few stays to train on"):
        api.study("robustness", challenge_cohort.only(stays["patient_id"][:40]))


def test_an_outside_check_without_cultures_is_labelled_by_antibiotics(data):
    cohort = read(data("mimic-iii-demo"), {}).then(lambda shard: replace(shard, cultures=shard.cultures.clear()))
    assert _outside_check(cohort, None).provenance.definition == "sepsis3-antibiotics"
