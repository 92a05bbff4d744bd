"""Walking through an admission's hours to see which high ones alert."""

from typing import NamedTuple

import numpy as np

from tocsin.alerting.repeats import Repeats, may_repeat
from tocsin.arrays import Flags, Floats, Integers, compiled

# Either of these, counted from the last hour before a pause, ends it.
WORSE_RISK_FACTOR = 2.0
WORSE_NEWS2_POINTS = 3

SECONDS_AN_HOUR = 3600
NEVER = -1e18
_UNKNOWN = -1.0


class Memory(NamedTuple):
    """All that an admission's next hour needs of its past. The live service stores it. Times are Unix seconds."""

    alerted_at: float = NEVER
    alerted_risk: float = _UNKNOWN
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
def walk(hours: Hours, memories: Floats, repeats: Repeats) -> tuple[Flags, Flags, Flags]:
    """Which hours alert, which are in a pause, and which end one. `memories` has a `Memory` a row, and is updated."""
    alert, paused, worse = np.zeros((3, len(hours.closes)), np.bool_)
    for row in range(len(hours.closes)):
        memory, now, high = memories[hours.admission[row]], hours.closes[row], hours.high[row]
        alerted_at, alerted_risk, risk, news2, paused_at, risk_before, news2_before, rearmed = memory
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
            paused[row], worse[row], rearmed, alerted_at = False, True, 1.0, NEVER
        if high and not paused[row] and may_repeat(repeats, (now - alerted_at) / SECONDS_AN_HOUR, risk, alerted_risk):
            alert[row], alerted_at, alerted_risk = True, now, risk
        # One by one, since assigning to a slice takes seconds to compile.
        for field, value in enumerate(
            (alerted_at, alerted_risk, risk, news2, paused_at, risk_before, news2_before, rearmed)
        ):
            memory[field] = value
    return alert, paused, worse
