"""The hourly table: each variable's current value, and the bedside scores."""

import polars as pl

from tocsin.clinical.bedside import BEDSIDE_SCORES
from tocsin.clinical.observations import observe
from tocsin.cohort import Shard
from tocsin.cohort.grid import build_grid
from tocsin.dictionary import VARIABLES


def hourly_table(shard: Shard) -> pl.DataFrame:
    grid = build_grid(shard)
    values = pl.DataFrame({name: observe(grid, name) for name in VARIABLES}, nan_to_null=True)
    scores = [
        score.points(grid).select(score.total.alias(name), score.missing.alias(f"{name}_missing"))
        for name, score in BEDSIDE_SCORES.items()
    ]
    return pl.concat([grid.frame(), values, *scores], how="horizontal")
