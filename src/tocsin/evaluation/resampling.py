"""Intervals from resampling patients. Hours of one patient are not independent, so hours are never resampled."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from tocsin.arrays import Floats, Integers, compiled

# A figure for each column of `weights`, which says how many times each patient was drawn. NaN where there is none.
Statistic = Callable[[Integers], Floats]

Row = dict[str, Any]  # A figure `x` with an interval has `x_low` and `x_high` beside it.

RESAMPLES = 1000
_AT_ONCE = 250


def point(statistic: Statistic, patients: int) -> float | None:
    """The figure with every patient counted once."""
    value = float(statistic(np.ones((patients, 1), np.uint8))[0])
    return None if np.isnan(value) else value


def intervals(statistics: dict[str, Statistic], patients: int, seed: int) -> dict[str, tuple[float, float]]:
    """95% percentile intervals. Resamples in which a figure does not exist are left out of it."""
    batches = [{name: of(weights) for name, of in statistics.items()} for weights in _resamples(patients, seed)]
    found = {}
    for name in statistics:
        values = np.concatenate([batch[name] for batch in batches])
        if not np.isnan(values).all():
            low, high = np.nanpercentile(values, [2.5, 97.5])
            found[name] = (float(low), float(high))
    return found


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


def ratio(numerators: Floats, denominators: Floats, owners: Integers, patients: int) -> Statistic:
    """One sum over another, from rows that each belong to the patient in `owners`."""
    sums = np.stack([np.bincount(owners, amounts, patients) for amounts in (numerators, denominators)])

    def statistic(weights: Integers) -> Floats:
        above, below = drawn_totals(sums, weights)
        return np.asarray(above / np.where(below > 0, below, np.nan))

    return statistic


def drawn_totals(sums: Floats | Integers, weights: Integers) -> Floats:
    """Each row of `sums`, which has a column for each of the first patients, totalled in each resample."""
    if sums.shape[1] > len(weights):
        raise ValueError("Patients must be numbered from 0 without gaps. score_table.renumbered() does that.")
    return _product(np.ascontiguousarray(sums, np.float64), weights)


@compiled
def _product(sums: Floats, weights: Integers) -> Floats:
    # For so few rows, NumPy's product spends longer turning the weights into floats and waking its threads.
    totals = np.zeros((len(sums), weights.shape[1]))
    for patient in range(sums.shape[1]):
        times_drawn = weights[patient]
        for row in range(len(sums)):
            amount, total = sums[row, patient], totals[row]
            if amount != 0:
                for draw in range(len(total)):
                    total[draw] += amount * times_drawn[draw]
    return totals


def several(names: Sequence[str], compute: Callable[[Integers], Floats]) -> dict[str, Statistic]:
    """Statistics that come from one computation, with a row for each name. It runs once for the same weights."""
    last: list[tuple[Integers, Floats]] = []

    def figure(row: int, weights: Integers) -> Floats:
        if not (last and (last[0][0] is weights or np.array_equal(last[0][0], weights))):
            last[:] = [(weights, compute(weights))]
        return np.asarray(last[0][1][row])

    return {name: partial(figure, row) for row, name in enumerate(names)}


def _resamples(patients: int, seed: int) -> Iterator[Integers]:
    random = np.random.default_rng(seed)
    for _ in range(RESAMPLES // _AT_ONCE):
        weights = np.empty((_AT_ONCE, patients), np.uint8)
        for counts in weights:
            counts[:] = np.bincount(random.integers(patients, size=patients), minlength=patients)
        yield np.ascontiguousarray(weights.T)
