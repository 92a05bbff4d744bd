"""A confusion matrix, the rates that follow from it, and the thresholds that fix one of them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tocsin.arrays import Flags, Floats
from tocsin.evaluation.resampling import share

# Both papers fix sensitivity or specificity here.
FIXED_RATE = 0.8


@dataclass(frozen=True)
class Confusion:
    """Each cell is a count, or an array of them. A rate that would divide by zero is NaN."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any

    @property
    def sensitivity(self) -> Any:
        return divide(self.tp, self.tp + self.fn)

    @property
    def specificity(self) -> Any:
        return divide(self.tn, self.tn + self.fp)

    @property
    def ppv(self) -> Any:
        return divide(self.tp, self.tp + self.fp)

    @property
    def npv(self) -> Any:
        return divide(self.tn, self.tn + self.fn)

    @property
    def accuracy(self) -> Any:
        return divide(self.tp + self.tn, self.tp + self.fp + self.fn + self.tn)

    @property
    def positive_likelihood_ratio(self) -> Any:
        return divide(self.sensitivity, 1 - self.specificity)

    @property
    def negative_likelihood_ratio(self) -> Any:
        return divide(1 - self.sensitivity, self.specificity)

    @property
    def diagnostic_odds_ratio(self) -> Any:
        return divide(self.tp * self.tn, self.fp * self.fn)

    @property
    def number_needed_to_evaluate(self) -> Any:
        return divide(self.tp + self.fp, self.tp)

    @property
    def f2(self) -> Any:
        return divide(5 * self.tp, 5 * self.tp + 4 * self.fn + self.fp)


def divide(above: Any, below: Any) -> Any:
    rate = share(above, below)
    return rate if rate.ndim else float(rate)


def confusion(alarm: Flags, label: Flags) -> Confusion:
    alarm, label = np.asarray(alarm, np.bool_), np.asarray(label, np.bool_)
    cells = (alarm & label, alarm & ~label, ~alarm & label, ~alarm & ~label)
    return Confusion(*(int(cell.sum()) for cell in cells))


def threshold_at_sensitivity(score: Floats, label: Flags, target: float = FIXED_RATE) -> float:
    """The highest threshold at which `score >= threshold` is at least this sensitive. NaN with no positive."""
    return -_covering(-np.asarray(score, np.float64)[np.asarray(label, np.bool_)], target)


def threshold_at_specificity(score: Floats, label: Flags, target: float = FIXED_RATE) -> float:
    """The lowest score at which `score >= threshold` is at least this specific.

    Infinite if only silence is, and NaN with no negative.
    """
    score = np.asarray(score, np.float64)
    highest_quiet = _covering(score[~np.asarray(label, np.bool_)], target)
    return math.nan if math.isnan(highest_quiet) else float(score[score > highest_quiet].min(initial=np.inf))


def _covering(values: Floats, share: float) -> float:
    """The lowest of the values that has at least this share of them at or below it."""
    if not 0 < share <= 1:
        raise ValueError(f"The target must be above 0 and at most 1, not {share:g}.")
    covered = np.arange(1, len(values) + 1) / max(len(values), 1)
    return float(np.sort(values)[np.searchsorted(covered, share)]) if len(values) else math.nan
