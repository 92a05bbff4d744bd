"""Two scores on the same hours: whether their AUROCs differ, and whether their diagnostic odds ratios do."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import polars as pl
from pydantic import BaseModel

from tocsin.arrays import Flags, Floats, Integers
from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.errors import InputError
from tocsin.evaluation.counts import CELLS, counts_by_patient
from tocsin.evaluation.operating_point import OperatingPoint, at_threshold, operating_point
from tocsin.evaluation.ranking import ranking
from tocsin.evaluation.resampling import Statistic, intervals
from tocsin.evaluation.score_table import renumbered
from tocsin.evaluation.snoozed import PROTOCOLS

_SCORE = ("risk", "abstain", "status", "alert")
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


def align(first: pl.DataFrame, second: pl.DataFrame, name: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The hours that two tables share, row for row, both with the first's patients and outcomes.

    `name` is the second's, for messages.
    """
    theirs = [column for column in (*_SCORE, "label", "own_label", "onset_hour") if column in second]
    other = second.select("stay_id", "hour", pl.col(theirs).name.prefix("other_"))
    shared = renumbered(first.join(other, on=["stay_id", "hour"], maintain_order="left"))
    if shared.is_empty():
        raise InputError(
            f"{name}: shares no hour of any stay with the first table. Its first row is stay "
            f'"{second["stay_id"][0]}", hour {second["hour"][0]}; the first table\'s is stay '
            f'"{first["stay_id"][0]}", hour {first["hour"][0]}.'
        )
    if "label" in second:
        _check_outcomes(shared, name)
    first = shared.select(first.columns)
    scores = {column: shared[f"other_{column}"] for column in _SCORE if column in second}
    return first, first.drop("status", "alert", strict=False).with_columns(**scores)


def _check_outcomes(shared: pl.DataFrame, name: str) -> None:
    # An onset worked out from a label depends on which hours its table has, so there the labels are compared.
    has_onsets = pl.col("own_label").is_null() & pl.col("other_own_label").is_null()
    onsets_differ = pl.col("onset_hour").ne_missing(pl.col("other_onset_hour"))
    differs = pl.when(has_onsets).then(onsets_differ).otherwise(pl.col("label") != pl.col("other_label"))
    stays = shared.select(pl.col("stay_id").filter(differs).unique(maintain_order=True)).to_series()
    if len(stays):
        raise InputError(
            f'{name}: its outcomes differ from the first table\'s in {len(stays):,} stays, such as "{stays[0]}". '
            "Score both with the same definition and horizon, or drop its label and onset_hour to use the first's."
        )


def compare(first: pl.DataFrame, second: pl.DataFrame, seed: int = 0) -> Comparison:
    """Two tables with the same rows, under the first's outcomes. Each alarms by its status, else at 80% sensitivity."""
    if not first["stay_id", "hour"].equals(second["stay_id", "hour"]):
        raise ValueError("The tables must have the same hours in the same order. align() makes them so.")
    first = renumbered(first)
    tables = (first, first.drop("status", "alert", strict=False).with_columns(second[c] for c in _SCORE if c in second))
    counted = first.select("patient", "label", "hour", "onset_hour", "risk", other=second["risk"]).filter(IS_COUNTED)
    owners, label, *scores = (column.to_numpy() for column in counted["patient", "label", "risk", "other"])
    points = operating_point(tables[0]), operating_point(tables[1])

    tests: dict[str, PairedTest | None] = dict.fromkeys(PROTOCOLS)
    if points[0] and points[1]:
        decided = [at_threshold(table, point.threshold) for table, point in zip(tables, points, strict=True) if point]
        for name, judge in PROTOCOLS.items():
            tests[name] = odds_ratio_test(*(counts_by_patient(judge(table))[CELLS].to_numpy() for table in decided))
    why = {f"odds_ratios.{name}": _TOO_FEW for name, test in tests.items() if test is None}
    by_hour = delong(scores[0], scores[1], label)
    if by_hour is None:
        why["delong"] = "it needs two positive and two negative hours"
    return Comparison(
        hours=first.height,
        delong=by_hour,
        auroc_difference_interval=_resampled_difference(scores, label, owners, seed) if by_hour else None,
        other_operating_point=points[1],
        odds_ratios=tests,
        not_estimable=why,
    )


def _resampled_difference(
    scores: Sequence[Floats], label: Flags, owners: Integers, seed: int
) -> tuple[float, float] | None:
    (first, _), (second, _) = (ranking(score, label, owners) for score in scores)
    statistics: dict[str, Statistic] = {"difference": lambda weights: first(weights) - second(weights)}
    return intervals(statistics, int(owners.max()) + 1, seed).get("difference")


def delong(first: Floats, second: Floats, label: Flags) -> PairedTest | None:
    """DeLong's paired test, which takes the rows to be independent. None without two rows of each class."""
    label = np.asarray(label, np.bool_)
    if min(label.sum(), (~label).sum()) < 2:
        return None
    ours, theirs = _placements(first, label), _placements(second, label)
    error = math.sqrt(sum(np.var(a - b, ddof=1) / len(a) for a, b in zip(ours, theirs, strict=True)))
    aurocs = float(ours[0].mean()), float(theirs[0].mean())
    difference = aurocs[0] - aurocs[1]
    return PairedTest(
        first=aurocs[0],
        second=aurocs[1],
        effect=difference,
        interval=(difference - _NORMAL_95 * error, difference + _NORMAL_95 * error),
        p_value=math.erfc(_standard_errors(difference, error) / math.sqrt(2)),
    )


def _placements(score: Floats, label: Flags) -> tuple[Floats, Floats]:
    """For each positive, the share of negatives below it; for each negative, of positives above it. Ties count half.

    Each is a midrank among the other class, so one sort does the work of comparing every pair.
    """
    values, level = np.unique(score, return_inverse=True)

    def share_below(rows: Flags) -> Floats:
        tied = np.bincount(level[rows], minlength=len(values))
        return np.asarray((tied.cumsum() - tied / 2) / tied.sum())

    return share_below(~label)[level[label]], 1 - share_below(label)[level[~label]]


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
    difference, freedom = ours - theirs, len(first) - 1
    # This is the standard error of the mean of the jackknife's pseudo-values.
    error = math.sqrt(freedom * np.var(left_out[0] - left_out[1]))
    reach = stdtrit(freedom, 0.975) * error
    return PairedTest(
        first=np.exp(ours),
        second=np.exp(theirs),
        effect=np.exp(difference),
        interval=(np.exp(difference - reach), np.exp(difference + reach)),
        p_value=2 * stdtr(freedom, -_standard_errors(difference, error)),
    )


def _standard_errors(difference: float, error: float) -> float:
    """How far a difference is from 0. Identical scores have neither a difference nor an error."""
    if error == 0:
        return math.inf if difference else 0.0
    return abs(difference) / error
