"""The promises of tocsin.models.contract. A new model joins by adding itself to the `model` fixture."""

from datetime import timedelta

import polars as pl
import pytest
from charts import at, long_table
from polars.testing import assert_frame_equal

from tocsin import api
from tocsin.models import load_model, save_model
from tocsin.simulation import simulate_export

ANSWER = ["stay_id", "hour", "risk", "status", "alert", "reason"]
BUILT_IN = ["boosted", "composer", "insight", "sirs", "qsofa", "mews", "news2"]


@pytest.fixture(
    scope="module", params=[*BUILT_IN, "trained", "trained_for_challenge", "trained_composer", "trained_insight"]
)
def model(request):
    return load_model(request.param) if request.param in BUILT_IN else request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def events():
    """Irregular times, and results that are late, corrected and retracted."""
    wide = simulate_export(stays=40, seed=3).drop("sepsis_onset", "ward", "sex")
    rows = wide.unpivot(index=["patient_id", "time", "age"]).drop_nulls().with_row_index("source_id")
    number = pl.col("source_id").cast(pl.Int64)
    rows = rows.with_columns(
        time_zero=pl.col("time").min().over("patient_id"), time=pl.col("time") + pl.duration(minutes=number * 7 % 50)
    ).with_columns(
        known_at=pl.col("time") + pl.duration(minutes=number % 13 * (number % 3) * 15), status=pl.lit("final")
    )
    # A few patients sick enough for every bedside score.
    is_sick = (pl.col("patient_id") < "S00004") & pl.col("variable").is_in(["HR", "Resp"])
    rows = rows.with_columns(value=pl.when(is_sick).then(pl.col("value") * 1.7).otherwise("value"))
    later = pl.col("known_at") + pl.duration(hours=number % 9 + 1)
    corrected = rows.filter(number % 11 == 0).with_columns(value=pl.col("value") * 0.97, known_at=later)
    retracted = rows.filter(number % 11 == 1).with_columns(status=pl.lit("entered-in-error"), known_at=later)
    return pl.concat([rows, corrected, retracted])


def answers(data, model):
    return api.score(data, model=model).select(ANSWER)


def since_arrival(column):
    return pl.col(column) - pl.col("time_zero")


def test_every_hour_has_a_risk_and_every_alert_a_reason(model, events):
    scores = answers(events, model)
    assert scores["risk"].is_finite().sum() == scores.height
    assert scores.select((pl.col("hour") == pl.int_range(1, pl.len() + 1).over("stay_id")).all()).item()
    alerts = scores.filter("alert")
    assert alerts.height > 0
    assert set(alerts["status"]) == {"high"}
    assert (alerts["reason"].str.len_chars() > 5).sum() == alerts.height
    assert alerts.select(pl.col("hour").diff().over("stay_id").min()).item() >= 7


@pytest.mark.parametrize("hour", [3, 11, 23])
def test_the_future_changes_nothing(model, events, hour):
    is_future = since_arrival("known_at") > timedelta(hours=hour)
    altered = events.with_columns(value=pl.when(is_future).then(pl.col("value") * 0.93).otherwise("value"))
    whole = answers(events, model)
    assert not answers(altered, model).equals(whole)
    for other in (altered, events.filter(~is_future)):
        past = answers(other, model).filter(pl.col("hour") <= hour)
        assert past.height > 20 * hour
        assert_frame_equal(past, whole.join(past, on=["stay_id", "hour"], how="semi"), check_exact=True)


def test_events_over_72_hours_old_change_nothing(model, events):
    hour = 90
    recent = events.filter(since_arrival("time") >= timedelta(hours=hour - 72))
    whole, forgotten = (answers(data, model).filter(pl.col("hour") >= hour) for data in (events, recent))
    assert whole.height > 100
    # An alert depends on the snooze too, which is state.
    assert_frame_equal(whole.drop("alert", "reason"), forgotten.drop("alert", "reason"), check_exact=True)


def test_a_stay_scores_the_same_alone(model, events):
    crowd = answers(events, model)
    for stay in ("S00001", "S00017", "S00040"):
        alone = answers(events.filter(patient_id=stay), model)
        assert_frame_equal(alone, crowd.filter(stay_id=stay), check_exact=True)


def test_a_real_stay_scores_the_same_alone(model, challenge_folder, challenge_cohort):
    crowd = answers(challenge_cohort, model)
    for file in sorted(challenge_folder.rglob("*.psv"))[::400]:
        assert_frame_equal(answers(file, model), crowd.filter(stay_id=file.stem), check_exact=True)


def test_row_order_is_irrelevant(model, events):
    shuffled = events.sample(fraction=1, shuffle=True, seed=1)
    assert_frame_equal(api.score(shuffled, model=model), api.score(events, model=model), check_exact=True)


def test_saving_and_loading_changes_nothing(model, events, tmp_path):
    if model.model_id in BUILT_IN[3:]:
        loaded = model.model_id
    else:
        save_model(model, loaded := tmp_path / "model")
    assert_frame_equal(api.score(events, model=loaded), api.score(events, model=model), check_exact=True)


def test_an_unobserved_patient_is_indeterminate_and_never_low(model):
    scores = api.score(long_table([(0, "HR", 70), (40, "HR", 72)]), model=model)
    silent = scores.filter(pl.col("reason").str.contains("no vital signs"), status="indeterminate")
    assert silent["hour"].to_list() == list(range(25, 40))
    assert silent["risk"].is_finite().all()
    assert not silent["alert"].any()
    assert scores["time"][0] == at(1)
