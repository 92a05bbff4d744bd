"""The ways in which an interface garbles what it carries.

A fault changes readings: accepted events in order of admission and time, each with its `number`, a declared `unit` or
none, its admission's `first_time`, whether it `is_hit` (measured after the fault began), and `noise`, a standard normal
draw. Only the readings that come back with `is_hit` are used.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from tocsin.cohort.tables import VARIABLE
from tocsin.dictionary import VARIABLES

NUMBER, NOISE = pl.col("number"), pl.col("noise")

_VARIABLE, _IS_HIT = pl.col("variable"), pl.col("is_hit")
_SERIES = ("admission_id", "variable")
_ELAPSED = pl.col("time") - pl.col("first_time")


class Fault(NamedTuple):
    variables: Sequence[str]
    change: Callable[[pl.DataFrame], pl.DataFrame]
    age: float | None = None  # Given to every patient.


def rewritten(numbers: Mapping[str, pl.Expr | float], unit: str | None = None) -> Fault:
    """New numbers for these variables."""
    number = pl.coalesce(pl.when(name == _VARIABLE).then(new) for name, new in numbers.items()).cast(pl.Float64)
    return Fault(list(numbers), lambda readings: readings.with_columns(number=number, unit=pl.lit(unit, pl.String)))


def each(variables: Sequence[str], number: pl.Expr | float) -> Fault:
    return rewritten(dict.fromkeys(variables, number))


def in_units(**units: str) -> Fault:
    """Numbers in other units, with nothing to say so."""
    return rewritten({name: NUMBER / VARIABLES[name].units[unit].factor for name, unit in units.items()})


def shifted(*variables: str) -> Fault:
    """Each one's numbers arrive under the next one's name, and the last's under the first's. Two are swapped."""
    names = dict(zip(variables, [*variables[1:], variables[0]], strict=True))
    renamed = _VARIABLE.cast(pl.String).replace(names).cast(VARIABLE)
    return Fault(variables, lambda readings: readings.with_columns(renamed))


def copied(source: str, over: str) -> Fault:
    def change(readings: pl.DataFrame) -> pl.DataFrame:
        true = readings.filter(variable=source)
        return pl.concat([true, true.with_columns(variable=pl.lit(over, VARIABLE))])

    return Fault([source, over], change)


def stopped(*variables: str) -> Fault:
    return Fault(variables, pl.DataFrame.clear)


def frozen(*variables: str) -> Fault:
    """Readings keep coming, with the last number from before the fault, or else the first."""
    return each(variables, pl.coalesce(NUMBER.filter(~_IS_HIT).last(), NUMBER.first()).over(_SERIES))


def looped(variables: Sequence[str], length: int) -> Fault:
    """A buffer of so many readings is sent over and over."""

    def change(readings: pl.DataFrame) -> pl.DataFrame:
        return readings.filter(_IS_HIT).with_columns(NUMBER.gather(pl.int_range(pl.len()) % length).over(_SERIES))

    return Fault(variables, change)


def of_another_patient(*variables: str) -> Fault:
    return Fault(variables, _borrowed)


def mixed_with_another_patient(*variables: str) -> Fault:
    """Two monitors report to one bed, and every other hour is the wrong one's."""
    is_odd = _ELAPSED.dt.total_hours() % 2 == 1
    return Fault(variables, lambda readings: pl.concat([readings.filter(~is_odd), _borrowed(readings).filter(is_odd)]))


def _borrowed(readings: pl.DataFrame) -> pl.DataFrame:
    """From the admission with the next longer record, so that the feed does not seem to stop."""
    admissions = readings.group_by("admission_id").agg(pl.col("first_time").first(), length=_ELAPSED.max())
    ids = pl.col("admission_id")
    pairs = admissions.sort("length", "admission_id").select(
        taker=ids, takers_time="first_time", admission_id=pl.coalesce(ids.shift(-1), ids.shift(1))
    )
    moved = readings.join(pairs, on="admission_id", maintain_order="left").with_columns(
        pl.col("time", "known_at") + (pl.col("takers_time") - pl.col("first_time")),
        admission_id="taker",
        first_time="takers_time",
    )
    return moved.select(readings.columns)
