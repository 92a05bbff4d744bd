"""The one path from a chart to risk, status, alert and reason. The batch commands and the service both take it."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tocsin.alerting.policy import Resumption, Signals
from tocsin.alerting.walk import Memory
from tocsin.clinical.bedside import BEDSIDE_SCORES
from tocsin.cohort.grid import Grid
from tocsin.models.abstention import UNOBSERVED, unobserved
from tocsin.models.contract import Model
from tocsin.models.fingerprints import fingerprints

WORSE = "worse since alerts were paused"


class Judgement(NamedTuple):
    hours: pl.DataFrame  # A row for each of the grid's.
    memories: dict[str, Memory]


def judge(grid: Grid, model: Model, pauses: pl.DataFrame, resume: Resumption | None = None) -> Judgement:
    """`reason` is for alerts and indeterminate hours. When resuming, `drivers` has it for every high hour too."""
    prediction = model.predict(grid)
    doubt = pl.repeat(None, len(grid), dtype=pl.String, eager=True) if prediction.doubt is None else prediction.doubt
    doubt = doubt.scatter(np.flatnonzero(unobserved(grid)), UNOBSERVED)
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
