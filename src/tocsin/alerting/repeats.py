"""When a patient who is still high may alert again. Most false alerts are repeats."""

from typing import NamedTuple

import numpy as np

from tocsin.arrays import Flags, Floats, Integers, compiled

SNOOZE_HOURS = 6


class Repeats(NamedTuple):
    snooze_hours: int = SNOOZE_HOURS  # An alert silences this many hours.
    quiet_hours: int = SNOOZE_HOURS  # Up to this many, it takes a risk that is `rise` times the alert's.
    rise: float = 2.0


PLAIN_SNOOZE = Repeats()

# A patient who is no worse alerts once a shift. Any longer, and the alert is often not in the 12 hours before onset.
ONCE_A_SHIFT = Repeats(quiet_hours=11)


@compiled
def may_repeat(repeats: Repeats, hours_since: float, risk: float, last_risk: float) -> bool:
    # With no branch, so that many thresholds are walked at once.
    has_risen = risk >= repeats.rise * last_risk
    return (hours_since > repeats.quiet_hours) | (has_risen & (hours_since > repeats.snooze_hours))


@compiled
def alerts_among(stays: Integers, hours: Integers, risk: Floats, repeats: Repeats) -> Flags:
    """Which of these high hours, in order of stay and time, alert."""
    alerts, last = np.zeros(len(hours), np.bool_), 0
    for row in range(len(hours)):
        is_first = row == 0 or stays[row] != stays[last]
        if is_first or may_repeat(repeats, hours[row] - hours[last], risk[row], risk[last]):
            alerts[row], last = True, row
    return alerts
