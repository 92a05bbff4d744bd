"""Intervals from resampling patients. Hours of one patient are not independent, so hours are never resampled.

Every figure is a function of sums, which are kept for each block of patients. A block is one patient until there are
more than BLOCKS. Then they are dealt into that many at random, so a resample costs the same however long the table is.
Blocks are as independent as patients, and the width of an interval errs by about 1 / sqrt(2 * BLOCKS).
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from tocsin.arrays import Flags, Floats, Integers

# A figure for each column of `weights`, which says how many times each block was drawn. NaN where there is none.
Statistic = Callable[[Floats], Floats]

Row = dict[str, Any]  # A figure `x` with an interval has `x_low` and `x_high` beside it.

RESAMPLES = 1000
BLOCKS = 2048


def count_blocks(patients: int) -> int:
    return min(patients, BLOCKS)


@lru_cache(maxsize=4)
def blocks_of(patients: int) -> Integers:
    """Each patient's block. Ids may follow site or outcome, so dealing them in turn would make the blocks too alike."""
    return (
        np.arange(patients) if patients <= BLOCKS else np.random.default_rng(patients).integers(BLOCKS, size=patients)
    )


def block_sums(
    owners: Integers, patients: int, amounts: Floats | Integers | Flags | None, cell: Integers | int = 0, cells: int = 1
) -> Floats:
    """A row for each cell and a column for each block. Each amount, or else 1, belongs to a patient and a cell."""
    blocks = count_blocks(patients)
    sums = np.bincount(blocks_of(patients)[owners] + cell * blocks, amounts, cells * blocks)
    return sums.reshape(cells, blocks).astype(np.float64, copy=False)


@lru_cache(maxsize=1)
def resamples(patients: int, seed: int, count: int = RESAMPLES) -> Floats:
    """Weights, with a row for each block. Column 0 is the data as it is, and the others are the resamples."""
    random, blocks = np.random.default_rng(seed), count_blocks(patients)
    drawn = [np.bincount(picks, minlength=blocks) for picks in random.integers(blocks, size=(count, blocks))]
    weights = np.ascontiguousarray(np.array([np.ones(blocks), *drawn]).T)
    weights.flags.writeable = False
    return weights


def point(statistic: Statistic, patients: int) -> float | None:
    """The figure with every patient counted once."""
    value = float(statistic(np.ones((count_blocks(patients), 1)))[0])
    return None if np.isnan(value) else value


def interval(figures: Floats) -> tuple[float, float] | None:
    """The 95% percentile interval of a figure in `resamples`. Those in which it does not exist are left out."""
    drawn = figures[1:][~np.isnan(figures[1:])]
    if np.isnan(figures[0]) or not len(drawn):
        return None
    low, high = np.percentile(drawn, [2.5, 97.5])
    return float(low), float(high)


def intervals(statistics: Mapping[str, Statistic], patients: int, seed: int) -> dict[str, tuple[float, float]]:
    weights = resamples(patients, seed)
    return {name: found for name, of in statistics.items() if (found := interval(of(weights)))}


def estimates(statistics: Mapping[str, Statistic], patients: int, seed: int) -> Row:
    """Each figure with its interval."""
    row: Row = {}
    for name, statistic in statistics.items():
        figures = statistic(resamples(patients, seed))
        row |= with_interval(name, None if np.isnan(figures[0]) else float(figures[0]), interval(figures))
    return row


def with_interval(name: str, value: float | None, interval: tuple[float, float] | None) -> Row:
    low, high = interval if interval and value is not None else (None, None)
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def difference(first: Statistic, second: Statistic) -> Statistic:
    """Paired, since both see the same resamples."""
    return lambda weights: first(weights) - second(weights)


def share(part: Floats | Integers | float, whole: Floats | Integers | float) -> Floats:
    """NaN where the whole is 0."""
    return np.asarray(part / np.where(whole > 0, whole, np.nan))


def ratio(numerators: Floats, denominators: Floats, owners: Integers, patients: int) -> Statistic:
    """One sum over another, from rows that each belong to the patient in `owners`."""
    sums = np.concatenate([block_sums(owners, patients, amounts) for amounts in (numerators, denominators)])
    return lambda weights: share(*(sums @ weights))


def several(names: Sequence[str], compute: Callable[[Floats], Floats]) -> dict[str, Statistic]:
    """Statistics that come from one computation, with a row for each name. It runs once for the same weights."""
    last: list[tuple[Floats, Floats]] = []

    def figure(row: int, weights: Floats) -> Floats:
        if not (last and (last[0][0] is weights or np.array_equal(last[0][0], weights))):
            last[:] = [(weights, compute(weights))]
        return np.asarray(last[0][1][row])

    return {name: partial(figure, row) for row, name in enumerate(names)}
