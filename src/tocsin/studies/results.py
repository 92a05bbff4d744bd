"""What a study of models returns: tables by name, and what a reader must know about them."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from tocsin.evaluation.resampling import Statistic, intervals, point

Row = dict[str, Any]


@dataclass(frozen=True)
class Study:
    """A figure `x` with an interval has `x_low` and `x_high` beside it. Rows from made-up patients are `simulated`."""

    name: str
    tables: dict[str, pl.DataFrame]
    notes: list[str]

    def to_json(self) -> str:
        tables = {name: table.to_dicts() for name, table in self.tables.items()}
        return json.dumps({"study": self.name, "notes": self.notes, "tables": tables}, indent=2, default=str) + "\n"


def as_table(rows: Iterable[Row]) -> pl.DataFrame:
    """What is not a finite number is not estimable, and becomes null."""
    cleaned = [
        {key: None if isinstance(cell, float) and not math.isfinite(cell) else cell for key, cell in row.items()}
        for row in rows
    ]
    return pl.DataFrame(cleaned, infer_schema_length=None)


def estimates(statistics: Mapping[str, Statistic], patients: int, seed: int) -> Row:
    """Each figure with its interval from resampling patients."""
    found = intervals(dict(statistics), patients, seed)
    row: Row = {}
    for name, statistic in statistics.items():
        row |= with_interval(name, point(statistic, patients), found.get(name))
    return row


def with_interval(name: str, value: float | None, interval: tuple[float, float] | None) -> Row:
    low, high = interval if interval and value is not None else (None, None)
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def difference(first: Statistic, second: Statistic) -> Statistic:
    """Paired, since both see the same resamples."""
    return lambda weights: first(weights) - second(weights)
