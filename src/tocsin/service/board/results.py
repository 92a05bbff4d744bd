"""A patient's results as a clinician reads them: the last word on each, and what it replaced."""

from collections import defaultdict
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl

from tocsin.cohort.tables import RETRACTED
from tocsin.dictionary import VARIABLES, Variable

_UNITS = {"Cel": "°C", "mm[Hg]": "mmHg", "10*3/uL": "\u00d710³/µL", "fraction": ""}


class Result(NamedTuple):
    variable: Variable
    time: datetime
    value: float | None
    earlier: float | None  # What was reported before a correction or a retraction.
    rejected: str | None  # Why it is not used.
    written: str | None

    @property
    def change(self) -> str | None:
        if self.value is not None:
            return None if self.earlier is None else "corrected"
        return "retracted" if self.rejected in (None, RETRACTED) else "not used"

    @property
    def flag(self) -> str:
        if self.value is None or self.variable.normal is None:
            return ""
        low, high = self.variable.normal
        return "↓" if self.value < low else "↑" if self.value > high else ""

    def shown(self, value: float) -> str:
        if self.variable.unit == "{flag}":
            return "yes" if value else "no"
        if self.variable.name == "acvpu":
            return self.variable.words.get(int(value), [f"{value:g}"])[0]
        return f"{round(value, self.variable.decimals + 1):g}"

    @property
    def unit(self) -> str:
        unit = self.variable.unit
        return "" if unit[0] in "{[" else _UNITS.get(unit, unit)


def results_in(events: pl.DataFrame) -> list[Result]:
    """In order of time."""
    versions: dict[object, list[dict[str, Any]]] = defaultdict(list)
    # The order in which scoring takes versions.
    for number, event in enumerate(events.sort("known_at", "value", "time", nulls_last=True).rows(named=True)):
        versions[event["admission_id"], event["variable"], event["source_id"] or number].append(event)
    results = []
    for *before, last in versions.values():
        earlier = next((one["value"] for one in reversed(before) if one["value"] not in (None, last["value"])), None)
        variable = VARIABLES[last["variable"]]
        results.append(Result(variable, last["time"], last["value"], earlier, last["rejected"], last["written"]))
    order = {name: place for place, name in enumerate(VARIABLES)}
    return sorted(results, key=lambda result: (result.time, order[result.variable.name]))
