"""Going through a table's hours a few stays at a time, so that no step copies them all."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tocsin.arrays import Integers, offsets

BATCH_ROWS = 400_000
_AHEAD_ROWS = 10_000

EVERY_HOUR = pl.lit(True)


def slices(rows: int) -> Iterator[slice]:
    """Of equal length, and at least one."""
    count = rows // BATCH_ROWS + 1
    return (slice(rows * part // count, rows * (part + 1) // count) for part in range(count))


def batches(hours: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Whole stays, in order. There is always a first, though it may be empty."""
    start = 0
    while start + BATCH_ROWS < hours.height:
        end = start + BATCH_ROWS
        while end < hours.height and hours["stay"][end] == hours["stay"][end - 1]:
            end += int(stay_starts(hours.slice(end, _AHEAD_ROWS))[1])
        yield hours[start:end]
        start = end
    if start < hours.height or not start:
        yield hours[start:]


def stay_starts(hours: pl.DataFrame) -> Integers:
    """The row at which each stay starts, followed by the number of rows."""
    return offsets(hours["stay"].rle().struct.field("len").to_numpy())


def selected(hours: pl.DataFrame, where: pl.Expr, *columns: str | pl.Expr, **named: pl.Expr) -> Iterator[pl.DataFrame]:
    return (part.lazy().filter(where).select(*columns, **named).collect() for part in batches(hours))


def gathered(hours: pl.DataFrame, where: pl.Expr, *columns: str | pl.Expr) -> list[NDArray[Any]]:
    """Columns without nulls, as arrays that the caller may change."""
    arrays: list[NDArray[Any]] = []
    filled = 0
    for part in selected(hours, where, *columns):
        values = [column.to_numpy() for column in part]
        # Room that is never written takes no memory.
        arrays = arrays or [np.empty(hours.height, each.dtype) for each in values]
        for array, each in zip(arrays, values, strict=True):
            array[filled : filled + part.height] = each
        filled += part.height
    return [array[:filled] for array in arrays]


def by_stay(hours: pl.DataFrame, where: pl.Expr = EVERY_HOUR, /, **figures: pl.Expr) -> pl.DataFrame:
    """A row for each stay that has such hours, in order."""
    return pl.concat(
        part.lazy().filter(where).group_by("stay", maintain_order=True).agg(**figures).collect()
        for part in batches(hours)
    )


def holds_throughout(hours: pl.DataFrame, where: pl.Expr, condition: pl.Expr) -> bool:
    return all(part.item() for part in selected(hours, where, condition.all()))


def with_columns(hours: pl.DataFrame, **columns: pl.Expr) -> pl.DataFrame:
    added = pl.concat(part.lazy().with_columns(**columns).select(*columns).collect() for part in batches(hours))
    return hours.with_columns(added.rechunk())


def of_its_stay(values: pl.Series | NDArray[Any]) -> pl.Expr:
    """For each hour, from a value for each stay. Never among the figures of `by_stay`: each stay would copy them."""
    return pl.lit(pl.Series(values)).gather(pl.col("stay"))
