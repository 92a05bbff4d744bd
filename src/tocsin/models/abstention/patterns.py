"""Twelve hours of vital signs, summed up for the trees that tell a patient from a damaged chart."""

import numpy as np

from tocsin.arrays import Flags, Floats, Integers, compiled
from tocsin.models.abstention.signs import DIASTOLIC, MEAN, PULSE, RECENT, SIGNS, SLOTS, SYSTOLIC

_SUMMARIES = (
    "level",
    "lately",
    "highest",
    "next_lowest",
    "step",
    "least_step",
    "zigzag",
    "roughness",
    "change",
    "count",
)
_RATIOS = ((DIASTOLIC, SYSTOLIC), (MEAN, SYSTOLIC), (DIASTOLIC, MEAN), (PULSE, SYSTOLIC), (PULSE, MEAN))
_PAIRS = ((SYSTOLIC, MEAN), (SYSTOLIC, DIASTOLIC), (MEAN, DIASTOLIC), (PULSE, MEAN), (PULSE, SYSTOLIC))

# Each feature's name, and the signs behind it. Saved trees find them by name.
_ABOUT = {
    **{f"{name}.{summary}": (sign,) for sign, name in enumerate(SIGNS) for summary in _SUMMARIES},
    **{f"{SIGNS[over]}_to_{SIGNS[under]}": (over, under) for over, under in _RATIOS},
    **{f"{SIGNS[one]}_with_{SIGNS[other]}": (one, other) for one, other in _PAIRS},
    "mean_between": (SYSTOLIC, MEAN, DIASTOLIC),
    "mean_between_pulse": (PULSE, MEAN, DIASTOLIC),
    "mean_misfit": (SYSTOLIC, MEAN, DIASTOLIC),
    "mean_misfit_pulse": (PULSE, MEAN),
    "mean_follows_pulse": (PULSE, SYSTOLIC),
    **{f"{SIGNS[sign]}_step_to_map": (sign, MEAN) for sign in (PULSE, SYSTOLIC)},
    "has_age": (),
}
ROW = {name: row for row, name in enumerate(_ABOUT)}
LEVELS = [ROW[f"{name}.level"] for name in SIGNS]
SHARES = np.array([[(sign in about) / max(len(about), 1) for about in _ABOUT.values()] for sign in range(len(SIGNS))])

# A patient who has just fallen ill must get an alert before there can be any doubt of the chart.
_FEWEST_ROUNDS, _SHORTEST_HOURS = 3, 8
_FEWEST_PAIRS = 6
_EACH, _SIGNS = len(_SUMMARIES), len(SIGNS)


def describe(windows: Floats, has_age: Flags) -> tuple[Floats, Flags]:
    """A row for each of ROW and a column for each window; and which windows hold enough to go by."""
    features = np.full((len(ROW), windows.shape[1]), np.nan, np.float32)
    # One sign by itself has nothing to be compared with.
    is_enough = _summarise(windows, features) >= 2
    level = features[LEVELS]
    for one, other in _PAIRS:
        _correlate(windows[one], windows[other], features[ROW[f"{SIGNS[one]}_with_{SIGNS[other]}"]])
    with np.errstate(divide="ignore", invalid="ignore"):
        for over, under in _RATIOS:
            features[ROW[f"{SIGNS[over]}_to_{SIGNS[under]}"]] = level[over] / level[under]
        # The mean lies a third of the way from diastolic to systolic. It should have no such tie to the pulse.
        for name, top in {"mean_between": SYSTOLIC, "mean_between_pulse": PULSE}.items():
            features[ROW[name]] = ((level[MEAN] - level[DIASTOLIC]) / (level[top] - level[DIASTOLIC])).clip(-9, 9)
        for name in (SIGNS[PULSE], SIGNS[SYSTOLIC]):
            features[ROW[f"{name}_step_to_map"]] = features[ROW[f"{name}.step"]] / (features[ROW["map.step"]] + 1)
    features[ROW["mean_follows_pulse"]] = features[ROW["heart_rate_with_map"]] - features[ROW["sbp_with_map"]]
    for name, middle in {"mean_misfit": MEAN, "mean_misfit_pulse": PULSE}.items():
        _misfit(windows[SYSTOLIC], windows[middle], windows[DIASTOLIC], features[ROW[name]])
    features[ROW["has_age"]] = has_age
    return features, is_enough


