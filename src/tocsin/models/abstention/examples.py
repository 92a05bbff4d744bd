"""Examples to learn from: the training stays' own windows, as they are, made sicker, and damaged at random.

Each change takes windows, with a row for each sign, a column for each window and a third axis of slots.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from tocsin.arrays import Flags, Floats
from tocsin.dictionary import VARIABLES
from tocsin.models.abstention.signs import (
    BREATHING,
    DIASTOLIC,
    MEAN,
    PRESSURES,
    PULSE,
    RECENT,
    SIGNS,
    SLOTS,
    SPO2,
    SYSTOLIC,
    TEMPERATURE,
)

_ALIKE = (PULSE, SPO2, SYSTOLIC, MEAN, DIASTOLIC)
_SIGN, _SLOT = np.arange(len(SIGNS))[:, None, None], np.arange(SLOTS)
_LOWEST, _HIGHEST = np.array([VARIABLES[name].possible for name in SIGNS]).T[:, :, None, None]
_DECIMALS = 10.0 ** np.array([VARIABLES[name].decimals for name in SIGNS])[:, None, None]


def _each(windows: Floats, random: Generator, low: float = 0, high: float = 1) -> Floats:
    """A number for each window."""
    return random.uniform(low, high, (windows.shape[1], 1))


def _some_signs(windows: Floats, random: Generator) -> Flags:
    """One sign, the three pressures, or all."""
    one, how_many = _each(windows, random, 0, len(SIGNS)).astype(int), _each(windows, random)
    is_pressure = (_SIGN >= SYSTOLIC) & (_SIGN <= DIASTOLIC)
    return np.where(how_many < 0.7, one == _SIGN, is_pressure | (how_many > 0.85))


def _spread(windows: Floats) -> Floats:
    return np.asarray(np.ma.masked_invalid(windows).reshape(len(SIGNS), -1).std(axis=1).filled(0)[:, None, None])


def _swapped(windows: Floats, random: Generator) -> Floats:
    """Mostly signs whose values are alike, since those are the hard ones to see."""
    is_alike = _each(windows, random) < 0.7
    order = np.argsort(random.random(windows.shape[:2]) + (is_alike.T & ~np.isin(_SIGN[:, 0], _ALIKE)), axis=0)
    one, other = order[:2, :, None]
    # The pulse's neighbours in most exports, and the swaps that do most to the risk.
    for neighbour in (SPO2, SYSTOLIC):
        one, other = np.where(_each(windows, random) < 0.2, np.array([[[PULSE]], [[neighbour]]]), (one, other))
    return np.take_along_axis(windows, np.where(one == _SIGN, other, np.where(other == _SIGN, one, _SIGN)), axis=0)


def _copied(windows: Floats, random: Generator) -> Floats:
    """A column holds another's values, as when columns have slipped."""
    source = (_SIGN + _each(windows, random, 1, len(SIGNS)).astype(int)) % len(SIGNS)
    return np.where(_some_signs(windows, random), np.take_along_axis(windows, source, axis=0), windows)


def _scaled(windows: Floats, random: Generator) -> Floats:
    factor = np.where(_each(windows, random) < 0.7, _each(windows, random, 1.8, 2.2), _each(windows, random, 2.2, 3.6))
    factor = np.where(_each(windows, random) < 0.55, factor, np.where(_each(windows, random) < 0.6, 1, 0.25) / factor)
    is_scaled = np.where(_each(windows, random) < 0.2, _SIGN == PULSE, _some_signs(windows, random))
    return np.where(is_scaled, windows * factor, windows)


def _offset(windows: Floats, random: Generator) -> Floats:
    offset = _spread(windows) * _each(windows, random, 2.5, 6) * np.sign(_each(windows, random, -1, 1))
    return np.where(_some_signs(windows, random), windows + offset, windows)


def _noisy(windows: Floats, random: Generator) -> Floats:
    noise = _spread(windows) * _each(windows, random, 1.3, 2.8) * random.normal(size=windows.shape)
    return np.where(_some_signs(windows, random), (windows + noise).clip(_LOWEST, _HIGHEST), windows)


def _mixed_up(windows: Floats, random: Generator) -> Floats:
    """Each hour's values are another patient's."""
    others = windows[:, random.integers(windows.shape[1], size=windows.shape[1:]), _SLOT]
    is_mixed = _some_signs(windows, random) | (_each(windows, random) < 0.5)
    return np.where(is_mixed & ~np.isnan(windows), others, windows)


def _interleaved(windows: Floats, random: Generator) -> Floats:
    """Two monitors report to one bed."""
    others = windows[:, random.permutation(windows.shape[1])]
    is_theirs = np.where(
        _each(windows, random) < 0.5,
        (_each(windows, random) < 0.5) == _SLOT % 2,
        random.random(windows.shape[1:]) < 0.5,
    )
    return np.where(is_theirs, others, windows)


def _as_a_child(windows: Floats, random: Generator) -> Floats:
    child, youth = windows.copy(), _each(windows, random, 0.5, 1.3)
    child[PULSE] += 50 * youth
    child[BREATHING] += 16 * youth
    child[PRESSURES] *= 1 - 0.27 * youth
    return child


