"""AUROC, AUPRC (average precision) and two points on the ROC curve.

Both curves bend only at the score of a positive row. So rows are counted in bins, from the highest score down: one
at each such score (a step), and one between each two. The figures themselves take every step. Their resamples take
up to _RESAMPLED_STEPS, and are moved by what that does to the figure.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from tocsin.arrays import Flags, Floats, Integers
from tocsin.evaluation.batches import gathered, slices
from tocsin.evaluation.bins import spaced
from tocsin.evaluation.confusion import FIXED_RATE
from tocsin.evaluation.resampling import Statistic, block_sums, count_blocks, several, share

_FIGURES = ("auroc", "auprc", "specificity_at_80_sensitivity", "sensitivity_at_80_specificity")
_RESAMPLED_STEPS = 100


class Bins(NamedTuple):
    """A row for each bin, of which the odd ones are steps, and a column for each resample."""

    negatives: Floats
    positives: Floats


def auroc(score: Floats, label: Flags) -> float:
    """NaN with one class only."""
    return float(_area(exact_bins(np.asarray(score, np.float64), np.asarray(label, np.bool_))[1])[0])


def scored_rows(hours: pl.DataFrame, where: pl.Expr, score: str = "risk") -> tuple[Floats, Flags, Integers]:
    """The score, label and patient of those hours."""
    risk, label, owners = gathered(hours, where, pl.col(score).cast(pl.Float64).fill_null(0), "label", "patient")
    return risk, label, owners


def auroc_statistic(score: Floats, label: Flags, owners: Integers, patients: int) -> Statistic:
    """From rows that each belong to the patient in `owners`."""
    exact, drawn = _area(exact_bins(score, label)[1]), _resampled_bins(score, label, owners, patients)
    binned = _area(drawn(np.ones((count_blocks(patients), 1))))
    return lambda weights: (_area(drawn(weights)) - binned + exact).clip(0, 1)


def curve_figures(score: Floats, label: Flags, owners: Integers, patients: int) -> dict[str, Statistic]:
    """The areas, and the two points with their thresholds found afresh in each resample."""
    exact, drawn = _figures(exact_bins(score, label)[1]), _resampled_bins(score, label, owners, patients)
    binned = _figures(drawn(np.ones((count_blocks(patients), 1))))
    return several(_FIGURES, lambda weights: (_figures(drawn(weights)) - binned + exact).clip(0, 1))


def exact_bins(score: Floats, label: Flags) -> tuple[Floats, Bins]:
    """Every step, in ascending order, and the bins that they make."""
    steps, tied = np.unique(score[label], return_counts=True)
    others = score[~label]
    others.sort()
    edges = np.column_stack([np.searchsorted(others, steps, side) for side in ("left", "right")]).ravel()
    negatives = np.diff(edges, prepend=0, append=len(others)).astype(np.float64)
    positives = np.zeros_like(negatives)
    positives[1::2] = tied
    return steps, Bins(negatives[::-1, None], positives[::-1, None])


def step_bin(steps: Floats, score: Floats) -> Integers:
    below = np.searchsorted(steps, score)
    return np.asarray(2 * (len(steps) - below) - (np.append(steps, np.nan)[below] == score))


def _resampled_bins(score: Floats, label: Flags, owners: Integers, patients: int) -> Callable[[Floats], Bins]:
    steps = spaced(np.sort(score[label]), _RESAMPLED_STEPS)
    bins = 2 * len(steps) + 1
    sums = np.zeros((2 * bins, count_blocks(patients)))
    for rows in slices(len(score)):
        sums += block_sums(owners[rows], patients, None, label[rows] * bins + step_bin(steps, score[rows]), 2 * bins)
    # Single precision is twice as fast, and exact up to 16 million rows in a bin.
    used = np.flatnonzero(sums.any(axis=0))
    counts = sums[:, used].astype(np.float32)
    return lambda weights: Bins(*np.split((counts @ weights[used].astype(np.float32)).astype(np.float64), 2))


def _area(bins: Bins) -> Floats:
    negatives, positives = bins
    true = positives.cumsum(axis=0)
    return share(np.einsum("br,br->r", negatives, true - positives / 2), true[-1] * negatives.sum(axis=0))


def _figures(bins: Bins) -> Floats:
    negatives, positives = bins
    false, true = negatives.cumsum(axis=0), positives.cumsum(axis=0)
    # A step's rows are tied, and pass a threshold together. Those between two steps are taken as evenly mixed.
    unpassed = np.where(np.arange(len(true)) % 2, 0, 0.5)[:, None]
    precision = (true - unpassed * positives) / np.maximum(true + false - unpassed * (positives + negatives), 0.5)
    average_precision = share((positives * precision).sum(axis=0), true[-1])

    sensitivity, specificity = share(true, true[-1]), share(false[-1] - false, false[-1])
    found = [
        _area(bins),
        average_precision,
        _where_it_crosses(sensitivity, specificity, (sensitivity >= FIXED_RATE).argmax(axis=0), (0, 1), tied_to=1),
        _where_it_crosses(specificity, sensitivity, (specificity < FIXED_RATE).argmax(axis=0), (1, 0), tied_to=0),
    ]
    return np.where(np.isnan(found[0]), np.nan, found)


def _where_it_crosses(fixed: Floats, other: Floats, at: Integers, origin: tuple[int, int], tied_to: int) -> Floats:
    """The other rate where the fixed one is 80%, in bin `at`. A step is taken whole (`tied_to` 1) or not at all (0)."""
    draws = np.arange(len(at))
    fixed_before, other_before = (
        np.where(at > 0, rate[at - 1, draws], start) for rate, start in zip((fixed, other), origin, strict=True)
    )
    part = np.where(at % 2, tied_to, share(abs(FIXED_RATE - fixed_before), abs(fixed[at, draws] - fixed_before)))
    return np.where(part == 1, other[at, draws], other_before + part * (other[at, draws] - other_before))