@compiled
def _summarise(windows: Floats, features: Floats) -> Integers:
    """Returns how many of each window's signs have been charted for long enough."""
    followed, values = np.zeros(windows.shape[1], np.int64), np.empty(RECENT + 1)
    for sign in range(_SIGNS):
        for row in range(windows.shape[1]):
            count = oldest = 0
            for slot in range(RECENT):
                values[count] = windows[sign, row, slot]
                is_charted = not np.isnan(values[count])
                count, oldest = count + is_charted, slot if is_charted else oldest
            if count < 2:
                continue
            followed[row] += count >= _FEWEST_ROUNDS and oldest >= _SHORTEST_HOURS
            total = lowest = highest = values[0]
            steps = strides = spread = before = earlier = largest = second = 0.0
            for each in range(1, count):
                total, lowest, highest = total + values[each], min(lowest, values[each]), max(highest, values[each])
                step = abs(values[each] - values[each - 1])
                steps, largest, second = steps + step, max(largest, step), max(second, min(largest, step))
                strides += abs(values[each] - values[each - 2]) if each > 1 else 0
            # Without the two extremes, so that one odd value moves nothing.
            level = (total - lowest - highest) / (count - 2) if count > 2 else total / count
            next_lowest, passed = highest, False
            for each in range(count):
                spread += abs(values[each] - level)
                next_lowest = min(next_lowest, values[each]) if passed or values[each] > lowest else next_lowest
                passed |= values[each] == lowest
            for slot in range(RECENT, SLOTS):
                if not np.isnan(windows[sign, row, slot]):
                    before, earlier = before + windows[sign, row, slot], earlier + 1
            first = sign * _EACH
            features[first, row] = level
            features[first + 1, row] = (values[0] + values[1]) / 2
            features[first + 2, row] = highest
            features[first + 3, row] = next_lowest
            features[first + 4, row] = steps / (count - 1)
            # One odd value makes two large steps.
            features[first + 5, row] = (steps - largest - second) / (count - 3) if count > 3 else np.nan
            features[first + 6, row] = steps / (count - 1) - strides / (count - 2) if count > 3 else np.nan
            features[first + 7, row] = steps / spread if spread else 0
            features[first + 8, row] = level * earlier / before
            features[first + 9, row] = count
    return followed


@compiled
def _misfit(tops: Floats, middles: Floats, bottoms: Floats, misfits: Floats) -> None:
    """How much the middle strays, from hour to hour, from a third of the way up."""
    for row in range(len(tops)):
        count, total, last = 0, 0.0, np.nan
        for slot in range(RECENT):
            off = middles[row, slot] - (tops[row, slot] + 2 * bottoms[row, slot]) / 3
            if not np.isnan(off - last):
                count, total = count + 1, total + abs(off - last)
            last = last if np.isnan(off) else off
        if count >= 2:
            misfits[row] = total / count


@compiled
def _correlate(ones: Floats, others: Floats, correlations: Floats) -> None:
    for row in range(len(ones)):
        count = x = y = xx = yy = xy = 0.0
        for slot in range(RECENT):
            one, other = np.float64(ones[row, slot]), np.float64(others[row, slot])
            if not np.isnan(one + other):
                count, x, y = count + 1, x + one, y + other
                xx, yy, xy = xx + one * one, yy + other * other, xy + one * other
        variances = (count * xx - x * x) * (count * yy - y * y)
        if count >= _FEWEST_PAIRS and variances > 1:
            correlations[row] = (count * xy - x * y) / np.sqrt(variances)
