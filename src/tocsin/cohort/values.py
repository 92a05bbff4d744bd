"""Numbers as a source wrote them become values in the dictionary's units, or are rejected with a reason.

What happens to a value depends on its own row alone, so it is the same in a file and in a live feed.
"""

import polars as pl

from tocsin.cohort.tables import VARIABLE
from tocsin.dictionary import Conversion, Variable


def converted(number: pl.Expr, conversion: Conversion) -> pl.Expr:
    if conversion == Conversion():
        return number
    # Rounded, so that 100.4 °F is 38 °C and not a hair over a score's band.
    return ((number + conversion.shift) * conversion.factor).round(6)


def check_values(readings: pl.DataFrame, variable: Variable, unit: str | None) -> pl.DataFrame:
    """Turn the `number` of readings that share a variable and a declared unit into `value`.

    Adds `variable`, `converted` and `rejected`, and keeps the number as `written` where it is rejected.
    """
    number, nothing = pl.col("number"), pl.lit(None, pl.String)
    low, high = variable.possible
    value = converted(number, variable.units[unit or variable.unit])
    how = pl.lit(f"from {unit}") if unit and variable.units[unit] != Conversion() else nothing
    if unit is None and variable.evident:
        other = converted(number, variable.units[variable.evident])
        is_other = ~number.is_between(low, high) & other.is_between(low, high)
        value = pl.when(is_other).then(other).otherwise(number)
        how = pl.when(is_other).then(pl.lit(f"from {variable.evident}, going by its size"))

    readings = readings.with_columns(variable=pl.lit(variable.name, VARIABLE), value=value, converted=how)
    possible = readings["value"].is_between(low, high)
    accepted = readings.filter(possible).with_columns(rejected=nothing, written=nothing)
    rejected = readings.filter(~possible).with_columns(
        value=pl.lit(None, pl.Float64),
        converted=nothing,
        rejected=pl.lit(f"impossible: outside {low:g} to {high:g} {variable.unit}"),
        written=number.cast(pl.String).str.strip_suffix(".0"),
    )
    return pl.concat([accepted, rejected]).drop("number")
