"""Numbers as a source wrote them become values in the dictionary's units, or are rejected with a reason.

What happens to a value depends on its own row alone, so it is the same in a file and in a live feed.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl

from tocsin.cohort.tables import VARIABLE
from tocsin.dictionary import VARIABLES, Conversion, Variable, unit_named

# How to read the numbers of one variable in one declared unit. `other` is the unit that a number's size can suggest.
_RULE = pl.Schema(
    {
        **dict.fromkeys(["shift", "factor", "other_shift", "other_factor", "low", "high"], pl.Float64()),
        **dict.fromkeys(["how", "other_how", "why_not"], pl.String()),
    }
)


def converted(number: pl.Expr, conversion: Conversion) -> pl.Expr:
    if conversion == Conversion():
        return number
    return _scaled(number, conversion.shift, conversion.factor)


def check_values(readings: pl.DataFrame, variable: Variable, unit: str | None) -> pl.DataFrame:
    """Turn the `number` of readings that share a variable and a declared unit into `value`.

    Adds `variable`, `converted` and `rejected`, and keeps the number as `written` where it is rejected.
    """
    rule = _rule(variable, unit)
    checked = _checked(readings, lambda name: pl.lit(rule.get(name), _RULE[name]))
    return checked.with_columns(variable=pl.lit(variable.name, VARIABLE))


def check_columns(table: pl.DataFrame, variables: Mapping[str, Variable]) -> pl.DataFrame:
    """The same for a table with a column of numbers for each variable, and no units. Other columns are kept."""
    filled = [table[name].is_not_null().arg_true() for name in variables]
    rule = np.repeat(np.arange(len(filled), dtype=np.uint32), [len(rows) for rows in filled])
    readings = table.drop(variables)[pl.concat(filled, rechunk=True)].with_columns(
        number=pl.concat((table[name].drop_nulls() for name in variables), rechunk=True),
        variable=pl.Series([variable.name for variable in variables.values()], dtype=VARIABLE).gather(rule),
        rule=rule,
    )
    return _checked_by_rule(readings, [_rule(variable, None) for variable in variables.values()])


def check_mixed_values(readings: pl.DataFrame) -> pl.DataFrame:
    """The same where each row has its own `variable`, and a `unit` as it was written."""
    pairs = readings.select("variable", "unit").unique()
    rules = [_rule_as_written(VARIABLES[name], unit) for name, unit in pairs.rows()]
    numbered = readings.select(pairs.columns).join(
        pairs.with_row_index("rule"), on=pairs.columns, nulls_equal=True, maintain_order="left"
    )
    return _checked_by_rule(readings.with_columns(numbered["rule"]), rules)


def _checked_by_rule(readings: pl.DataFrame, rules: list[dict[str, Any]]) -> pl.DataFrame:
    """Each reading's `rule` is a position in `rules`."""
    table = pl.DataFrame(rules, _RULE)

    def looked_up(name: str) -> pl.Expr:
        return pl.lit(table[name]).gather(pl.col("rule")) if table[name].count() else pl.lit(None, _RULE[name])

    return _checked(readings, looked_up).drop("rule")


def _rule_as_written(variable: Variable, written: str | None) -> dict[str, Any]:
    if not written or variable.unit.startswith("{"):
        return _rule(variable, None)
    unit = unit_named(written)
    return _rule(variable, unit) if unit in variable.units else {"why_not": f'unknown unit "{written[:20]}"'}


def _rule(variable: Variable, unit: str | None) -> dict[str, Any]:
    low, high = variable.possible
    rule = {"low": low, "high": high, "why_not": f"impossible: outside {low:g} to {high:g} {variable.unit}"}
    if unit and (stated := variable.units[unit]) != Conversion():
        rule |= {"shift": stated.shift, "factor": stated.factor, "how": f"from {unit}"}
    if unit is None and variable.evident:
        other, how = variable.units[variable.evident], f"from {variable.evident}, going by its size"
        rule |= {"other_shift": other.shift, "other_factor": other.factor, "other_how": how}
    return rule


def _checked(readings: pl.DataFrame, rule: Callable[[str], pl.Expr]) -> pl.DataFrame:
    number, value = pl.col("number"), pl.col("value")
    stated = pl.when(rule("factor").is_null()).then(number).otherwise(_scaled(number, rule("shift"), rule("factor")))
    possible = stated.is_between(rule("low"), rule("high")).fill_null(False)
    readings = readings.with_columns(
        value=pl.when(possible).then(stated),
        converted=pl.when(possible).then(rule("how")),
        rejected=pl.lit(None, pl.String),
        written=pl.lit(None, pl.String),
    )
    if not readings["value"].has_nulls():
        return readings.drop("number")
    other = _scaled(number, rule("other_shift"), rule("other_factor"))
    doubtful = readings.filter(value.is_null(), number.is_not_null()).with_columns(
        value=pl.when(other.is_between(rule("low"), rule("high"))).then(other)
    )
    doubtful = doubtful.with_columns(
        converted=pl.when(value.is_not_null()).then(rule("other_how")),
        rejected=pl.when(value.is_null()).then(rule("why_not")),
        written=pl.when(value.is_null()).then(number.cast(pl.String).str.strip_suffix(".0")),
    )
    return pl.concat([readings.drop_nulls("value"), doubtful]).drop("number")


def _scaled(number: pl.Expr, shift: pl.Expr | float, factor: pl.Expr | float) -> pl.Expr:
    # Rounded, so that 100.4 °F is 38 °C and not a hair over a score's band.
    return ((number + shift) * factor).round(6)
