"""Two things that the trees may not overrule: a patient in shock is high, and one with normal findings is low.

Trees learn a hospital's habits along with its medicine. In ICU data normal blood tests, or none, are reassuring, and
a repeated lactate is alarming whatever it shows. Elsewhere that would miss a crashing patient and hound a well one.
"""

from dataclasses import dataclass

import numpy as np

from tocsin.arrays import Floats
from tocsin.dictionary import VARIABLES
from tocsin.models.abstention.signs import FLORID_POINTS, MOST_POINTS, STEPS
from tocsin.models.boosted.features import ROW, SUMMARIES, VITALS

_VITAL_STEPS: dict[str, tuple[tuple[float, ...], ...]] = {
    name: (steps[:2], steps[2:]) for name, steps in STEPS.items() if name != "dbp"
}
_MOST_FOR_ANOTHER = 1.0

# In log odds for each point. A bound is gentle where it binds, and falls away quickly where it should not.
_GENTLE, _STEEP = 0.25, 4.0


def derangement(features: Floats) -> dict[str, Floats]:
    """Each variable's points in each hour. A missing value has none."""
    steps, most = dict(_VITAL_STEPS), dict.fromkeys(_VITAL_STEPS, MOST_POINTS)
    for name in SUMMARIES:
        if name not in VITALS and (normal := VARIABLES[name].normal):
            step = 0.1 if name == "fio2" else (normal[1] - normal[0]) / 2
            steps[name], most[name] = ((normal[0], step), (normal[1], step)), _MOST_FOR_ANOTHER
    points = {}
    for name, ((low, step_down), (high, step_up)) in steps.items():
        value = features[ROW[f"{name}.value"]]
        points[name] = np.minimum(np.fmax(np.fmax((low - value) / step_down, (value - high) / step_up), 0), most[name])
    # Low pressure counts once.
    is_systolic = points["sbp"] >= points["map"]
    return points | {"sbp": points["sbp"] * is_systolic, "map": points["map"] * ~is_systolic}


@dataclass(frozen=True)
class Bounds:
    high_from: float = FLORID_POINTS  # From vital signs.
    low_under: float = 1.0  # Points from everything.

    def around_threshold(self, features: Floats) -> tuple[Floats, Floats]:
        """The lowest and highest margin that each hour may have, counted from the threshold's."""
        points = derangement(features)
        over = np.sum([points[name] for name in _VITAL_STEPS], axis=0, dtype=np.float64) - self.high_from
        under = np.sum(list(points.values()), axis=0, dtype=np.float64) - self.low_under
        return np.minimum(_GENTLE * over, _STEEP * over), np.maximum(_GENTLE * under, _STEEP * under)
