"""A score table read a part at a time, so that what it repeats in every hour of a stay is kept once.

A run is a series of rows, an hour apart, that differ only in their scores. Each has its first row, in full, with
`first_row` and `row_count`. The scores of all rows are kept apart, in a few narrow columns.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl

from tocsin.arrays import Flags, offsets
from tocsin.errors import InputError
from tocsin.evaluation.reading.cells import check_is_flat, typed
from tocsin.sources.tables import Table

OF_AN_HOUR = ("risk", "status", "alert", "accepted", "news2", "label")

LAST_HOUR = pl.col("hour") + pl.col("row_count") - 1

_WHEN = ("time", "date")
_KEPT_IF_EMPTY = ("stay_id", "hour", "risk", "label", "onset_hour", "onset")


def read_runs(table: Table, roles: Mapping[str, str], goes_by_time: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The runs and the scores, under their roles' names. Unless the table goes by whole hours, each row is a run."""
    for column in roles.values():
        check_is_flat(table.first_row[column], table.name)
    hourly = {role: column for role, column in roles.items() if role in (*OF_AN_HOUR, "hour")}
    facts = {role: column for role, column in roles.items() if role not in hourly}
    has_runs = "hour" in roles and not goes_by_time and _has_whole_hours(table, roles["hour"])

    firsts, starts, parts, height = [], [], [], 0
    for cells in table.batches(list(dict.fromkeys(roles.values()))):
        values = typed(cells, hourly, table)
        is_first = _starts_a_run(cells, facts, values) if has_runs else np.ones(cells.height, np.bool_)
        rows = np.flatnonzero(is_first)
        # Rows taken from a column of strings would keep all of its text in memory.
        written = cells[rows].cast({pl.String: pl.Categorical})
        firsts.append((written, values[rows]))
        starts.append(height + rows)
        height += cells.height
        parts.append(values.drop("hour", strict=False))

    written, values = (pl.concat(each, how="vertical_relaxed") for each in zip(*firsts, strict=True))
    first_row = np.concatenate(starts)
    runs = pl.DataFrame([*typed(written, facts, table), *values])
    is_filled = pl.any_horizontal(pl.col(runs.columns).is_not_null())
    runs = runs.with_columns(first_row=first_row, row_count=np.diff(first_row, append=height)).filter(is_filled)
    if runs.is_empty():
        raise InputError(f"{table.name}: the table has no rows.")
    scores = pl.concat(parts, how="vertical_relaxed")
    empty = [
        role for role in roles if not (scores if role in scores else runs)[role].count() and role not in _KEPT_IF_EMPTY
    ]
    return runs.drop(empty), scores.drop(empty, strict=False)


def unroll(runs: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    """`stay`, `hour` and the scores of each row, in the runs' order. It empties `scores`, to hold them only once."""
    lengths = runs["row_count"].to_numpy()
    before = offsets(lengths)[:-1]

    def counting_from(column: str) -> pl.Series:
        values = np.repeat((runs[column].to_numpy() - before).astype(np.int32), lengths)
        values += np.arange(len(values), dtype=np.int32)
        return pl.Series(column, values)

    order = counting_from("first_row").reinterpret(signed=False)
    columns = [scores.drop_in_place(name).rechunk().gather(order) for name in scores.columns]
    stay = pl.Series("stay", np.repeat(runs["stay"].to_numpy(), lengths))
    return pl.DataFrame([stay, counting_from("hour"), *columns])


def _has_whole_hours(table: Table, column: str) -> bool:
    if table.first_row[column].dtype.is_integer():
        return True
    parts = (typed(cells, {"hour": column}, table)["hour"] for cells in table.batches([column]))
    return all((hours.round() == hours).all() for hours in parts)


def _starts_a_run(cells: pl.DataFrame, facts: Mapping[str, str], values: pl.DataFrame) -> Flags:
    hour = values["hour"]
    alike = [cells[column].is_null() if role in _WHEN else cells[column] for role, column in facts.items()]
    if "label" in values:
        alike.append(values["label"])
    is_first = (hour.diff() != 1).fill_null(True)
    for column in alike:
        is_first |= column.ne_missing(column.shift())
    if any(cells[facts[role]].dtype in (pl.String, pl.Categorical) for role in _WHEN if role in facts):
        # It may take every day's date to tell the day from the month.
        is_first |= hour % 24 == 0
    return is_first.to_numpy()
