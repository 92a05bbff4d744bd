"""Scores made at any moments, or in only some hours, put on every hour of their stays."""

from datetime import timedelta

import polars as pl

from tocsin.cohort.hours import hour_of
from tocsin.errors import InputError
from tocsin.evaluation.batches import batches, by_stay
from tocsin.evaluation.reading.columns import IDS

# As for a vital sign: an older score says nothing about now.
CARRIED_HOURS = 24

MAX_HOURS = 50_000_000

_OF_THE_HOUR = ("risk", "status", "accepted")
_SPAN = ("first_hour", "last_hour")
_HOUR = pl.col("hour")


def matching_id(ids: pl.Series, stays: pl.DataFrame, name: str, other: str = "--cohort") -> str:
    """Which of the stays' ids these are. A vendor often knows only the admission."""
    distinct = ids.unique().implode()
    matches = {key: stays[key].filter(stays[key].is_in(distinct)).n_unique() for key in IDS}
    if not any(matches.values()):
        raise InputError(
            f'{name}: none of its ids, such as "{ids[0]}", is in {other}, whose stays look like '
            f'"{stays["stay_id"][0]}". Write them alike (007 is not 7).'
        )
    return max(IDS, key=lambda key: matches[key])


def from_times(rows: pl.DataFrame, stays: pl.DataFrame, are_known: bool, name: str, notes: list[str]) -> pl.DataFrame:
    """Each score with the stay and hour in which it falls.

    The stays `are_known` if they are not just the scores' span.
    """
    key = matching_id(rows["stay_id"], stays, name, "--cohort" if are_known else "the first table")
    moments = rows.select("time", id="stay_id").with_row_index("row")
    placed = moments.join(stays.select("stay_id", *_SPAN, "time_zero", id=key), on="id").with_columns(
        hour=hour_of(pl.col("time"))
    )
    is_recent = pl.col("time") > pl.col("time_zero") - timedelta(hours=CARRIED_HOURS)
    placed = placed.filter(is_recent, pl.col("last_hour") >= _HOUR)
    if placed.is_empty():
        raise InputError(f"{name}: no score falls within its stay. Check that the times are on one clock (--timezone).")
    if outside := rows.height - placed["row"].n_unique():
        notes.append(f"{outside:,} of {rows.height:,} scores fall in no stay, and are left out.")
    notes.append(
        f"Scores have times, so each hour takes its highest, or else the last one for up to {CARRIED_HOURS} hours."
    )
    if not are_known:
        notes.append("Without --cohort, a stay lasts only while it is being scored.")
    return rows[placed["row"]].with_columns(placed["stay_id", "hour"]).sort("stay_id", "time", "risk")


def spans_of(stays: pl.DataFrame, reference: pl.DataFrame) -> pl.DataFrame:
    """`stay`, with the first and last hour that the reference gives it."""
    return stays["stay", "stay_id"].join(reference.select("stay_id", *_SPAN), on="stay_id").drop("stay_id")


def without_gaps(hours: pl.DataFrame, known: pl.DataFrame | None, name: str, notes: list[str]) -> pl.DataFrame:
    """A table with whole hours, filled out. Otherwise a score that is seldom made would have fewer patient-days."""
    spans = by_stay(hours, first_hour=_HOUR.first(), last_hour=_HOUR.last())
    if known is not None:
        spans = pl.concat([spans, known]).group_by("stay").agg(pl.min("first_hour"), pl.max("last_hour"))
    if _length(spans) == hours.height:
        return hours
    notes.append(f"Some hours have no row. Each takes the last score for up to {CARRIED_HOURS} hours.")
    return every_hour(hours, spans, known is not None, name)


def _length(spans: pl.DataFrame) -> int:
    return int((spans["last_hour"] - spans["first_hour"] + 1).cast(pl.Int64).sum())


def every_hour(rows: pl.DataFrame, spans: pl.DataFrame, are_known: bool, name: str) -> pl.DataFrame:
    """`rows` are in order of time. `risk` is null in an hour of a known stay that has no recent score."""
    if _length(spans) > MAX_HOURS:
        raise InputError(
            f"{name}: its stays span over {MAX_HOURS:,} hours, which is the limit. Give each visit its own id."
        )
    parts = ((part, pl.col("stay").is_between(part["stay"][0], part["stay"][-1])) for part in batches(rows))
    return pl.concat(_filled(part, spans.filter(is_here), are_known) for part, is_here in parts)


def _filled(rows: pl.DataFrame, spans: pl.DataFrame, are_known: bool) -> pl.DataFrame:
    grid = spans.select("stay", hour=pl.int_ranges("first_hour", pl.col("last_hour") + 1, dtype=pl.Int32))
    carried = [column for column in _OF_THE_HOUR if column in rows]
    others = [column for column in ("alert", "label", "news2") if column in rows]
    cells = (
        rows.select("stay", "hour", *carried, *others)
        .group_by("stay", "hour", maintain_order=True)
        .agg(
            pl.col(carried).get(pl.col("risk").arg_max().fill_null(0)),
            pl.col(carried).last().name.prefix("last_"),
            pl.col(others).max(),
        )
    )
    hours = grid.explode("hour").sort("stay", "hour")
    hours = hours.join_asof(cells.with_columns(made=_HOUR), on="hour", by="stay", check_sortedness=False)
    age = _HOUR - pl.col("made")
    if not are_known:
        # A long silence may as well lie between two visits.
        hours = hours.filter(age <= CARRIED_HOURS)
    values = [
        pl.when(age == 0).then(each).when(age <= CARRIED_HOURS).then(f"last_{each}").alias(each) for each in carried
    ]
    values += [pl.when(age == 0).then(each) for each in others if each != "label"]
    return hours.with_columns(values).select("stay", "hour", *carried, *others)
