"""The scores that the service recorded, as rows of the score table."""

from collections.abc import Collection

import polars as pl
import sqlalchemy as sa

from tocsin.cohort.hours import end_of, hour_of
from tocsin.cohort.tables import TIME
from tocsin.store.tables import scores

RECORDED = pl.Schema(
    {
        **dict.fromkeys(["stay_id", "patient_id"], pl.String()),
        "hour": pl.Int32(),
        "risk": pl.Float64(),
        "status": pl.String(),
        "alert": pl.Boolean(),
        **dict.fromkeys(["reason", "suppressed", "model_id"], pl.String()),
        "time": TIME,
        "news2": pl.Int32(),
        "seen_in_training": pl.Boolean(),
    }
)

_BATCH_ROWS = 50_000


def recorded_scores(connection: sa.Connection, patient_ids: Collection[str] | None = None) -> pl.DataFrame:
    query = sa.select(*scores.c[tuple(RECORDED)]).order_by(scores.c.id)
    if patient_ids is not None:
        query = query.where(scores.c.patient_id.in_(patient_ids))
    batches = connection.execute(query.execution_options(yield_per=_BATCH_ROWS)).partitions()
    frames = (pl.DataFrame(list(map(tuple, rows)), RECORDED, orient="row") for rows in batches)
    return pl.concat([RECORDED.to_frame(), *frames])


def on_stays(recorded: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """The scores under the stays as they are known now.

    A late admission, transfer or merge renames and renumbers hours that were already scored. Each then goes to the
    hour in which it was given. Where two meet there, one that alerted stands, or else the later.
    """
    if recorded.is_empty():
        return recorded
    spans = stays.select("patient_id", "stay_id", "time_zero", "ended_at").sort("time_zero", "stay_id")
    hour, time = pl.col("hour"), pl.col("time")
    # A stay's last hour closes after its end.
    is_within = (hour <= hour_of(pl.col("ended_at")).clip(1)).fill_null(True)
    as_given = recorded.join(spans, on=["patient_id", "stay_id"], how="left")
    is_unmoved = ((end_of(hour) == time) & is_within).fill_null(False)
    placed = as_given.filter(is_unmoved)
    if placed.height < recorded.height:
        moved = (
            as_given.filter(~is_unmoved)
            .drop("stay_id", "time_zero", "ended_at")
            .sort("time")
            .join_asof(spans, left_on="time", right_on="time_zero", by="patient_id", check_sortedness=False)
            .with_columns(hour=hour_of(time))
            .filter(pl.col("stay_id").is_not_null(), is_within)
        )
        placed = pl.concat([placed, moved], how="diagonal")
    placed = placed.sort("patient_id", "time_zero", "stay_id", "hour", "alert", "time")
    placed = placed.unique(["patient_id", "stay_id", "hour"], keep="last", maintain_order=True)
    return placed.with_columns(time=end_of(hour)).select(*RECORDED)