def _sicker(windows: Floats, random: Generator) -> Floats:
    """Shock, fever or chill, a racing or a slow heart, and failing lungs, each in some of the windows."""

    def part(share: float) -> Floats:
        return _each(windows, random, 0.5, 1) * (_each(windows, random) < share)

    sick, shock, is_slow = windows.copy(), part(0.8), _each(windows, random) < 0.2
    sick[PULSE] = np.where(
        is_slow, windows[PULSE] * _each(windows, random, 0.35, 0.55), windows[PULSE] + 55 * np.maximum(shock, part(0.5))
    )
    sick[PRESSURES] *= 1 - 0.42 * shock
    sick[TEMPERATURE] += part(0.65) * np.where(_each(windows, random) < 0.85, 3.3, -2)
    sick[BREATHING] += 18 * shock * (_each(windows, random) < 0.7) * ~is_slow
    sick[SPO2] -= 8 * part(0.3) * ~is_slow
    # Over some hours, at once, or since before the chart began.
    hours_ago = np.where(_SLOT < RECENT, _SLOT, 3 * RECENT)
    progress = ((_each(windows, random, 0, 5 * RECENT) - hours_ago) / _each(windows, random, 0.1, 8)).clip(0, 1)
    return np.asarray(windows + (sick - windows) * progress)


# In the proportions in which they are drawn.
_DAMAGE: tuple[Callable[[Floats, Generator], Floats], ...] = (
    *[_swapped] * 8,
    *[_scaled] * 5,
    *(_copied, _offset, _noisy, _noisy, _mixed_up, _interleaved),
)


def _damaged(windows: Floats, random: Generator) -> Floats:
    parts = np.array_split(windows, len(_DAMAGE), axis=1)
    return np.concatenate([damage(part, random) for damage, part in zip(_DAMAGE, parts, strict=True)], axis=1)


def _as_charted_elsewhere(windows: Floats, random: Generator) -> Floats:
    """Some on a slower round, some with no mean or no diastolic pressure, and some without other signs."""
    every = np.where(_each(windows, random) < 0.25, _each(windows, random, 2, 9).astype(int), 1)
    kept = _each(windows, random)
    absent = np.select([kept < 0.15, kept < 0.3], [MEAN, DIASTOLIC], -1) == _SIGN
    absent = absent & (random.random(windows.shape[1:]) < _each(windows, random, 0.5, 2.5))
    absent |= random.random((*windows.shape[:2], 1)) < 0.04
    # Some hospitals chart a mean that is worked out. At others it is another instrument's, or another minute's.
    charted = windows.copy()
    worked_out = (windows[SYSTOLIC] + 2 * windows[DIASTOLIC]) / 3
    apart = (
        windows[MEAN]
        + _each(windows, random, -9, 6)
        + _each(windows, random, 0, 7) * random.normal(size=worked_out.shape)
    )
    charted[MEAN] = np.select([kept > 0.9, kept > 0.7], [worked_out, apart], windows[MEAN])
    # Between rounds an export has nothing, or else the last round's values again.
    is_carried = _each(windows, random) < 0.35
    since_round = np.where(_SLOT < RECENT, (_SLOT + _each(windows, random, 0, 8).astype(int) * is_carried) % every, 0)
    carried = np.take_along_axis(charted, (_SLOT - since_round).clip(0)[None], axis=2)
    return np.where(absent | ((since_round > 0) & ~is_carried), np.nan, carried)


def make_examples(windows: Floats, random: Generator) -> tuple[Floats, Flags, Flags]:
    """Windows; whether the patient's age is known in each; and whether it is damaged."""

    def some(share: float) -> Floats:
        count = max(int(windows.shape[1] * share), 100)
        return _as_charted_elsewhere(windows[:, random.choice(windows.shape[1], count)], random)

    # Damage that has ended, or that touched one hour, is no reason to doubt the chart.
    sound = some(0.15)
    ended = np.where(_each(sound, random) < 0.6, _each(sound, random, 4, RECENT + 4).clip(max=RECENT) <= _SLOT, False)
    blip = _each(sound, random, 0, RECENT).astype(int) == _SLOT
    recovered = np.where(np.where(ended.any(axis=1, keepdims=True), ended, blip), _damaged(sound, random), sound)

    sound = some(0.05)
    is_slip = (_each(sound, random, 0, RECENT).astype(int) == _SLOT) & _some_signs(sound, random)
    slipped = np.where(is_slip, random.uniform(_LOWEST, _HIGHEST, sound.shape), sound)

    sound = some(1.8)
    has_begun = (_SLOT < RECENT) | (_each(sound, random) < 0.5)
    damaged = np.where(has_begun, _damaged(sound, random), sound)
    # Another rule sees to a sign whose values are mostly rejected, or gone, so few of those are needed.
    count, left = (_is_possible(each[:, :, :RECENT]).sum(axis=2) for each in (sound, damaged))
    has_changed = np.asarray((np.abs(damaged - sound)[:, :, :RECENT] > 0).any(axis=(0, 2)))
    damaged = damaged[:, has_changed & ((3 * left >= count).all(axis=0) | (random.random(len(has_changed)) < 0.2))]

    children = _as_a_child(some(0.1), random)
    kinds = [some(0.5), windows, _sicker(some(0.22), random), recovered, slipped, damaged, children]
    kind = np.repeat(np.arange(len(kinds)), [each.shape[1] for each in kinds])
    examples = np.concatenate(kinds, axis=1)
    # To the same precision in every kind, so that the trees cannot tell them apart by it.
    examples = np.where(_is_possible(examples), np.round(examples * _DECIMALS) / _DECIMALS, np.nan)
    # Beside an adult's age, a child's vital signs are those of a very sick adult.
    has_age = (random.random(len(kind)) < 0.8) & (kind != 6)
    return examples.astype(np.float32), has_age, kind >= 5


def _is_possible(windows: Floats) -> Flags:
    return np.asarray((windows >= _LOWEST) & (windows <= _HIGHEST))
