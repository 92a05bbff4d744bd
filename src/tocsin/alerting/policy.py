"""Which hours are high, and which of those raise an alert."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from tocsin.arrays import Flags, Floats, Integers, compiled
from tocsin.cohort.grid import Grid

SNOOZE_HOURS = 6

_SECONDS = 3600  # In an hour.
_STATUSES = pl.Series("status", ["low", "high", "indeterminate"])


@dataclass(frozen=True)
class AlertPolicy:
    threshold: float
    snooze_hours: int = SNOOZE_HOURS
    by_setting: Mapping[str, float] = field(default_factory=dict)  # Care settings with a threshold of their own.

    def thresholds(self, settings: pl.Series) -> Floats:
        return settings.replace_strict(self.by_setting, default=self.threshold, return_dtype=pl.Float64).to_numpy()

    def is_over(self, grid: Grid, risk: Floats) -> Flags:
        return np.asarray(risk >= self.thresholds(grid.stays["setting"])[grid.stay_of_row])

    def apply(self, grid: Grid, risk: Floats, abstain: Flags, escalate: Flags | None = None) -> pl.DataFrame:
        """`status` and `alert` for each row. An hour marked `escalate` is high whatever its risk."""
        high = self.is_over(grid, risk)
        if escalate is not None:
            high |= escalate
        high &= ~abstain
        # A transfer keeps the snooze, so an admission's hours are walked as one, by the clock.
        stays = grid.stays.select(pl.col("admission_id").rank("dense"), pl.col("time_zero").dt.epoch("s"))
        rows = np.flatnonzero(high)
        admissions, zeros = (column.to_numpy().astype(np.int64)[grid.stay_of_row[rows]] for column in stays)
        closes = zeros + grid.rows.hour[rows].astype(np.int64) * _SECONDS
        order, alert = np.lexsort((closes, admissions)), np.zeros(len(high), np.bool_)
        alert[rows[order]] = alerts_among(admissions[order], closes[order], self.snooze_hours * _SECONDS)
        return pl.DataFrame({"status": _STATUSES.gather(high + 2 * abstain), "alert": alert})


@compiled
def snooze_step(high: bool, now: int, silent_until: int, snooze: int) -> tuple[bool, int]:
    """Whether this hour alerts, and the last silent moment from now on. Times may be in any one unit."""
    alert = high & (now > silent_until)
    return alert, now + snooze if alert else silent_until


@compiled
def alerts_among(admissions: Integers, closes: Integers, snooze: int) -> Flags:
    """Which of these high hours, in order of admission and time, alert."""
    alerts, silent_until = np.zeros(len(closes), np.bool_), 0
    for row in range(len(closes)):
        if row == 0 or admissions[row] != admissions[row - 1]:
            silent_until = closes[row] - 1
        alerts[row], silent_until = snooze_step(True, closes[row], silent_until, snooze)
    return alerts
