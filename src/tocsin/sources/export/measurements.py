"""The distinct cells of one measurement, turned into values or rejected."""

import polars as pl

from tocsin.cohort.values import check_values
from tocsin.dictionary import VARIABLES, Variable, unit_named
from tocsin.errors import InputError
from tocsin.sources.cells import read_numbers
from tocsin.sources.export.names import Measurement
from tocsin.sources.export.unit_check import UnitCheck
from tocsin.sources.export.words import says

_PRESSURES = r"^(\d[\d.,]*)\s*/\s*(\d[\d.,]*)?\s*(?:\(\d+\))?\s*(?i:mm\s?Hg)?$"

# What a laboratory prints after an abnormal result.
_ABNORMAL_FLAGS = r"^(\(?(HH?|LL?)\)?|[*!]+)$"


def read_measurement(
    cells: pl.DataFrame, meaning: Measurement, decimal_mark: str, check: UnitCheck
) -> list[pl.DataFrame]:
    """Parts of events, from rows with a `cell` and its `declared` unit. Their other columns are kept.

    `rows` is how often the cell occurs.
    """
    first = meaning.variables[0]
    if first.name == "gcs_verbal":
        is_untestable = says("cell", "untestable")
        tubes = check_values(cells.filter(is_untestable).with_columns(number=1.0), VARIABLES["intubated"], None)
        return [tubes, *_read_variable(cells.filter(~is_untestable), first, meaning.unit, decimal_mark, check)]
    if len(meaning.variables) == 1:
        return _read_variable(cells, first, meaning.unit, decimal_mark, check)
    cell = pl.col("cell")
    events = [_rejected(cells.filter(~cell.str.contains(_PRESSURES)), first, pl.lit("not written like 120/80"))]
    for position, variable in enumerate(meaning.variables, 1):
        half = cells.with_columns(cell=cell.str.extract(_PRESSURES, position)).drop_nulls("cell")
        events += _read_variable(half, variable, meaning.unit, decimal_mark, check)
    return events


def _read_variable(
    cells: pl.DataFrame, variable: Variable, named_unit: str | None, decimal_mark: str, check: UnitCheck
) -> list[pl.DataFrame]:
    if named_unit and unit_named(named_unit) not in variable.units:
        known = ", ".join(variable.units)
        raise InputError(
            f'{check.place}: "{named_unit}" is not a unit of {variable.label}. The known ones are: {known}.'
        )
    readings = _with_numbers(cells, variable, decimal_mark)
    unreadable = pl.lit("not one of the known words" if variable.words else "not a number")
    events = [_rejected(readings.filter(pl.col("number").is_null()), variable, unreadable)]

    for (declared, after), group in readings.drop_nulls("number").group_by("declared", "after"):
        written = [text for text in (named_unit, declared, after) if text]
        units = {unit_named(text) for text in written}
        rules = {variable.units.get(unit or "") for unit in units}
        if None in rules or len(rules) > 1:
            if after and unit_named(after) is None:
                reason = unreadable
            else:
                reason = pl.lit("two different units" if None not in rules else f'unknown unit "{written[-1][:20]}"')
            events.append(_rejected(group, variable, reason))
            continue
        if not units:
            check.add(group, variable)
        events.append(
            check_values(group.drop("cell", "declared", "after"), variable, min(filter(None, units), default=None))
        )
    return events


def _with_numbers(cells: pl.DataFrame, variable: Variable, decimal_mark: str) -> pl.DataFrame:
    nothing = pl.lit(None, pl.String)
    if variable.words:
        meanings = {word.lower(): float(value) for value, words in variable.words.items() for word in words}
        word = pl.col("cell").str.to_lowercase().str.strip_suffix(".0")
        return cells.with_columns(number=word.replace_strict(meanings, default=None), declared=nothing, after=nothing)
    distinct = cells["cell"].unique()
    parsed = read_numbers(distinct, decimal_mark).with_columns(distinct)
    if "L" not in variable.units:
        parsed = parsed.with_columns(pl.col("after").str.replace(_ABNORMAL_FLAGS, ""))
    return cells.join(parsed, on="cell")


def _rejected(cells: pl.DataFrame, variable: Variable, reason: pl.Expr) -> pl.DataFrame:
    written = pl.col("cell").str.head(100)
    rows = cells.with_columns(variable=pl.lit(variable.name), rejected=reason, written=written)
    return rows.drop("cell", "declared", "number", "after", strict=False)
