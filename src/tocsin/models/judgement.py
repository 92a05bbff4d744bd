"""The one path from a chart to risk, status, alert and reason. The batch commands and the service both take it."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tocsin.alerting.policy import Resumption, Signals
from tocsin.alerting.walk import Memory
from tocsin.clinical.bedside import BEDSIDE_SCORES
from tocsin.cohort.grid import Grid
from tocsin.models.abstention import doubts
from tocsin.models.contract import Model, Prediction
from tocsin.models.fingerprints import fingerprints

WORSE = "worse since alerts were paused"


class Judgement(NamedTuple):
    hours: pl.DataFrame  # A row for each of the grid's.
    memories: dict[str, Memory]


def judge(grid: Grid, model: Model, pauses: pl.DataFrame, resume: Resumption | None = None) -> Judgement:
    """`reason` is for alerts and indeterminate hours. When resuming, `drivers` has it for every high hour too."""
    prediction = model.predict(grid)
    doubt = _doubt(grid, model, prediction)
    score = BEDSIDE_SCORES["news2"]
    news2 = score.points(grid).select(score.total).to_series()
    signals = Signals(prediction.risk, news2.to_numpy(), doubt.is_not_null().to_numpy(), prediction.escalate)
    decided, memories = model.policy.apply(grid, signals, pauses, resume)

    is_high, drivers = pl.col("status") == "high", pl.col("drivers")
    explained = np.flatnonzero(decided.select(is_high if resume else "alert").to_series().to_numpy())
    hours = decided.with_columns(
        hour=grid.rows.hour,
        risk=prediction.risk,
        news2=news2,
        drivers=doubt.scatter(explained, pl.Series(prediction.explain(explained), dtype=pl.String)),
        suppressed=pl.when(is_high).then("paused_for"),
        seen_in_training=fingerprints(grid).is_in(model.trained_on.implode()).gather(grid.stay_of_row),
    )
    reason = pl.when("ends_pause").then(f"{WORSE}; " + drivers).when(pl.col("alert") | ~is_high).then(drivers)
    return Judgement(hours.with_columns(reason=reason), memories)


def _doubt(grid: Grid, model: Model, prediction: Prediction) -> pl.Series:
    """Why each hour is indeterminate, if it is. What is wrong with the chart comes before the model's own doubt."""
    reason, stops_alerts = doubts(grid, model.check)
    is_high = model.policy.is_over(grid, prediction.risk)
    if prediction.escalate is not None:
        is_high |= prediction.escalate
    reason = reason.scatter(np.flatnonzero(is_high & ~stops_alerts), None)
    return reason if prediction.doubt is None else reason.fill_null(prediction.doubt)
