import re

import numpy as np
import polars as pl
import pytest
from charts import WELL_BLOODS, WELL_PANEL, at, steady_patient

from tocsin import api

CHARTING = {
    "hourly vitals": {},
    "ward rounds": {"vitals_every": 4},
    "ward rounds and a daily panel": {"vitals_every": 4, "bloods": WELL_PANEL},
    "lactate twice a day": {"bloods": WELL_BLOODS, "bloods_every": 12},
    "lactate every hour": {"bloods": WELL_BLOODS, "bloods_every": 1},
    "everything every hour": {"bloods": WELL_PANEL, "bloods_every": 1},
}
BACKGROUNDS = [
    {"age": 65, "admitted_at": at(0)},
    {},
    {"age": 45, "sex": pl.lit("F")},
    {"age": 78, "sex": pl.lit("M"), "admitted_at": at(-5)},
]


def patients(hours, charting):
    charts = [
        steady_patient(hours, scatter=scatter, seed=seed, **CHARTING[charting]).with_columns(
            patient_id=pl.lit(f"{seed}-{scatter}"), **background
        )
        for seed, background in enumerate(BACKGROUNDS)
        for scatter in (1, 1.2)
    ]
    return pl.concat(charts, how="diagonal")


@pytest.mark.parametrize("charting", CHARTING)
def test_a_steady_well_patient_raises_no_alert_in_400_hours(charting):
    scores = api.score(patients(400, charting))
    assert scores.height >= 8 * 400
    assert set(scores["status"]) == {"low"}


@pytest.mark.parametrize("charting", CHARTING)
def test_fever_tachycardia_and_hypotension_on_day_four_raise_an_alert(charting):
    ill = ((pl.col("time") - at(76)).dt.total_hours() / 6).clip(0, 1)
    changes = {"HR": 45, "Temp": 2.2, "SBP": -32, "DBP": -25}
    charts = patients(96, charting).with_columns(pl.col(name) + ill * change for name, change in changes.items())
    first = api.score(charts).filter("alert").unique("stay_id", keep="first")
    assert first.height == 8
    assert first["hour"].is_between(77, 84).all()
    assert first["reason"].str.contains("temperature|heart rate|pressure").all()


def test_a_patient_at_the_edge_of_normal_raises_no_alert():
    edge = {"HR": 88, "Resp": 19, "Temp": 37.3, "SBP": 108, "DBP": 62, "SpO2": 95}
    charts = patients(400, "lactate twice a day").with_columns(**edge)
    assert not api.score(charts)["alert"].any()


@pytest.mark.parametrize(
    "shock",
    [
        {"HR": 105, "Temp": 38.3, "SBP": 90, "DBP": 55},
        {"Temp": 34, "SBP": 75, "DBP": 40},
        {"HR": 40, "SBP": 70, "DBP": 40},
    ],
)
def test_normal_blood_tests_do_not_hide_shock(shock):
    charts = patients(96, "everything every hour").with_columns(
        pl.when(pl.col("time") >= at(78)).then(value).otherwise(name).alias(name) for name, value in shock.items()
    )
    first = api.score(charts).filter("alert").unique("stay_id", keep="first")
    assert first["hour"].to_list() == [78] * 8
    assert first["reason"].str.contains("pressure").all()


def test_time_in_the_unit_does_not_move_the_risk(challenge_folder, write):
    unchanging = api.score(steady_patient(400, scatter=0))["risk"]
    assert unchanging[49:].n_unique() == 1

    file = next(challenge_folder.rglob("*.psv"))
    later = pl.read_csv(file, separator="|", infer_schema=False).with_columns(pl.col("ICULOS").cast(int) + 200)
    moved = api.score(write(later.write_csv(separator="|"), "later.psv"))
    assert moved["hour"].min() > 200
    assert moved["risk"].to_list() == api.score(file)["risk"].to_list()


def test_a_reason_quotes_the_chart():
    chart = steady_patient(30, bloods=WELL_BLOODS, bloods_every=6)
    now = pl.col("time") == at(30)
    chart = chart.with_columns(
        pl.when(now).then(value).otherwise(name).alias(name) for name, value in {"HR": 128, "Temp": 39.2}.items()
    )
    (reason,) = api.score(chart).filter("alert")["reason"]
    assert "heart rate 128 and rising" in reason
    assert "temperature 39.2 and rising" in reason


def test_reasons_on_real_stays_are_clinical_and_true_to_the_chart(challenge_cohort):
    alerts = api.score(challenge_cohort).filter("alert").join(api.export(challenge_cohort), on=["stay_id", "hour"])
    assert alerts["reason"].str.contains(r"\d").mean() > 0.99
    assert not alerts["reason"].str.contains("_|nan").any()
    for label, column in {"heart rate": "heart_rate", "lactate": "lactate", "temperature": "temperature"}.items():
        quoted = alerts["reason"].str.extract(rf"(?:^|; ){re.escape(label)} ([\d.]+)").cast(float)
        assert quoted.count() > 20
        assert np.nanmax((quoted - alerts[column]).abs().to_numpy()) <= (0.51 if column == "heart_rate" else 0.051)


def test_it_knows_its_training_stays(whole_challenge_scores):
    assert whole_challenge_scores["seen_in_training"].all()
    assert not api.score(steady_patient(30))["seen_in_training"].any()
