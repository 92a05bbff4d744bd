"""Walking through an admission's hours to see which high ones alert."""

from typing import NamedTuple

import numpy as np

from tocsin.arrays import Flags, Floats, Integers, compiled

# Either of these, counted from the last hour before a pause, ends it.
WORSE_RISK_FACTOR = 2.0
WORSE_NEWS2_POINTS = 3

NEVER = -1e18
_UNKNOWN = -1.0


class Memory(NamedTuple):
    """All that an admission's next hour needs of its past. The live service stores it. Times are Unix seconds."""

    silent_until: float = NEVER
    risk: float = _UNKNOWN  # Of the last hour that was not indeterminate.
    news2: float = _UNKNOWN
    paused_at: float = NEVER
    risk_before_pause: float = _UNKNOWN
    news2_before_pause: float = _UNKNOWN
    rearmed: float = 0.0


class Hours(NamedTuple):
    """In order of admission and time. `admission` is a row of the memories."""

    admission: Integers
    closes: Floats
    high: Flags
    abstain: Flags
    risk: Floats
    news2: Floats
    paused_at: Floats  # Of the last pause to have started.
    paused_until: Floats


@compiled
def snooze_step(high: bool, now: int, silent_until: int, snooze: int) -> tuple[bool, int]:
    """Whether this hour alerts, and the last silent moment from now on. Times may be in any one unit."""
    alert = high & (now > silent_until)
    return alert, now + snooze if alert else silent_until


@compiled
def alerts_among(admissions: Integers, closes: Integers, snooze: int) -> Flags:
    """Which of these high hours, in order of admission and time, alert under the snooze alone."""
    alerts, silent_until = np.zeros(len(closes), np.bool_), 0
    for row in range(len(closes)):
        if row == 0 or admissions[row] != admissions[row - 1]:
            silent_until = closes[row] - 1
        alerts[row], silent_until = snooze_step(True, closes[row], silent_until, snooze)
    return alerts


@compiled
def walk(hours: Hours, memories: Floats, snooze: int) -> tuple[Flags, Flags, Flags]:
    """Which hours alert, which are in a pause, and which end one. `memories` has a `Memory` a row, and is updated."""
    alert, paused, worse = np.zeros((3, len(hours.closes)), np.bool_)
    for row in range(len(hours.closes)):
        memory, now, high = memories[hours.admission[row]], hours.closes[row], hours.high[row]
        silent_until, risk, news2, paused_at, risk_before, news2_before, rearmed = memory
        if hours.paused_at[row] > paused_at:
            paused_at, risk_before, news2_before, rearmed = hours.paused_at[row], risk, news2, 0.0
        if not hours.abstain[row]:
            risk, news2 = hours.risk[row], hours.news2[row]
            if risk_before == _UNKNOWN:
                risk_before, news2_before = risk, news2

        paused[row] = now <= hours.paused_until[row] and not rearmed
        has_worsened = risk > WORSE_RISK_FACTOR * risk_before or news2 >= news2_before + WORSE_NEWS2_POINTS
        if paused[row] and high and has_worsened:
            # The team's view of the patient is out of date, so this does not wait for the snooze either.
            paused[row], worse[row], rearmed, silent_until = False, True, 1.0, NEVER
        alert[row], silent_until = snooze_step(high and not paused[row], now, silent_until, snooze)
        memory[:] = silent_until, risk, news2, paused_at, risk_before, news2_before, rearmed
    return alert, paused, worse
