"""Which hours are high, and which of those raise an alert."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tocsin.arrays import Flags, Floats, Integers, compiled
from tocsin.cohort.grid import Rows

SNOOZE_HOURS = 6

_STATUSES = pl.Series("status", ["low", "high", "indeterminate"])


@dataclass(frozen=True)
class AlertPolicy:
    threshold: float
    snooze_hours: int = SNOOZE_HOURS

    def apply(self, rows: Rows, risk: Floats, abstain: Flags, escalate: Flags | None = None) -> pl.DataFrame:
        """`status` and `alert` for each row. An hour marked `escalate` is high whatever its risk."""
        high = risk >= self.threshold
        if escalate is not None:
            high |= escalate
        high &= ~abstain
        alert = _alerts(rows.starts, rows.hour, high, self.snooze_hours)
        return pl.DataFrame({"status": _STATUSES.gather(high + 2 * abstain), "alert": alert})


@compiled
def snooze_step(high: bool, hour: int, silent_until: int, snooze_hours: int) -> tuple[bool, int]:
    """Whether this hour alerts, and the last silent hour from now on."""
    alert = high & (hour > silent_until)
    return alert, hour + snooze_hours if alert else silent_until


@compiled
def _alerts(starts: Integers, hours: Integers, high: Flags, snooze_hours: int) -> Flags:
    alerts = np.zeros(len(hours), np.bool_)
    for stay in range(len(starts) - 1):
        silent_until = hours[starts[stay]] - 1
        for row in range(starts[stay], starts[stay + 1]):
            alerts[row], silent_until = snooze_step(high[row], hours[row], silent_until, snooze_hours)
    return alerts
