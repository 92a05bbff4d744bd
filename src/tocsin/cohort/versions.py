"""Events are append-only: a correction or retraction is a later row with the same source id."""

import polars as pl

from tocsin.cohort.tables import TIME, Shard

_RESULT = ["admission_id", "variable", "source_id"]


def standing(events: pl.DataFrame) -> pl.DataFrame:
    """The accepted values, each with `superseded_at`: when a later version replaced it, if one did."""
    has_id = pl.col("source_id").is_not_null()
    columns = ["admission_id", "variable", "time", "known_at", "value", "charted_in", "superseded_at"]
    single = events.lazy().filter(~has_id).with_columns(superseded_at=pl.lit(None, TIME))
    versioned = (
        events.lazy()
        .filter(has_id)
        # Of versions known at the same instant, a retraction is the last word.
        .sort("known_at", "value", "time", nulls_last=True)
        .with_columns(superseded_at=pl.col("known_at").shift(-1).over(_RESULT))
    )
    return pl.concat([single, versioned]).filter(pl.col("value").is_not_null()).select(columns).collect()


def final(events: pl.DataFrame) -> pl.DataFrame:
    """The last version of each result, less those that were rejected or retracted. Labels go by these."""
    return standing(events).filter(pl.col("superseded_at").is_null())


def events_by_stay(shard: Shard) -> pl.DataFrame:
    """The final, accepted values, each under the stay in which it was measured, or else the next one."""
    stays = shard.stays.sort("time_zero", "stay_id").select(
        "admission_id",
        "stay_id",
        "time_zero",
        next_starts=pl.col("time_zero").shift(-1).over("admission_id"),
        is_first=pl.col("admission_id").is_first_distinct(),
    )
    time = pl.col("time")
    within = (pl.col("is_first") | (time >= pl.col("time_zero"))) & (time < pl.col("next_starts")).fill_null(True)
    joined = final(shard.events).lazy().join(stays.lazy(), on="admission_id").filter(within)
    return joined.select("stay_id", "time", "known_at", "variable", "value").collect()
