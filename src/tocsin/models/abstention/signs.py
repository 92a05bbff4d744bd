"""What the chart shows of each vital sign at the end of each hour."""

from typing import NamedTuple

import numpy as np

from tocsin.arrays import Flags, Floats, compiled
from tocsin.clinical.observations import BEDSIDE_EXPIRY_HOURS
from tocsin.cohort.grid import Grid, Rows, Series, look_back
from tocsin.cohort.hours import LOOKBACK_HOURS

SIGNS = ("heart_rate", "spo2", "temperature", "sbp", "map", "dbp", "resp_rate")
PULSE, SPO2, TEMPERATURE, SYSTOLIC, MEAN, DIASTOLIC, BREATHING = range(len(SIGNS))
PRESSURES = slice(SYSTOLIC, DIASTOLIC + 1)

# A window has a slot for each of the last hours, newest first, and then some for the oldest readings before those.
RECENT, SLOTS = 12, 15
MONITORED_GAP = 2

# A loop is up to so many readings long, and shows once so many more have each echoed the one a loop before.
_LONGEST_LOOP, _ECHOES = 6, 6

# For each sign: where it stops being normal, below and above, and how much further counts as one point.
STEPS = {
    "heart_rate": (50, 10, 90, 20),
    "spo2": (94, 5, np.inf, 1),
    "temperature": (36, 1, 37.5, 0.8),
    "sbp": (105, 15, np.inf, 1),
    "map": (70, 10, np.inf, 1),
    "dbp": (0, 1, np.inf, 1),
    "resp_rate": (11, 3, 20, 8),
}
_LOW, _STEP_DOWN, _HIGH, _STEP_UP = np.array([STEPS[name] for name in SIGNS], np.float32).T[:, :, None]
MOST_POINTS = 1.5
FLORID_POINTS = 2.5  # As for 105 a minute, 38.3 °C and a systolic of 93.


class Signs(NamedTuple):
    """Each has a row for each of SIGNS and a column for each hour. NaN where the sign was not charted in 72 hours."""

    windows: Floats  # With a third axis, of SLOTS.
    latest: Floats  # The median of the last hour with any.
    age: Floats  # Of the latest reading, in hours.
    first_age: Floats
    usual_gap: Floats  # Between the last few readings in this stay. NaN if there are too few to tell.
    last_gap: Floats  # Between the last two.
    repeats: Floats  # How many readings in a row have had the latest value,
    unchanged_for: Floats  # and over how many hours.
    looped_for: Floats  # Over how many hours a few different readings have come round and round.

    @property
    def is_monitored(self) -> Flags:
        """For each hour, whether any sign comes as often as a monitor would give it."""
        return np.asarray(np.fmin.reduce(self.usual_gap) <= MONITORED_GAP)


def read_signs(grid: Grid) -> Signs:
    windows = np.full((len(SIGNS), len(grid), SLOTS), np.nan, np.float32)
    facts = np.full((len(SIGNS), len(Signs._fields) - 1, len(grid)), np.nan, np.float32)
    for sign, name in enumerate(SIGNS):
        _read(grid.series(name), grid.rows, windows[sign], facts[sign])
    return Signs(windows, *facts.swapaxes(0, 1))


def is_florid(signs: Signs, trusted: Flags) -> Flags:
    """Whether the trusted signs alone show a patient who is gravely ill. No one sign is enough."""
    value = np.where(trusted & (signs.age < BEDSIDE_EXPIRY_HOURS), signs.latest, np.nan)
    points = np.fmax(np.fmax((_LOW - value) / _STEP_DOWN, (value - _HIGH) / _STEP_UP), 0).clip(max=MOST_POINTS)
    # Low pressure counts once.
    return np.asarray(points.sum(axis=0) - np.minimum(points[SYSTOLIC], points[MEAN]) >= FLORID_POINTS)


@compiled
def _read(series: Series, rows: Rows, windows: Floats, facts: Floats) -> None:
    found, hours, values = np.empty(LOOKBACK_HOURS, np.uint32), series.hour, series.median
    for stay in range(len(rows.starts) - 1):
        end = series.starts[stay]
        for row in range(rows.starts[stay], rows.starts[stay + 1]):
            now = rows.hour[row]
            count, end = look_back(series, stay, end, now, LOOKBACK_HOURS, found, len(found))
            if not count:
                continue
            recent = 0
            while recent < count and now - hours[found[recent]] < RECENT:
                windows[row, now - hours[found[recent]]] = values[found[recent]]
                recent += 1
            for older in range(min(SLOTS - RECENT, count - recent)):
                windows[row, RECENT + older] = values[found[count - 1 - older]]

            newest, repeats, gaps = found[0], 1, 0
            while repeats < count and values[found[repeats]] == values[newest]:
                repeats += 1
            # The pace of the unit before says nothing of this one's.
            while gaps < min(count - 1, 6) and hours[found[gaps + 1]] >= 1:
                gaps += 1
            facts[0, row] = values[newest]
            facts[1, row] = now - hours[newest]
            facts[2, row] = now - hours[found[count - 1]]
            facts[3, row] = (hours[newest] - hours[found[gaps]]) / gaps if gaps >= 2 else np.nan
            facts[4, row] = hours[newest] - hours[found[1]] if count > 1 else np.nan
            facts[5, row] = repeats
            facts[6, row] = hours[newest] - hours[found[repeats - 1]]
            facts[7, row] = 0
            for period in range(2, _LONGEST_LOOP + 1):
                last = period
                while last < count and values[found[last]] == values[found[last - period]]:
                    last += 1
                if last - period >= max(period, _ECHOES) and repeats < period:
                    facts[7, row] = hours[newest] - hours[found[last - 1]]
