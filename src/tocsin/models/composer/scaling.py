"""From the chart's values to the network's: fill with the training mean, normalise by rank, and standardise."""

from typing import NamedTuple

import numpy as np

from tocsin.arrays import Floats, compiled
from tocsin.models.composer.inputs import BASELINES, INPUTS, SLOPES, VALUES

_KNOTS = 253
_RAREST = 0.002  # Ranks beyond this share are too few to tell apart.
_MOST_DEVIATIONS = 2.5  # A test that is seldom done would otherwise swamp the rest whenever it is.
_SLOPE_SPREAD = 0.4  # A slope from two values is mostly noise, so it starts with less say.


class Scaling(NamedTuple):
    """For each input, a table of chart values and what they become. Between two, it is interpolated."""

    fill: Floats
    knots: Floats
    scaled: Floats

    def apply(self, inputs: Floats) -> Floats:
        """A float32 matrix with the network's inputs in its rows."""
        return _look_up(self, inputs)


def fit_scaling(inputs: Floats) -> Scaling:
    is_there = ~np.isnan(inputs[:INPUTS])
    fill = np.nansum(inputs[:INPUTS], axis=1, dtype=np.float64) / is_there.sum(axis=1).clip(1)
    fill[SLOPES], fill[BASELINES] = 0, fill[VALUES]
    fill = fill.astype(np.float32)
    tables = [_table(inputs[row][is_there[row]], fill[row], inputs.shape[1]) for row in range(INPUTS)]
    knots, scaled = (np.array(part, np.float32) for part in zip(*tables, strict=True))
    scaled[SLOPES] *= _SLOPE_SPREAD
    return Scaling(fill, knots, scaled)


def _table(charted: Floats, fill: np.float32, hours: int) -> tuple[Floats, Floats]:
    from scipy.special import ndtri

    filled = np.sort(np.concatenate([charted, np.full(hours - len(charted), fill)]))
    # Filled hours all tie, so the rank jumps on each side of their value.
    around = [np.nextafter(fill, np.float32(-np.inf)), fill, np.nextafter(fill, np.float32(np.inf))]
    distinct = np.unique(filled)
    knots = np.sort(np.concatenate([distinct[np.linspace(0, len(distinct) - 1, _KNOTS).astype(int)], around]))
    rank = (np.searchsorted(filled, knots, "left") + np.searchsorted(filled, knots, "right")) / (2 * hours)
    normal = ndtri(rank.clip(_RAREST, 1 - _RAREST))
    seen = np.interp(filled, knots, normal)
    if seen[0] == seen[-1]:
        return knots, np.zeros(len(knots))  # What never varied in training can have no say.
    return knots, ((normal - seen.mean()) / seen.std()).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


@compiled
def _look_up(scaling: Scaling, inputs: Floats) -> Floats:
    out = np.empty((len(scaling.fill), inputs.shape[1]), np.float32)
    for row in range(len(out)):
        knots, scaled = scaling.knots[row], scaling.scaled[row]
        last, result = np.float32(np.nan), np.float32(0)
        for hour in range(out.shape[1]):
            value = scaling.fill[row] if np.isnan(inputs[row, hour]) else inputs[row, hour]
            # Most values are held from the hour before.
            if value != last:
                last, above = value, np.searchsorted(knots, value)
                if above == 0 or above == len(knots):
                    result = scaled[min(above, len(knots) - 1)]
                else:
                    share = (value - knots[above - 1]) / (knots[above] - knots[above - 1])
                    result = scaled[above - 1] + share * (scaled[above] - scaled[above - 1])
            out[row, hour] = result
    return out
