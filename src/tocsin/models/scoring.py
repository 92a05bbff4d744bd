"""The one path from a shard to its rows of the score table."""

from functools import partial

import numpy as np
import polars as pl

from tocsin.clinical.bedside import BEDSIDE_SCORES
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.grid import build_grid
from tocsin.cohort.hours import end_of
from tocsin.cohort.outcomes import EPISODE, is_onset_known, is_positive, with_episode_hours
from tocsin.cohort.tables import GROUPS
from tocsin.models.abstention import UNOBSERVED, unobserved
from tocsin.models.contract import Model
from tocsin.models.fingerprints import fingerprints

_OUTCOME = ["label", "onset_hour", "onset_known"]


def score_cohort(cohort: Cohort, model: Model, horizon: int) -> pl.DataFrame:
    return score_table(cohort, list(cohort.map(partial(score_shard, model=model, horizon=horizon), "Scoring")))


def score_shard(shard: Shard, model: Model, horizon: int) -> pl.DataFrame:
    grid = build_grid(shard)
    prediction = model.predict(grid)
    reason = pl.repeat(None, len(grid), dtype=pl.String, eager=True) if prediction.doubt is None else prediction.doubt
    reason = reason.scatter(np.flatnonzero(unobserved(grid)), UNOBSERVED)
    decided = model.policy.apply(grid, prediction.risk, reason.is_not_null().to_numpy(), prediction.escalate)
    alerts = np.flatnonzero(decided["alert"].to_numpy())
    reason = reason.scatter(alerts, pl.Series(prediction.explain(alerts), dtype=pl.String))

    news2 = BEDSIDE_SCORES["news2"]
    stays = with_episode_hours(shard).with_columns(
        seen_in_training=fingerprints(grid).is_in(model.trained_on.implode())
    )
    rows = stays[grid.stay_of_row].with_columns(
        *decided,
        hour=grid.rows.hour,
        risk=prediction.risk,
        news2=news2.points(grid).select(news2.total).to_series(),
    )
    return rows.select(
        "stay_id",
        "patient_id",
        "hour",
        "risk",
        "status",
        "alert",
        reason.alias("reason"),
        pl.when(pl.col("septic").is_not_null()).then(is_positive(horizon)).cast(pl.Int8).alias("label"),
        "onset_hour",
        pl.when("septic").then(is_onset_known(horizon)).alias("onset_known"),
        pl.lit(model.model_id).alias("model_id"),
        end_of(pl.col("hour")).alias("time"),
        "admitted_at",
        "news2",
        "present_on_admission",
        *EPISODE,
        "setting",
        *GROUPS,
        "seen_in_training",
    )


def score_table(cohort: Cohort, parts: list[pl.DataFrame]) -> pl.DataFrame:
    """The shards' rows together, without the columns for which the source has nothing."""
    table = pl.concat(parts)
    optional = ("admitted_at", "present_on_admission", *EPISODE, "setting", *GROUPS)
    empty = [column for column in optional if not table[column].count()]
    if not table["label"].count():
        empty += _OUTCOME
    if cohort.provenance.clock == "offsets":
        empty += ["time", "admitted_at"]
    return cohort.with_zone(table.drop(set(empty)))
