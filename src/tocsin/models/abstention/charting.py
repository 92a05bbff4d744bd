"""Vital signs that are missing, have stopped, or are frozen."""

from collections.abc import Iterator

import numpy as np

from tocsin.arrays import Flags
from tocsin.clinical.observations import BEDSIDE_EXPIRY_HOURS, ROOM_AIR_FIO2, observe
from tocsin.cohort.grid import Grid
from tocsin.models.abstention.faults import Fault
from tocsin.models.abstention.signs import (
    BREATHING,
    DIASTOLIC,
    MEAN,
    MONITORED_GAP,
    PRESSURES,
    PULSE,
    SIGNS,
    SPO2,
    SYSTOLIC,
    TEMPERATURE,
    Signs,
)

UNOBSERVED = f"no vital signs in the last {BEDSIDE_EXPIRY_HOURS} hours; take a set of observations"

# The slowest ward round is 12-hourly. A chart that was kept more often than every 2 hours is late much sooner.
_ROUND_HOURS, _QUIET_HOURS = 12, 8
_STOPPED_HOURS, _MISSED_ROUNDS, _UNBROKEN_GAP = 12, 4, 1.5
_ENOUGH_SIGNS, _ENOUGH_SIGNS_IN_ICU = 3, 4

# An export may carry a value forward through a shift, so nothing is frozen in less time than this.
_FROZEN_HOURS = 9
_REPEATS_TOGETHER = 3
_REPEATS_ALONE = np.array([[{"heart_rate": 8, "spo2": 9, "resp_rate": 9}.get(name, 6)] for name in SIGNS])
_MONITORED_TEMPERATURES = 4
_ALONE_HOURS = 11
_LOOPING_SIGNS = 2
# What pacemakers and ventilators are set to, and the top of the oximeter's scale.
_STEADY_AT = {PULSE: (60, 70, 80, 90), BREATHING: (15, *range(10, 31, 2)), SPO2: (100,)}
# What pacemakers and cooling are less often set to. Their patients must still get alerts.
_SETTABLE_TO = {PULSE: tuple(range(40, 125, 5)), TEMPERATURE: (33, 34, 35, 36, 37)}


def unobserved(grid: Grid) -> Flags:
    """A patient whom nobody has observed is not a patient at low risk."""
    return np.asarray(np.all([np.isnan(observe(grid, name)) for name in SIGNS], axis=0))


def silences(signs: Signs, is_read: Flags, in_icu: Flags) -> Iterator[Fault]:
    """`is_read` has a row for each sign."""
    age, gap = signs.age, signs.usual_gap
    quiet_for, pace = np.fmin.reduce(age), np.fmin.reduce(gap)
    is_monitored = signs.is_monitored
    # Outside an ICU, one or two sets of observations are not yet a round that could be missed.
    is_late = (quiet_for > _ROUND_HOURS) & (in_icu | ~np.isnan(pace))
    is_quiet = is_late | ((quiet_for >= _QUIET_HOURS) & is_monitored)
    advice = "vital signs have stopped arriving; take a set of observations, and check the feed"
    yield Fault(is_quiet & ~np.isnan(age), SIGNS, advice)

    # On a slow round, one sign that was left out once has not stopped.
    stopped = (age >= _STOPPED_HOURS) & (age >= _MISSED_ROUNDS * pace) & is_read
    # When an arterial line comes out, some charts keep only the mean pressure.
    stopped[SYSTOLIC] &= ~(age[MEAN] < _STOPPED_HOURS) | (age[DIASTOLIC] <= 1)
    stopped[DIASTOLIC] &= stopped[SYSTOLIC]
    # These are often left out for a shift, unless a monitor has been giving them.
    for sign in (TEMPERATURE, BREATHING):
        stopped[sign] &= (gap[sign] <= _UNBROKEN_GAP) | ((age[sign] >= BEDSIDE_EXPIRY_HOURS) & is_monitored)
    stopped[MEAN] &= gap[MEAN] <= MONITORED_GAP
    advice = "{} no longer arriving; take a set of observations, and check the sensor and the feed"
    yield Fault(stopped & np.delete(stopped, TEMPERATURE, axis=0).any(axis=0), SIGNS, advice)
    # Many sound charts go a day without a temperature, and their patients must not go without alerts.
    yield Fault(stopped, SIGNS, advice, stops_alerts=False)

    missing = ~(age < BEDSIDE_EXPIRY_HOURS)
    missing[SYSTOLIC] = missing[PRESSURES].all(axis=0)
    wanted = is_read.copy()
    wanted[[MEAN, DIASTOLIC]] = False
    missing &= wanted
    too_few = (wanted & ~missing).sum(axis=0) < np.where(in_icu, _ENOUGH_SIGNS_IN_ICU, _ENOUGH_SIGNS).clip(
        max=wanted.sum()
    )
    is_overdue = np.fmax.reduce(signs.first_age) >= _ROUND_HOURS - 1
    is_thin = is_overdue & (too_few | missing[PULSE] | missing[SYSTOLIC])
    yield Fault(missing & is_thin, SIGNS, "too little to judge by: no {}; take a full set of observations")
    is_rare = in_icu & (np.fmin.reduce(signs.last_gap) > _ROUND_HOURS)
    advice = "vital signs come too seldom to judge by; take another set of observations, and check the feed"
    yield Fault(is_rare & ~np.isnan(age), SIGNS, advice, stops_alerts=False)


def is_ventilated(grid: Grid) -> Flags:
    """As far as a chart of measurements can show it."""
    (fio2, _), (etco2, _) = (grid.latest(name, BEDSIDE_EXPIRY_HOURS) for name in ("fio2", "etco2"))
    return np.asarray((fio2 > ROOM_AIR_FIO2) | ~np.isnan(etco2))


def freezes(signs: Signs, is_read: Flags, ventilated: Flags) -> Iterator[Fault]:
    still = (signs.unchanged_for >= _FROZEN_HOURS) & (signs.repeats >= _REPEATS_TOGETHER) & is_read
    # Pulse and pressure never both stand still in a living patient, as the coarser signs can.
    together = still[PULSE] & still[PRESSURES].any(axis=0)
    is_enough = signs.repeats >= _REPEATS_ALONE
    is_enough[TEMPERATURE] |= signs.is_monitored & (signs.repeats[TEMPERATURE] >= _MONITORED_TEMPERATURES)
    alone = still & is_enough & (signs.unchanged_for >= _ALONE_HOURS)
    # On a ward the same breathing rate or saturation at every round is a habit.
    alone[[BREATHING, SPO2]] &= signs.usual_gap[[BREATHING, SPO2]] <= MONITORED_GAP
    for sign, values in _STEADY_AT.items():
        alone[sign] &= ~(np.isin(signs.latest[sign], values) & (ventilated if sign == BREATHING else True))
    advice = "{} unchanged for hours; measure by hand, and check that the monitor's feed is not frozen"
    may_be_set = np.array([np.isin(latest, _SETTABLE_TO.get(sign, ())) for sign, latest in enumerate(signs.latest)])
    may_be_set[BREATHING] = ventilated
    yield Fault((still & together) | (alone & ~may_be_set), SIGNS, advice)
    yield Fault(alone, SIGNS, advice, stops_alerts=False)

    looping = (signs.looped_for >= _FROZEN_HOURS) & is_read
    advice = "{} repeating the same few values; measure by hand, and check that the monitor's feed is not frozen"
    yield Fault(looping & (looping.sum(axis=0) >= _LOOPING_SIGNS), SIGNS, advice)
