"""Scores made at any moments, put on the hours of their stays."""

from datetime import timedelta

import polars as pl

from tocsin.cohort.hours import STAY_ENDS, hour_of
from tocsin.errors import InputError
from tocsin.evaluation.reading.columns import IDS

# As for a vital sign: an older score says nothing about now.
CARRIED_HOURS = 24

MAX_HOURS = 50_000_000

_OF_THE_HOUR = ("risk", "status", "accepted", "news2")
_HOUR = pl.col("hour")


def matching_id(ids: pl.Series, stays: pl.DataFrame, name: str) -> str:
    """Which of the cohort's ids these are. A vendor often knows only the admission."""
    distinct = ids.unique().implode()
    matches = {key: stays[key].filter(stays[key].is_in(distinct)).n_unique() for key in IDS}
    if not any(matches.values()):
        raise InputError(
            f'{name}: none of its ids, such as "{ids[0]}", is in --cohort, whose stays look like '
            f'"{stays["stay_id"][0]}". Write them alike (007 is not 7).'
        )
    return max(IDS, key=lambda key: matches[key])


def by_hour(rows: pl.DataFrame, stays: pl.DataFrame, name: str, notes: list[str]) -> pl.DataFrame:
    """A row for every hour of each stay that has a score. `risk` is null where there is none that recent."""
    key = matching_id(rows["stay_id"], stays, name)
    spans = stays.select("stay_id", "time_zero", "first_hour", "last_hour", id=key, ends=STAY_ENDS)
    rows = rows.rename({"stay_id": "id"}).drop("time_zero", strict=False).drop_nulls("risk").with_row_index("row")
    placed = rows.join(spans, on="id").filter(pl.col("time") > pl.col("time_zero") - timedelta(hours=CARRIED_HOURS))
    placed = placed.with_columns(hour=hour_of(pl.col("time"))).filter(pl.col("last_hour") >= _HOUR)
    if placed.is_empty():
        raise InputError(f"{name}: no score falls within its stay. Check that the times are on one clock (--timezone).")
    if outside := rows.height - placed["row"].n_unique():
        notes.append(f"{outside:,} of {rows.height:,} scores fall in no stay, and are left out.")

    scored = spans.join(placed, on="stay_id", how="semi")
    if (scored["last_hour"] - scored["first_hour"] + 1).cast(pl.Int64).sum() > MAX_HOURS:
        raise InputError(
            f"{name}: its stays span over {MAX_HOURS:,} hours, which is the limit. Give each visit its own id."
        )
    grid = scored.select("stay_id", hour=pl.int_ranges("first_hour", pl.col("last_hour") + 1, dtype=pl.Int32)).explode(
        "hour"
    )
    notes.append(
        f"Scores have times, so each hour takes its highest, or else the last one for up to {CARRIED_HOURS} hours."
    )
    return _hourly(placed, grid.sort("stay_id", "hour"))


def _hourly(placed: pl.DataFrame, grid: pl.DataFrame) -> pl.DataFrame:
    carried = [column for column in _OF_THE_HOUR if column in placed]
    flags = [column for column in ("alert", "label") if column in placed]
    placed = placed.sort("stay_id", "time", "risk", *carried[1:])
    cells = placed.group_by("stay_id", "hour", maintain_order=True).agg(
        pl.col(carried).get(pl.col("risk").arg_max()),
        pl.col(carried).last().name.prefix("last_"),
        pl.col(flags).max(),
    )
    hours = grid.join_asof(cells.with_columns(made=_HOUR), on="hour", by="stay_id", check_sortedness=False)
    age = _HOUR - pl.col("made")
    values = [
        pl.when(age == 0).then(column).when(age <= CARRIED_HOURS).then(f"last_{column}").alias(column)
        for column in carried
    ]
    if "alert" in flags:
        values.append(pl.col("alert") & (age == 0))
    of_the_stay = placed.drop(
        *carried, *flags, "row", "id", "time", "hour", "time_zero", "first_hour", "last_hour", "ends"
    )
    of_the_stay = of_the_stay.group_by("stay_id").agg(pl.all().drop_nulls().first())
    return (
        hours.with_columns(values)
        .select("stay_id", "hour", *carried, *flags)
        .join(of_the_stay, on="stay_id", how="left", maintain_order="left")
    )
