"""What a study of models returns: tables by name, and what a reader must know about them."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from tocsin.evaluation.resampling import Row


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
