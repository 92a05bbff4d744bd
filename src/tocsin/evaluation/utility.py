"""The utility score of the PhysioNet/CinC Challenge 2019."""

import numpy as np

from tocsin.arrays import Floats

_FALSE_ALARM = -0.05


def alarm_gain(since_onset: Floats) -> Floats:
    """What an alarm earns over silence in each hour. `since_onset` is NaN in a stay without sepsis.

    Normalised utility is the gain of the alarms raised, over the sum of the positive gains.
    """
    return hourly_utility(since_onset, alarm=True) - hourly_utility(since_onset, alarm=False)


def hourly_utility(since_onset: Floats, alarm: bool) -> Floats:
    d = since_onset
    bands = [d > 3, d > -6, d >= -12]
    if alarm:
        return np.select(bands, [0, (3 - d) / 9, (d + 12) / 6], _FALSE_ALARM)
    return np.select(bands, [0, -2 * (d + 6) / 9, 0], 0)
