"""How the results of one laboratory test were spread in training."""

import numpy as np

from tocsin.arrays import Floats
from tocsin.dictionary import LABORATORY, VARIABLES

# Sources mix ionised calcium in with total calcium, and the dictionary rejects it as a matter of course.
TESTS = tuple(name for name in LABORATORY if name != "calcium")

_TAILS = np.array([0.0005, 0.003, 0.015, 0.1])
_WIDENING, _ENOUGH_RESULTS = 1.4, 1000

# A result at each of SURPRISES, from low to high. The two ends lie well beyond the sickest training patients.
type Spread = tuple[float, ...]

# A surprise of 2 means that one result in 100 is as far from the middle.
SURPRISES = np.array([4, *-np.log10(2 * _TAILS), 0, *-np.log10(2 * _TAILS[::-1]), 4])


def learn_spread(name: str, values: Floats) -> Spread | None:
    """The ends take in all that is normal or usual, since a hospital may test, or report, only the ill."""
    if len(values) < _ENOUGH_RESULTS:
        return None
    knots = np.quantile(values, [*_TAILS, 0.5, *1 - _TAILS[::-1]]).tolist()
    low, middle, high = knots[0], knots[len(_TAILS)], knots[-1]
    if low > 0:
        low, high = (middle * (end / middle) ** _WIDENING for end in (low, high))
    else:
        low, high = (middle + (end - middle) * _WIDENING**2 for end in (low, high))
    ends = [low, high, *(VARIABLES[name].normal or ()), *(VARIABLES[name].usual or ())]
    # Rounded, so that no patient's own value is kept.
    return tuple(float(f"{knot:.3g}") for knot in (min(ends), *knots, max(ends)))
