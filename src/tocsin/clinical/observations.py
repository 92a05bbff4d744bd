"""What a clinician reading the chart at the end of each hour would take to be current."""

from collections.abc import Callable

import numpy as np

from tocsin.arrays import Floats
from tocsin.cohort.grid import Grid
from tocsin.cohort.hours import LOOKBACK_HOURS
from tocsin.dictionary import VARIABLES

# A well ward patient is seen at least every 12 hours. After twice that, an observation says nothing about now.
BEDSIDE_EXPIRY_HOURS = 24

ROOM_AIR_FIO2 = 0.21

Aged = tuple[Floats, Floats]  # Values, and their ages in hours.


def observe(grid: Grid, name: str) -> Floats:
    """The current value of a variable, or of one of the inputs worked out below. NaN where there is none."""
    return _WORKED_OUT[name](grid) if name in _WORKED_OUT else _charted(grid, name)[0]


def _charted(grid: Grid, name: str) -> Aged:
    variable = VARIABLES[name]
    carried = LOOKBACK_HOURS if variable.kind == "laboratory" else BEDSIDE_EXPIRY_HOURS
    return grid.latest(name, 1 if variable.summed else carried)


def _newest(candidates: list[Aged], worst: np.ufunc) -> Floats:
    """The most recent of several ways to chart one thing; within an hour, the worst."""
    values, ages = np.array(candidates).swapaxes(0, 1)
    return np.asarray(worst.reduce(np.where(ages == np.fmin.reduce(ages), values, np.nan)))


def _consciousness(grid: Grid) -> Floats:
    """As a GCS total."""
    values, ages = np.array([_charted(grid, part) for part in ("gcs_eye", "gcs_verbal", "gcs_motor")]).swapaxes(0, 1)
    total = values.sum(axis=0)
    from_parts = total, np.where(np.isnan(total), np.nan, ages.min(axis=0))
    return _newest([_charted(grid, "gcs"), from_parts, _charted(grid, "acvpu")], np.fmin)


def _oxygen(grid: Grid) -> Floats:
    """1 on supplemental oxygen, 0 on air."""
    signs = []
    for name, on_air in {"on_oxygen": 0, "oxygen_flow": 0, "fio2": ROOM_AIR_FIO2}.items():
        values, ages = _charted(grid, name)
        signs.append((np.where(np.isnan(values), np.nan, values > on_air), ages))
    return _newest(signs, np.fmax)


def _spo2_on_scale(grid: Grid, scale: int) -> Floats:
    """NEWS2's second scale is for hypercapnic respiratory failure, and applies only where it is charted."""
    uses_second = grid.latest("spo2_scale", LOOKBACK_HOURS)[0] == 2
    return np.where(uses_second == (scale == 2), observe(grid, "spo2"), np.nan)


_WORKED_OUT: dict[str, Callable[[Grid], Floats]] = {
    "consciousness": _consciousness,
    "oxygen": _oxygen,
    "spo2_scale_1": lambda grid: _spo2_on_scale(grid, 1),
    "spo2_scale_2": lambda grid: _spo2_on_scale(grid, 2),
    "spo2_scale_2_on_oxygen": lambda grid: np.where(_oxygen(grid) == 1, _spo2_on_scale(grid, 2), np.nan),
}
