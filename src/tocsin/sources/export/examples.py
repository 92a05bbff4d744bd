"""A few cells that stand for a whole column of times.

Some questions, such as whether the day comes first, take the whole column to settle. A batch that is read together
with these cells settles them in the same way.
"""

from collections.abc import Iterable

import polars as pl

from tocsin.errors import InputError
from tocsin.sources.cells import filled

# Every day of five centuries. A column with more than this holds something other than times.
MAX_EXAMPLES = 200_000

_ALL_NUMBER_DATE = r"^\d{1,4}\W+\d\d?\W+\d{1,4}"


def examples_of(batches: Iterable[pl.Series], place: str) -> pl.Series:
    """A cell for each date in numbers, and the least and greatest of each shape. Empty if the column is blank."""
    found: list[pl.Series] = []
    for batch in batches:
        found = [_telling(pl.concat([*found, batch.drop_nulls().unique()]))]
        if len(found[0]) > MAX_EXAMPLES:
            raise InputError(f"{place}: holds over {MAX_EXAMPLES:,} dates or ways to write them, so not times.")
    return found[0]


def _telling(cells: pl.Series) -> pl.Series:
    if isinstance(cells.dtype, pl.Datetime | pl.Duration):
        return cells.head(1)
    written = cells.to_frame("cell").with_columns(text=filled("cell")).drop_nulls("text").sort("text")
    shape = pl.col("text").str.replace_many(list("123456789"), ["0"])
    date = pl.col("text").str.extract(_ALL_NUMBER_DATE, 0)
    telling = written.with_columns(shape=shape).filter(
        date.is_first_distinct() | pl.col("shape").is_first_distinct() | pl.col("shape").is_last_distinct()
    )
    return telling["cell"].alias(cells.name)
