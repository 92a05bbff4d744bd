"""COMPOSER's protocol: an alarm silences 6 hours, and is true up to 48 hours before onset.

Silenced and indeterminate hours count as nothing. That flatters any score, so its AUROC is never shown without the
ordinary one and a random score's.
"""

import numpy as np
import polars as pl

from tocsin.alerting import SNOOZE_HOURS, snooze_step
from tocsin.arrays import Flags, Floats, Integers, compiled
from tocsin.cohort.outcomes import is_positive
from tocsin.evaluation.confusion import FIXED_RATE
from tocsin.evaluation.counts import PLACE, Counts, counts_by_patient, judge_by_hour, total_counts
from tocsin.evaluation.operating_point import IS_HIGH, IS_INDETERMINATE, at_threshold
from tocsin.evaluation.resampling import Statistic
from tocsin.evaluation.score_table import stay_starts

HORIZON_HOURS = 4
TRUE_ALARM_HOURS = 48

_PERCENTILES = 500
_TP, _FP, _FN, _TN = range(4)
_HOUR, _ONSET, _OWN_LABEL = pl.col("hour"), pl.col("onset_hour"), pl.col("own_label")


def snoozed_counts(hours: pl.DataFrame, threshold: float | None = None) -> Counts:
    """At this threshold and by `abstain`; or, if it is None, by `status` alone."""
    return total_counts(counts_by_patient(judge_snoozed(at_threshold(hours, threshold))))


def judge_snoozed(hours: pl.DataFrame) -> pl.DataFrame:
    """Each hour as counts.py describes it, going by `status`."""
    rows = _protocol_rows(hours, "status")
    hour, high = (column.to_numpy(writable=True) for column in rows.select("hour", IS_HIGH))
    alarm, awake = _walk(stay_starts(rows), hour, high)
    return rows.with_columns(alarm=alarm, quiet=pl.Series(awake & ~alarm) & ~IS_INDETERMINATE)


PROTOCOLS = {"by_hour": judge_by_hour, "snoozed": judge_snoozed}


def snoozed_auroc(hours: pl.DataFrame) -> Statistic:
    curve = _Curve(hours)

    def area(weights: Integers) -> Floats:
        sensitivity, specificity = curve.rates(weights)
        # Sensitivity falls as the threshold rises.
        return np.asarray(np.trapezoid(specificity[::-1], sensitivity[::-1], axis=0))

    return area


def threshold_at_snoozed_sensitivity(hours: pl.DataFrame, target: float = FIXED_RATE) -> float:
    """The highest of the curve's thresholds that is at least this sensitive by hour. NaN if there is none."""
    curve = _Curve(hours)
    sensitivity, _ = curve.rates(np.ones((curve.owners.max(initial=0) + 1, 1), np.uint8))
    return float(max(curve.thresholds[sensitivity[:, 0] >= target], default=np.nan))


