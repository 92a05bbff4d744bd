"""The hourly table: each variable's current value, and the bedside scores."""

import polars as pl

from tocsin.clinical.bedside import BEDSIDE_SCORES
from tocsin.clinical.observations import observe
from tocsin.clinical.sofa import ORGANS, sofa_as_known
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
    missing = [pl.when(pl.col(organ).is_null()).then(pl.lit(organ)) for organ in ORGANS]
    sofa = sofa_as_known(shard).select(
        "sofa",
        pl.col(ORGANS).name.prefix("sofa_"),
        sofa_missing=pl.concat_str(missing, separator=", ", ignore_nulls=True).replace("", None),
        sofa_unassessable="unassessable",
    )
    return pl.concat([grid.frame(), values, *scores, sofa], how="horizontal")
