"""Blood samples whose results are wrong only when seen together: two the wrong way round, or all sent again."""

from collections.abc import Iterator, Mapping

import numpy as np

from tocsin.arrays import Flags, Floats, Integers, compiled
from tocsin.cohort.grid import POSITION, Grid, Rows, Series, look_back
from tocsin.cohort.hours import LOOKBACK_HOURS
from tocsin.dictionary import VARIABLES
from tocsin.models.abstention.faults import Fault
from tocsin.models.abstention.spreads import SURPRISES, Spread

# The first of each pair is the larger. That it is so many times smaller is impossible, or else happens in leukaemia.
_ORDERED = (("bun", "creatinine", 2, True), ("hematocrit", "hemoglobin", 2, True), ("platelets", "wbc", 5, False))

# In powers of ten: each of two results is odd as it is, plausible in the other's place, and both far likelier so.
_ODD, _PLAUSIBLE, _LIKELIER = 1.4, 2.0, 3.3
_MOST_SURPRISE = SURPRISES.max()
_HALVES = (slice(len(SURPRISES) // 2, None, -1), slice(len(SURPRISES) // 2, None))

# A value that an export carries forward comes again within hours. A new sample does not.
_REDRAWN_HOURS, _REPEATED_TESTS = 6, 6
_KINDS = len(VARIABLES)


def odd_samples(
    grid: Grid, tests: tuple[str, ...], spreads: Mapping[str, Spread], is_monitored: Flags
) -> Iterator[Fault]:
    known = tuple(name for name in tests if name in spreads)
    knots = np.array([spreads[name] for name in known], np.float64).reshape(-1, len(SURPRISES))
    common = np.array([[np.interp(_ODD, SURPRISES[half], each[half]) for half in _HALVES] for each in knots])
    gain = _weigh_swaps(grid.cells, grid.rows, _positions(known), knots, common.reshape(-1, 2))
    is_likely = dict(zip(known, gain >= _LIKELIER, strict=True))
    advice = "{} look swapped; check the laboratory's report and the columns"
    for larger, smaller, times, is_impossible in _ORDERED:
        if larger in tests and smaller in tests:
            (one, age), (other, other_age) = (grid.latest(name, LOOKBACK_HOURS) for name in (larger, smaller))
            is_inverted = (times * one < other) & (age == other_age)
            is_inverted |= is_likely.get(larger, False) & is_likely.get(smaller, False)
            yield Fault(np.array([is_inverted] * 2), (larger, smaller), advice, stops_alerts=is_impossible)
    # Failing kidneys beside falling platelets look like this too, and must still raise an alert.
    yield Fault(gain >= _LIKELIER, known, advice, stops_alerts=False)
    # Where rounds are slow, an export may carry the last results onto the row of each.
    repeated = _find_repeats(grid.cells, grid.rows, _positions(tests)) & is_monitored
    yield Fault(repeated, tests, "{} exactly as in the last sample; check that the laboratory's feed is not frozen")


def _positions(names: tuple[str, ...]) -> Integers:
    return np.array([POSITION[name] for name in names], np.int64)


@compiled
def _surprise(value: float, knots: Floats) -> float:
    if not knots[0] < value < knots[-1]:
        return float(_MOST_SURPRISE)
    above = 1
    while knots[above] < value:
        above += 1
    along = (value - knots[above - 1]) / (knots[above] - knots[above - 1])
    return float(SURPRISES[above - 1] + along * (SURPRISES[above] - SURPRISES[above - 1]))


@compiled
def _weigh_swaps(cells: Series, rows: Rows, positions: Integers, knots: Floats, common: Floats) -> Floats:
    """For each test and hour, the most surprise that is lost by exchanging its result with another of the sample."""
    stays, tests = len(rows.starts) - 1, len(positions)
    gains = np.zeros((tests, len(rows.hour)), np.float32)
    suspects, ends, found = np.empty(tests, np.int64), np.empty((tests, 2), np.int64), np.empty(1, np.uint32)
    odd, values, hours = np.empty(tests, np.int64), np.empty(tests), np.empty(tests, np.int64)
    for stay in range(stays):
        # Most stays have fewer than two tests that were ever odd.
        suspected = 0
        for test in range(tests):
            accepted = positions[test] * stays + stay
            rejected = accepted + _KINDS * stays
            is_suspect = cells.starts[rejected] < cells.starts[rejected + 1]
            for cell in range(cells.starts[accepted], cells.starts[accepted + 1]):
                is_suspect |= not common[test, 0] <= cells.median[cell] <= common[test, 1]
            suspects[suspected], ends[test, 0], ends[test, 1] = test, cells.starts[accepted], cells.starts[rejected]
            suspected += is_suspect
        for row in range(rows.starts[stay], rows.starts[stay + 1] if suspected >= 2 else 0):
            count = 0
            for test in suspects[:suspected]:
                # The newest reading, which is infinite if it was rejected.
                newest = -1
                for kind in range(2):
                    series = (positions[test] + kind * _KINDS) * stays + stay
                    seen, ends[test, kind] = look_back(
                        cells, series, ends[test, kind], rows.hour[row], LOOKBACK_HOURS, found, len(found)
                    )
                    if seen and (newest < 0 or cells.hour[found[0]] > cells.hour[newest]):
                        newest = found[0]
                if newest >= 0 and not common[test, 0] <= cells.median[newest] <= common[test, 1]:
                    odd[count], values[count], hours[count] = test, cells.median[newest], cells.hour[newest]
                    count += 1
            for one in range(count):
                for other in range(one):
                    if hours[one] == hours[other]:
                        gain = _gain(values[one], values[other], knots[odd[one]], knots[odd[other]])
                        for test in (odd[one], odd[other]):
                            gains[test, row] = max(gains[test, row], gain)
    return gains


@compiled
def _gain(one: float, other: float, its_knots: Floats, others_knots: Floats) -> float:
    """A rejected value is gone, and may have been anything. Two of those are another rule's concern."""
    if np.isinf(one) and np.isinf(other):
        return 0.0
    moved = 0.0 if np.isinf(one) else _surprise(one, others_knots)
    other_moved = 0.0 if np.isinf(other) else _surprise(other, its_knots)
    as_they_are = _surprise(one, its_knots) + _surprise(other, others_knots)
    return as_they_are - moved - other_moved if max(moved, other_moved) <= _PLAUSIBLE else 0.0


@compiled
def _find_repeats(cells: Series, rows: Rows, positions: Integers) -> Flags:
    stays, tests = len(rows.starts) - 1, len(positions)
    repeated = np.zeros((tests, len(rows.hour)), np.bool_)
    ends, found = np.empty(tests, np.int64), np.empty(2, np.uint32)
    hours, is_same, has_changed = np.empty(tests, np.int64), np.empty(tests, np.bool_), np.empty(tests, np.bool_)
    for stay in range(stays):
        # Most stays have too few tests that ever gave one value twice.
        suspected = 0
        for test in range(tests):
            ends[test], last = (
                cells.starts[positions[test] * stays + stay],
                cells.starts[positions[test] * stays + stay + 1],
            )
            is_suspect = False
            for cell in range(ends[test], last):
                for earlier in range(cell - 1, ends[test] - 1, -1):
                    if is_suspect or cells.hour[cell] - cells.hour[earlier] >= LOOKBACK_HOURS:
                        break
                    is_redrawn = cells.hour[cell] - cells.hour[earlier] >= _REDRAWN_HOURS
                    is_suspect = is_redrawn and cells.median[cell] == cells.median[earlier]
            suspected += is_suspect
        for row in range(rows.starts[stay], rows.starts[stay + 1] if suspected >= _REPEATED_TESTS else 0):
            for test in range(tests):
                count, ends[test] = look_back(
                    cells, positions[test] * stays + stay, ends[test], rows.hour[row], LOOKBACK_HOURS, found, len(found)
                )
                is_same[test] = has_changed[test] = False
                if count == 2:
                    hours[test] = cells.hour[found[0]]
                    has_changed[test] = cells.median[found[0]] != cells.median[found[1]]
                    is_same[test] = not has_changed[test] and hours[test] - cells.hour[found[1]] >= _REDRAWN_HOURS
            for test in range(tests):
                same = changed = 0
                for other in range(tests if is_same[test] else 0):
                    if hours[other] == hours[test]:
                        same, changed = same + is_same[other], changed + has_changed[other]
                repeated[test, row] = same >= _REPEATED_TESTS and not changed
    return repeated