def _protocol_rows(hours: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """The hours up to onset under the paper's label; or all of them, under its own, where a stay gave only a label."""
    rows = hours.select(*PLACE, *columns, "own_label")
    rows = rows.filter(_OWN_LABEL.is_not_null() | (_HOUR <= _ONSET).fill_null(True))
    next_positive = _ONSET - HORIZON_HOURS
    if rows["own_label"].any():
        next_own = pl.when(_OWN_LABEL).then(_HOUR).backward_fill().over("stay")
        next_positive = pl.when(_OWN_LABEL.is_null()).then(next_positive).otherwise(next_own)
    return rows.with_columns(
        label=_OWN_LABEL.fill_null(is_positive(HORIZON_HOURS)),
        in_time=(next_positive - _HOUR <= TRUE_ALARM_HOURS - HORIZON_HOURS).fill_null(False),
    )


class _Curve:
    """Each stay's confusion matrix at every threshold, kept as its changes from one threshold to the next.

    A stay has no more changes than hours, which makes a resample some ten times cheaper than with whole matrices.
    """

    def __init__(self, hours: pl.DataFrame) -> None:
        rows = _protocol_rows(hours, "risk", "abstain").cast({"risk": pl.Float64})
        starts = stay_starts(rows)
        self.owners = rows["patient"].to_numpy()[starts[:-1]]
        self.thresholds = _thresholds(rows)
        columns = (column.to_numpy(writable=True) for column in rows["hour", "risk", "abstain", "label", "in_time"])
        self._changes = _changes(starts, self.thresholds, *columns)

    def rates(self, weights: Integers) -> tuple[Floats, Floats]:
        """Sensitivity and specificity, with a row for each threshold and a column for each resample."""
        tp, fp, fn, tn = _weighted(self._changes, weights[self.owners], len(self.thresholds)).cumsum(axis=1)
        with np.errstate(invalid="ignore"):
            return tp / (tp + fn), tn / (tn + fp)


def _thresholds(rows: pl.DataFrame) -> Floats:
    distinct = np.sort(rows.select("stay", "risk").unique()["risk"].to_numpy())
    percentiles = np.percentile(distinct, np.linspace(0, 100, _PERCENTILES)) if len(distinct) else distinct
    # The paper ends on 1, which no risk reaches. Infinity does the same for a score on any scale.
    return np.unique(np.append(percentiles, np.inf))


@compiled
def _walk(starts: Integers, hours: Integers, high: Flags) -> tuple[Flags, Flags]:
    """Which hours alarm, and which are not silenced."""
    alarm, awake = np.zeros(len(hours), np.bool_), np.zeros(len(hours), np.bool_)
    for stay in range(len(starts) - 1):
        silent_until = hours[starts[stay]] - 1
        for row in range(starts[stay], starts[stay + 1]):
            awake[row] = hours[row] > silent_until
            alarm[row], silent_until = snooze_step(high[row], hours[row], silent_until, SNOOZE_HOURS)
    return alarm, awake


@compiled
def _changes(
    starts: Integers, thresholds: Floats, hours: Integers, risk: Floats, abstain: Flags, label: Flags, in_time: Flags
) -> Integers:
    """Rows of stay, threshold, and the change in each of the four cells."""
    changes, found = np.empty((len(hours) + len(starts), 6), np.int32), 0
    # Column 0 stays empty, so that the first threshold's change is its whole matrix.
    cells, silent_until = np.empty((4, len(thresholds) + 1), np.int32), np.empty(len(thresholds), np.int32)
    for stay in range(len(starts) - 1):
        cells[:] = 0
        silent_until[:] = hours[starts[stay]] - 1
        for row in range(starts[stay], starts[stay + 1]):
            if abstain[row]:
                continue
            hour, value = hours[row], risk[row]
            alarms, quiet = cells[_TP if in_time[row] else _FP][1:], cells[_FN if label[row] else _TN][1:]
            for at in range(len(thresholds)):
                awake = hour > silent_until[at]
                alarm, silent_until[at] = snooze_step(value >= thresholds[at], hour, silent_until[at], SNOOZE_HOURS)
                alarms[at] += alarm
                quiet[at] += awake & (not alarm)
        for at in range(len(thresholds)):
            changed = False
            for cell in range(4):
                changes[found, 2 + cell] = cells[cell, at + 1] - cells[cell, at]
                changed |= changes[found, 2 + cell] != 0
            changes[found, 0], changes[found, 1] = stay, at
            found += changed
    return changes[:found]


@compiled
def _weighted(changes: Integers, stay_weights: Integers, thresholds: int) -> Integers:
    """The changes summed over stays, by cell, threshold and resample."""
    sums = np.zeros((4, thresholds, stay_weights.shape[1]), np.int32)
    for row in range(len(changes)):
        times_drawn = stay_weights[changes[row, 0]]
        for cell in range(4):
            change = changes[row, 2 + cell]
            if change != 0:
                tally = sums[cell, changes[row, 1]]
                for draw in range(len(tally)):
                    tally[draw] += change * times_drawn[draw]
    return sums
