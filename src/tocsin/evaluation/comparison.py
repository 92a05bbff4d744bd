"""Two scores on the same hours: whether their AUROCs differ, and whether their diagnostic odds ratios do."""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from pydantic import BaseModel

from tocsin.arrays import Flags, Floats, Integers
from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.evaluation.batches import gathered, slices
from tocsin.evaluation.counts import CELLS, counts_by_patient
from tocsin.evaluation.figures import Score
from tocsin.evaluation.operating_point import OperatingPoint, at_threshold, operating_point
from tocsin.evaluation.ranking import exact_bins, step_bin
from tocsin.evaluation.resampling import difference, intervals
from tocsin.evaluation.snoozed import PROTOCOLS

_NORMAL_95 = NormalDist().inv_cdf(0.975)
_TOO_FEW = "a cell of a confusion matrix is empty or rests on one patient"


class PairedTest(BaseModel, frozen=True):
    first: float
    second: float
    effect: float  # The first less the second for AUROC, and the first over the second for odds ratios.
    interval: tuple[float, float]  # Of the effect, at 95%.
    p_value: float  # Two-sided.


class Comparison(BaseModel, frozen=True):
    """A test that is None has its reason in `not_estimable`."""

    hours: int
    delong: PairedTest | None
    auroc_difference_interval: tuple[float, float] | None  # From resampling patients. Trust it over DeLong's.
    other_operating_point: OperatingPoint | None
    odds_ratios: dict[str, PairedTest | None]  # "by_hour" and "snoozed".
    not_estimable: dict[str, str]


def compare(first: Score, second: Score, seed: int = 0) -> Comparison:
    """Two scores of the same hours and outcomes. Each alarms by its status, else at 80% sensitivity."""
    tables = first.hours, second.hours
    if not first.hours["stay", "hour"].equals(second.hours["stay", "hour"]):
        raise ValueError("The tables must have the same hours in the same order. align() makes them so.")
    points = operating_point(tables[0]), operating_point(tables[1])

    tests: dict[str, PairedTest | None] = dict.fromkeys(PROTOCOLS)
    if points[0] and points[1]:
        decided = [at_threshold(table, point.threshold) for table, point in zip(tables, points, strict=True) if point]
        for name, judge in PROTOCOLS.items():
            tests[name] = odds_ratio_test(*(counts_by_patient(table, judge)[CELLS].to_numpy() for table in decided))
    why = {f"odds_ratios.{name}": _TOO_FEW for name, test in tests.items() if test is None}
    ours, label = gathered(first.hours, IS_COUNTED, "risk", "label")
    by_hour = delong(ours, gathered(second.hours, IS_COUNTED, "risk")[0], label)
    gap = {"auroc": difference(first.ranking["auroc"], second.ranking["auroc"])}
    if by_hour is None:
        why["delong"] = "it needs two positive and two negative hours"
    return Comparison(
        hours=first.hours.height,
        delong=by_hour,
        auroc_difference_interval=intervals(gap, first.patients, seed).get("auroc") if by_hour else None,
        other_operating_point=points[1],
        odds_ratios=tests,
        not_estimable=why,
    )


def delong(first: Floats, second: Floats, label: Flags) -> PairedTest | None:
    """DeLong's paired test, which takes the rows to be independent. None without two rows of each class."""
    label = np.asarray(label, np.bool_)
    if min(label.sum(), (~label).sum()) < 2:
        return None
    ours, theirs = _placements(first, label), _placements(second, label)
    sums = np.zeros((4, 2))
    for rows in slices(len(label)):
        own, other = ours(first[rows], label[rows]), theirs(second[rows], label[rows])
        sums += [np.bincount(label[rows], each, 2) for each in (None, own, other, (own - other) ** 2)]
    counts, (own, other, squared_gap) = sums[0], sums[1:] / sums[0]
    error = math.sqrt(((squared_gap - (own - other) ** 2).clip(0) / (counts - 1)).sum())
    gap = own[1] - other[1]
    return PairedTest(
        first=own[1],
        second=other[1],
        effect=gap,
        interval=(gap - _NORMAL_95 * error, gap + _NORMAL_95 * error),
        p_value=math.erfc(_standard_errors(gap, error) / math.sqrt(2)),
    )


def _placements(score: Floats, label: Flags) -> Callable[[Floats, Flags], Floats]:
    """Gives a positive row the share of negatives below it, and a negative that of positives above. Ties count half."""
    steps, bins = exact_bins(score, label)
    negatives_above, positives_above = ((each.cumsum() - each[:, 0] / 2) / each.sum() for each in bins)
    by_class = np.stack([positives_above, 1 - negatives_above])
    return lambda scores, labels: by_class[labels.astype(np.int64), step_bin(steps, scores)]


def odds_ratio_test(first: Integers, second: Integers) -> PairedTest | None:
    """A t-test of the difference in log diagnostic odds ratio, with the error from leaving out each patient in turn.

    Each array has a row of tp, fp, fn, tn for each patient. None if leaving one out would empty a cell.
    """
    from scipy.special import stdtr, stdtrit

    totals = np.stack([first.sum(axis=0), second.sum(axis=0)])
    without_each = totals[:, None] - np.stack([first, second])
    if not totals.all() or not without_each.all():
        return None
    (ours, theirs), left_out = (np.log(cells) @ [1, -1, -1, 1] for cells in (totals, without_each))
    gap, freedom = ours - theirs, len(first) - 1
    # This is the standard error of the mean of the jackknife's pseudo-values.
    error = math.sqrt(freedom * np.var(left_out[0] - left_out[1]))
    reach = stdtrit(freedom, 0.975) * error
    return PairedTest(
        first=np.exp(ours),
        second=np.exp(theirs),
        effect=np.exp(gap),
        interval=(np.exp(gap - reach), np.exp(gap + reach)),
        p_value=2 * stdtr(freedom, -_standard_errors(gap, error)),
    )


def _standard_errors(gap: float, error: float) -> float:
    """How far a difference is from 0. Identical scores have neither a difference nor an error."""
    if error == 0:
        return math.inf if gap else 0.0
    return abs(gap) / error
