"""COMPOSER's protocol: an alarm silences 6 hours, and is true up to 48 hours before onset.

Silenced and indeterminate hours count as nothing. That flatters any score, so its AUROC is never shown without the
ordinary one and a random score's.
"""

import numpy as np
import polars as pl

from tocsin.alerting import PLAIN_SNOOZE, SNOOZE_HOURS
from tocsin.arrays import Floats
from tocsin.cohort.outcomes import is_positive
from tocsin.evaluation.batches import batches, gathered
from tocsin.evaluation.bins import quantiles
from tocsin.evaluation.burden import block_of_hour
from tocsin.evaluation.confusion import FIXED_RATE
from tocsin.evaluation.counts import PLACE, Counts, counts_by_patient, judge_by_hour, total_counts
from tocsin.evaluation.operating_point import IS_INDETERMINATE, at_threshold
from tocsin.evaluation.repeats import with_alerts
from tocsin.evaluation.resampling import Statistic, count_blocks, share
from tocsin.evaluation.sweep import Swept, sweep

HORIZON_HOURS = 4
TRUE_ALARM_HOURS = 48

_PERCENTILES = 500
_HOUR, _ONSET, _OWN_LABEL = pl.col("hour"), pl.col("onset_hour"), pl.col("own_label")

# The hours up to onset; or all of them, where a stay gave only a label.
_IS_JUDGED = _OWN_LABEL.is_not_null() | (_HOUR <= _ONSET).fill_null(True)


def snoozed_counts(hours: pl.DataFrame, threshold: float | None = None) -> Counts:
    """At this threshold and by `abstain`; or, if it is None, by `status` alone."""
    return total_counts(counts_by_patient(at_threshold(hours, threshold), judge_snoozed))


def judge_snoozed(hours: pl.DataFrame) -> pl.DataFrame:
    """Each hour as counts.py describes it, going by `status`."""
    rows = with_alerts(_protocol_rows(hours, "status", "risk"), PLAIN_SNOOZE).rename({"alert": "alarm"})
    last_hour, last_stay = (pl.when("alarm").then(column).forward_fill() for column in ("hour", "stay"))
    is_silenced = ((last_stay == pl.col("stay")) & (_HOUR - last_hour <= SNOOZE_HOURS)).fill_null(False)
    return rows.with_columns(quiet=~is_silenced & ~IS_INDETERMINATE)


PROTOCOLS = {"by_hour": judge_by_hour, "snoozed": judge_snoozed}


def snoozed_auroc(hours: pl.DataFrame, patients: int) -> Statistic:
    _, swept = _swept(hours, block_of_hour(patients), count_blocks(patients))
    counts = np.ascontiguousarray(swept[:4])

    def area(weights: Floats) -> Floats:
        tp, fp, fn, tn = (cell.astype(np.float64) @ weights for cell in counts)
        # Sensitivity falls as the threshold rises.
        return np.asarray(np.trapezoid(share(tn, tn + fp)[::-1], share(tp, tp + fn)[::-1], axis=0))

    return area


def threshold_at_snoozed_sensitivity(hours: pl.DataFrame, target: float = FIXED_RATE) -> float:
    """The highest of the curve's thresholds that is at least this sensitive by hour. NaN if there is none."""
    thresholds, swept = _swept(hours, pl.lit(0), 1)
    sensitivity = share(swept.true_alerts, swept.true_alerts + swept.missed_hours)
    return float(max(thresholds[sensitivity[:, 0] >= target], default=np.nan))


def _protocol_rows(hours: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """The hours that are judged, under the paper's label or else their own."""
    rows = hours.select(*PLACE, *columns, "own_label").filter(_IS_JUDGED)
    next_positive = _ONSET - HORIZON_HOURS
    if rows["own_label"].any():
        next_own = pl.when(_OWN_LABEL).then(_HOUR).backward_fill().over("stay")
        next_positive = pl.when(_OWN_LABEL.is_null()).then(next_positive).otherwise(next_own)
    return rows.with_columns(
        label=_OWN_LABEL.fill_null(is_positive(HORIZON_HOURS)),
        in_time=(next_positive - _HOUR <= TRUE_ALARM_HOURS - HORIZON_HOURS).fill_null(False),
    )


def _swept(hours: pl.DataFrame, group: pl.Expr, groups: int) -> tuple[Floats, Swept]:
    thresholds, risk = _thresholds(hours), pl.col("risk").cast(pl.Float64)
    judged = (_protocol_rows(part, "risk", "abstain").filter(~pl.col("abstain")) for part in batches(hours))
    parts = (rows.with_columns(group=group, score=risk, level=risk) for rows in judged)
    return thresholds, sweep(parts, thresholds, groups, PLAIN_SNOOZE)


def _thresholds(hours: pl.DataFrame) -> Floats:
    risk = pl.col("risk").cast(pl.Float64)
    (distinct,) = gathered(hours, _IS_JUDGED, risk.filter(pl.struct("stay", "risk").is_first_distinct()))
    distinct.sort()
    percentiles = quantiles(distinct, np.linspace(0, 100, _PERCENTILES) / 100) if len(distinct) else distinct
    # The paper ends on 1, which no risk reaches. Infinity does the same for a score on any scale.
    return np.unique(np.append(percentiles, np.inf))
