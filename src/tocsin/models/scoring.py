"""From a cohort to its score table."""

from collections.abc import Iterable, Iterator
from functools import partial

import polars as pl

from tocsin.alerting.pauses import treatment_pauses
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.grid import build_grid
from tocsin.cohort.hours import end_of
from tocsin.cohort.outcomes import EPISODE, is_onset_known, is_positive, with_episode_hours
from tocsin.cohort.tables import GROUPS
from tocsin.models.contract import Model
from tocsin.models.judgement import judge

_OUTCOME = ["label", "onset_hour", "onset_known"]


def score_cohort(cohort: Cohort, model: Model, horizon: int) -> pl.DataFrame:
    return score_table(cohort, score_shards(cohort, model, horizon))


def score_shards(cohort: Cohort, model: Model, horizon: int) -> Iterator[pl.DataFrame]:
    return cohort.map(partial(score_shard, model=model, horizon=horizon), "Scoring")


def score_shard(shard: Shard, model: Model, horizon: int) -> pl.DataFrame:
    grid = build_grid(shard)
    rows = with_episode_hours(shard)[grid.stay_of_row].hstack(judge(grid, model, treatment_pauses(shard)).hours)
    return rows.select(
        "stay_id",
        "patient_id",
        "hour",
        "risk",
        "status",
        "alert",
        "reason",
        "suppressed",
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


def score_table(cohort: Cohort, parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return finish_scores(cohort, pl.concat(parts).lazy()).collect()


def finish_scores(cohort: Cohort, rows: pl.LazyFrame) -> pl.LazyFrame:
    """All the shards' rows, without the columns for which the source has nothing."""
    optional = ("suppressed", "admitted_at", "present_on_admission", *EPISODE, "setting", *GROUPS)
    filled = rows.select(pl.col("label", *optional).count()).collect(engine="streaming").row(0, named=True)
    empty = [column for column in optional if not filled[column]]
    if not filled["label"]:
        empty += _OUTCOME
    if cohort.provenance.clock == "offsets":
        empty += ["time", "admitted_at"]
    return cohort.with_zone(rows.drop(set(empty)))
