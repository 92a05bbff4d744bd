"""A score table's cells, each turned into the type of its role."""

from collections.abc import Mapping

import polars as pl

from tocsin.cohort.outcomes import EPISODE
from tocsin.errors import InputError
from tocsin.evaluation.reading.columns import IDS
from tocsin.sources.cells import as_flag, as_id, by_distinct, filled, find_decimal_mark, is_flat, read_numbers
from tocsin.sources.tables import Table

STATUS = pl.Enum(["low", "high", "indeterminate"])

# These stay as written until it is known which of their rows are needed.
TIMES = ("time", "date", "time_zero", "admitted_at", "onset")

_NUMBERS = ("hour", "risk", "onset_hour", "news2", *EPISODE)
_FLAGS = ("label", "alert", "onset_known", "seen_in_training", "accepted", "present_on_admission")


def typed(rows: pl.DataFrame, roles: Mapping[str, str], table: Table) -> pl.DataFrame:
    """Some of the table's rows, with the columns under their roles' names. Any other role is text."""
    cells = rows[list(dict.fromkeys(roles.values()))].cast({pl.Categorical: pl.String})
    return pl.DataFrame([_as_role(cells[column], role, table).alias(role) for role, column in roles.items()])


def check_is_flat(cells: pl.Series, name: str) -> None:
    if not is_flat(cells):
        raise InputError(f'{name}, column "{cells.name}": holds {cells.dtype}, not text or numbers.')


def _as_role(cells: pl.Series, role: str, table: Table) -> pl.Series:
    name = table.name
    if role in IDS:
        return as_id(cells)
    if role in TIMES and cells.dtype != pl.String:
        return cells
    if role in _NUMBERS:
        numbers = (cells.cast(pl.Float64) if cells.dtype.is_numeric() else _numbers(cells, table)).fill_nan(None)
        is_in_points = role == "news2" and (numbers.cast(pl.Float32) == numbers).all()
        return numbers.cast(pl.Float32) if is_in_points else numbers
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


def _numbers(cells: pl.Series, table: Table) -> pl.Series:
    # What a point or a comma means is settled by the whole column, and not by these rows alone.
    spellings, name = table.spellings(cells.name), table.name
    plain = cells.cast(pl.String).cast(pl.Float64, strict=False)
    if plain.count() == cells.count() and not spellings.str.contains(",", literal=True).any():
        return plain
    text = cells.to_frame().select(filled(cells.name)).to_series()
    number, after = read_numbers(text, find_decimal_mark([spellings, text], name))
    numbers = pl.select(pl.when(after == "%").then(number / 100).when(after == "").then(number)).to_series()
    return _checked(text, numbers, "a number", name)


def _checked(text: pl.Series, values: pl.Series, expected: str, name: str) -> pl.Series:
    if values.count() < text.count():
        wrong = text.filter(values.is_null()).drop_nulls()[0]
        raise InputError(f'{name}, column "{text.name}": "{wrong[:40]}" is not {expected}.')
    return values
