"""Alert burden: the false alerts that it costs to catch a share of septic stays in time."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tocsin.alerting import PLAIN_SNOOZE, Repeats, may_repeat
from tocsin.arrays import Flags, Floats, Integers, compiled
from tocsin.evaluation.score_table import stay_starts

TRUE_ALERT_HOURS = 12
TARGET_CAUGHT = 0.8
EARLY_HOURS = 48

_MAX_THRESHOLDS = 1000
_HOUR, _ONSET = pl.col("hour"), pl.col("onset_hour")

# Among the hours before onset, those in which an alert is true.
IS_IN_TIME = (_HOUR >= _ONSET - TRUE_ALERT_HOURS).fill_null(False)


@dataclass(frozen=True)
class Walk:
    """Each stay's hours before onset. Stay i has the rows from `starts[i]` to `starts[i + 1]`."""

    rows: pl.DataFrame
    starts: Integers
    septic: Flags  # For each stay.

    def count(
        self, score: Floats, thresholds: Floats, group_of: Integers, groups: int, repeats: Repeats = PLAIN_SNOOZE
    ) -> tuple[Integers, Integers]:
        """False alerts and stays caught, with a row for each group of stays and a column for each threshold.

        Whether risk has risen goes by the column `calibrated` if there is one, and else by `score`.
        """
        level = self.rows["calibrated"].to_numpy(writable=True) if "calibrated" in self.rows else score
        hours, in_time = (column.to_numpy(writable=True) for column in self.rows.select("hour", in_time=IS_IN_TIME))
        return _count(self.starts, hours, in_time, score, level, thresholds, group_of.astype(np.int64), groups, repeats)

    def by_patient(
        self, thresholds: Floats, patients: int, repeats: Repeats = PLAIN_SNOOZE
    ) -> tuple[Floats, Floats, Integers, Integers]:
        """Each patient's septic stays and hours; and their false alerts and stays caught, at each threshold."""
        owners = self.rows["patient"].gather(self.starts[:-1]).to_numpy()
        septic, hours = (np.bincount(owners, amounts, patients) for amounts in (self.septic, np.diff(self.starts)))
        return septic, hours, *self.count(alertable(self), thresholds, owners, patients, repeats)


def walk_to_onset(hours: pl.DataFrame, early: bool = False) -> Walk:
    """The hours that burden counts, from a table in order of `stay` and `hour` with `onset_hour` and `onset_known`."""
    keep = ((_HOUR < _ONSET) & pl.col("onset_known")) | _ONSET.is_null()
    if early:
        keep &= (_HOUR <= EARLY_HOURS) & (_ONSET <= EARLY_HOURS + 1).fill_null(True)
    rows = hours.filter(keep)
    starts = stay_starts(rows)
    return Walk(rows, starts, rows["onset_hour"].gather(starts[:-1]).is_not_null().to_numpy())


def alertable(walk: Walk) -> Floats:
    """The `risk` column, lowered out of any threshold's reach in indeterminate hours."""
    return np.where(walk.rows["abstain"].to_numpy(), -np.inf, walk.rows["risk"].cast(pl.Float64).to_numpy())


def burden_curve(walk: Walk, score: Floats, repeats: Repeats = PLAIN_SNOOZE) -> pl.DataFrame:
    """`threshold`, `caught` and `false_alerts_per_100_days`. The walk must hold a septic stay."""
    finite = np.sort(score[np.isfinite(score)])
    thresholds = np.unique(finite)
    if len(thresholds) > _MAX_THRESHOLDS:
        thresholds = np.unique(finite[np.linspace(0, len(finite) - 1, _MAX_THRESHOLDS).astype(np.int64)])
    false_alerts, caught = walk.count(score, thresholds, np.zeros(len(walk.septic), np.int64), 1, repeats)
    return pl.DataFrame(
        {
            "threshold": thresholds,
            "caught": caught[0] / walk.septic.sum(),
            "false_alerts_per_100_days": per_100_days(false_alerts[0], walk.rows.height),
        }
    )


def cheapest_point(curve: pl.DataFrame) -> dict[str, float] | None:
    """The curve's row with the fewest false alerts among those that catch enough. The snooze makes it uneven."""
    enough = curve.filter(pl.col("caught") >= TARGET_CAUGHT)
    ranked = enough.sort("false_alerts_per_100_days", "threshold", descending=[False, True])
    return ranked.row(0, named=True) if ranked.height else None


def per_100_days(alerts: Floats | Integers, hours: Floats | np.floating | int) -> Floats:
    return np.asarray(alerts * 2400.0 / hours)


@compiled
def _count(
    starts: Integers,
    hours: Integers,
    in_time: Flags,
    score: Floats,
    level: Floats,
    thresholds: Floats,
    group_of: Integers,
    groups: int,
    repeats: Repeats,
) -> tuple[Integers, Integers]:
    false_alerts = np.zeros((groups, len(thresholds)), np.int32)
    caught = np.zeros_like(false_alerts)
    alerted_at, true_alerts = np.empty(len(thresholds), np.int32), np.empty(len(thresholds), np.int32)
    alerted_risk = np.zeros(len(thresholds))
    for stay in range(len(starts) - 1):
        alerted_at[:] = hours[starts[stay]] - repeats.quiet_hours - 1
        true_alerts[:] = 0
        for row in range(starts[stay], starts[stay + 1]):
            hour, value, risk = hours[row], score[row], level[row]
            tally = true_alerts if in_time[row] else false_alerts[group_of[stay]]
            for at in range(len(thresholds)):
                alert = (value >= thresholds[at]) & may_repeat(repeats, hour - alerted_at[at], risk, alerted_risk[at])
                alerted_at[at] = hour if alert else alerted_at[at]
                alerted_risk[at] = risk if alert else alerted_risk[at]
                tally[at] += alert
        for at in range(len(thresholds)):
            caught[group_of[stay], at] += true_alerts[at] > 0
    return false_alerts, caught
