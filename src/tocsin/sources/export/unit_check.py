"""Statistics never convert a column, but they may refuse one that has no unit and seems to be in another."""

from dataclasses import dataclass, field

import polars as pl

from tocsin.cohort.values import converted
from tocsin.dictionary import VARIABLES, Variable
from tocsin.errors import InputError

# With this many stays, the few that are very ill cannot make a column look as if it were in another unit.
_MANY_STAYS = 20
_FEW_STAYS = 3


@dataclass
class UnitCheck:
    """What is known so far of one measurement's numbers that have no unit."""

    place: str
    _stays: int = 0
    _summaries: dict[str, list[pl.DataFrame]] = field(default_factory=dict)  # By variable.

    def count_stays(self, ids: pl.DataFrame) -> None:
        if self._stays < _MANY_STAYS:
            self._stays += ids.n_unique()

    def add(self, readings: pl.DataFrame, variable: Variable) -> None:
        """Each `number` comes with the count of its `rows`."""
        if variable.usual is None:
            return
        number, rows = pl.col("number"), pl.col("rows").cast(pl.Int64)
        misfits = {
            unit: rows.filter(~number.is_between(*variable.usual) & other.is_between(*variable.usual)).sum()
            for unit, conversion in variable.units.items()
            for other in [converted(number, conversion)]
        }
        summary = readings.select(rows.sum(), lowest=number.min(), highest=number.max(), **misfits)
        self._summaries.setdefault(variable.name, []).append(summary)

    def check(self) -> None:
        for name, summaries in self._summaries.items():
            variable, seen = VARIABLES[name], pl.concat(summaries)
            lowest, highest = min(seen["lowest"]), max(seen["highest"])
            is_possible = variable.possible[0] <= lowest and highest <= variable.possible[1]
            # Nearly every laboratory reports in mmol/L what the dictionary does, so a patient or two are just very ill.
            if variable.unit == "mmol/L" and self._stays < _FEW_STAYS and is_possible:
                continue
            tolerated = 1 / 3 if self._stays >= _MANY_STAYS else 0.8
            for unit in variable.units:
                if sum(seen[unit]) / sum(seen["rows"]) > tolerated:
                    raise InputError(
                        f"{self.place}: values from {lowest:g} to {highest:g} are unusual in {variable.unit}, and "
                        f'could be {unit}. State the unit with --map, or name it "{name} ({unit})" or '
                        f'"{name} ({variable.unit})".'
                    )
