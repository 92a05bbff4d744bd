"""SIRS, qSOFA, MEWS and NEWS2, from the bands in bedside.yaml."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tocsin.clinical.bands import Bands, points_for
from tocsin.clinical.observations import observe
from tocsin.cohort.grid import Grid
from tocsin.dictionary.files import read_beside


@dataclass(frozen=True)
class BedsideScore:
    title: str
    high_at: int
    parts: dict[str, dict[str, Bands]]
    part_escalates_at: int | None = None

    def points(self, grid: Grid) -> pl.DataFrame:
        """A column for each part, null where it is missing."""
        worst = {
            part: np.fmax.reduce([points_for(observe(grid, name), bands) for name, bands in inputs.items()])
            for part, inputs in self.parts.items()
        }
        return pl.DataFrame(worst, nan_to_null=True).cast(pl.Int8)

    @property
    def total(self) -> pl.Expr:
        """The score, from a frame of `points`."""
        return pl.sum_horizontal(list(self.parts)).cast(pl.Int8)

    @property
    def missing(self) -> pl.Expr:
        """The parts that scored 0 for want of a value, from a frame of `points`."""
        names = [pl.when(pl.col(part).is_null()).then(pl.lit(part)) for part in self.parts]
        return pl.concat_str(names, separator=", ", ignore_nulls=True).replace("", None)


BEDSIDE_SCORES = {name: BedsideScore(**entry) for name, entry in read_beside(__file__).items()}
