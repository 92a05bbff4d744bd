"""A score table's cells, each turned into the type of its role."""

from collections.abc import Mapping

import polars as pl

from tocsin.cohort.outcomes import EPISODE
from tocsin.errors import InputError
from tocsin.evaluation.reading.columns import IDS
from tocsin.sources.cells import as_flag, as_id, by_distinct, filled, find_decimal_mark, read_numbers

STATUS = pl.Enum(["low", "high", "indeterminate"])

# These stay as written until it is known which of their rows are needed.
TIMES = ("time", "date", "time_zero", "admitted_at", "onset")

_NUMBERS = ("hour", "risk", "onset_hour", "news2", *EPISODE)
_FLAGS = ("label", "alert", "onset_known", "seen_in_training", "accepted", "present_on_admission")
_KEPT_IF_EMPTY = ("stay_id", "hour", "risk", "label", "onset_hour", "onset")


def typed(table: pl.DataFrame, roles: Mapping[str, str], name: str) -> pl.DataFrame:
    """The columns under their roles' names, without empty rows. Any other role is text."""
    rows = pl.DataFrame([_as_role(table[column], role, name).alias(role) for role, column in roles.items()])
    rows = rows.filter(pl.any_horizontal(pl.all().is_not_null()))
    if rows.is_empty():
        raise InputError(f"{name}: the table has no rows.")
    return rows.drop(column.name for column in rows if not column.count() and column.name not in _KEPT_IF_EMPTY)


def _as_role(cells: pl.Series, role: str, name: str) -> pl.Series:
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
        raise InputError(f'{name}, column "{cells.name}": holds {cells.dtype}, not text or numbers.')
    if role in IDS:
        return as_id(cells)
    if role in TIMES and cells.dtype != pl.String:
        return cells
    if role in _NUMBERS:
        return (cells.cast(pl.Float64) if cells.dtype.is_numeric() else _numbers(cells, name)).fill_nan(None)
    if role in _FLAGS and cells.dtype == pl.Boolean:
        return cells

    def read(text: pl.Series) -> pl.Series:
        if role in _FLAGS:
            return _checked(text, as_flag(text.str.to_lowercase().replace({"y": "yes", "n": "no"})), "0 or 1", name)
        if role == "status":
            expected = (
                "low, high or indeterminate. If the column means something else, leave it out with --column status="
            )
            return _checked(text, text.str.to_lowercase().cast(STATUS, strict=False), expected, name)
        return text.str.to_lowercase() if role == "setting" else text

    return by_distinct(cells, read)


def _numbers(cells: pl.Series, name: str) -> pl.Series:
    plain = cells.cast(pl.String).cast(pl.Float64, strict=False)
    if plain.count() == cells.count():
        return plain
    text = cells.to_frame().select(filled(cells.name)).to_series()
    number, after = read_numbers(text, find_decimal_mark([text], name))
    numbers = pl.select(pl.when(after == "%").then(number / 100).when(after == "").then(number)).to_series()
    return _checked(text, numbers, "a number", name)


def _checked(text: pl.Series, values: pl.Series, expected: str, name: str) -> pl.Series:
    if values.count() < text.count():
        wrong = text.filter(values.is_null()).drop_nulls()[0]
        raise InputError(f'{name}, column "{text.name}": "{wrong[:40]}" is not {expected}.')
    return values
