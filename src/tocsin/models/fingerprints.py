"""Recognising the stays that a model was trained on, with no id kept.

Ids and file names change from one export to the next. A stay's first measurements do not.
"""

import numpy as np
import polars as pl

from tocsin.arrays import Integers, compiled
from tocsin.cohort.grid import Grid, Series

# Fingerprints are stored in model folders: changing what goes into them needs a new format version.
_VITALS = ("heart_rate", "spo2", "temperature", "sbp", "map", "dbp", "resp_rate")
_VALUES_OF_EACH = 8

# With fewer values than this, two patients could be charted alike by chance.
_TELLING_VALUES = 8


def fingerprints(grid: Grid) -> pl.Series:
    """A 64-bit digest of each stay's first few vital signs; where those are too few, of its start and age too."""
    series = [grid.series(name) for name in _VITALS]
    is_sparse = pl.lit(np.sum([np.diff(each.starts) for each in series], axis=0) < _TELLING_VALUES)
    start_and_age = pl.col("time_zero").dt.epoch("s").abs() * 1000 + pl.col("age").fill_null(0).cast(pl.Int64)
    seeds = grid.stays.select(pl.when(is_sparse).then(start_and_age).otherwise(1).cast(pl.UInt64))
    digests = seeds.to_series().to_numpy(writable=True)
    for each in series:
        _digest(each, digests)
    return pl.Series("fingerprint", digests)


@compiled
def _digest(series: Series, digests: Integers) -> None:
    for stay in range(len(digests)):
        first = series.starts[stay]
        for cell in range(first, min(first + _VALUES_OF_EACH, series.starts[stay + 1])):
            mixed = (digests[stay] ^ np.uint64(round(series.median[cell] * 100))) * np.uint64(0x9E3779B97F4A7C15)
            digests[stay] = mixed ^ (mixed >> np.uint64(29))
