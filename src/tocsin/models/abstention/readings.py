"""Readings that the dictionary rejected, and laboratory results that no training patient came near."""

from collections.abc import Iterator, Mapping

import numpy as np

from tocsin.arrays import Flags, Floats, Integers, compiled
from tocsin.cohort.grid import POSITION, Grid, Rows, Series, look_back
from tocsin.cohort.hours import LOOKBACK_HOURS
from tocsin.dictionary import VARIABLES
from tocsin.models.abstention.faults import Fault
from tocsin.models.abstention.spreads import Spread

_READINGS = 6  # How many of a variable's last readings are looked at.
_LATELY_HOURS, _FRESH_HOURS = 6, 24
_KINDS = len(VARIABLES)


def odd_readings(
    grid: Grid, signs: tuple[str, ...], tests: tuple[str, ...], spreads: Mapping[str, Spread]
) -> Iterator[Fault]:
    names = signs + tests
    ends = [spreads.get(name, (-np.inf, np.inf)) for name in names]
    limits = np.array([(each[0], each[-1]) for each in ends], np.float64).reshape(-1, 2)
    positions = np.array([POSITION[name] for name in names], np.int64)
    odd, is_rejected, is_lone = _count_odd(grid.cells, grid.rows, positions, limits)

    advice = "impossible values of {} keep arriving; measure by hand, and check the unit and the column"
    yield Fault(odd[: len(signs)] >= 3, signs, advice)
    # One odd result is a slip or a very sick patient. Two, of one test or of two, are a pattern.
    of_tests = odd[len(signs) :]
    found = (of_tests > 0) & (of_tests.sum(axis=0, dtype=np.int8) >= 2)
    advice = "impossible results for {}; check the laboratory's report, the unit and the column"
    yield Fault(found & is_rejected[len(signs) :].any(axis=0), tests, advice)
    # Neutropenia or ketoacidosis can be beyond anything in training, and must still raise an alert.
    advice = "{} beyond what the model knows; check the laboratory's report and the unit, and see the patient"
    yield Fault(found, tests, advice, stops_alerts=False)
    advice = "the latest result for {} could not be read; check the laboratory's report and the unit"
    yield Fault(is_lone[len(signs) :], tests, advice, stops_alerts=False)


@compiled
def _count_odd(cells: Series, rows: Rows, positions: Integers, limits: Floats) -> tuple[Integers, Flags, Flags]:
    """For each variable and hour: how many of the last readings were odd, in a row or lately; whether one of those
    was rejected; and whether a rejection has left it with no fresh value."""
    stays = len(rows.starts) - 1
    odd = np.zeros((len(positions), len(rows.hour)), np.int8)
    is_rejected, is_lone = np.zeros(odd.shape, np.bool_), np.zeros(odd.shape, np.bool_)
    kept, lost = np.empty(_READINGS, np.uint32), np.empty(_READINGS, np.uint32)
    for variable in range(len(positions)):
        low, high = limits[variable, 0], limits[variable, 1]
        for stay in range(stays):
            accepted = positions[variable] * stays + stay
            rejected = accepted + _KINDS * stays
            end, rejected_end = cells.starts[accepted], cells.starts[rejected]
            has_any = rejected_end < cells.starts[rejected + 1]
            for cell in range(end, cells.starts[accepted + 1]):
                has_any |= not low <= cells.median[cell] <= high
            if not has_any:
                continue
            for row in range(rows.starts[stay], rows.starts[stay + 1]):
                now = rows.hour[row]
                values, end = look_back(cells, accepted, end, now, LOOKBACK_HOURS, kept, len(kept))
                rejections, rejected_end = look_back(
                    cells, rejected, rejected_end, now, LOOKBACK_HOURS, lost, len(lost)
                )
                count = 0
                while count < values and not low <= cells.median[kept[count]] <= high:
                    count += 1
                sound_at = cells.hour[kept[count]] if count < values else now - LOOKBACK_HOURS
                since = lately = 0
                for cell in lost[:rejections]:
                    since += cells.hour[cell] > sound_at
                    # A monitor that reports every few minutes gives the odd zero among good values.
                    is_spoilt = now - cells.hour[cell] < _LATELY_HOURS
                    for other in kept[:values]:
                        is_spoilt &= cells.hour[other] != cells.hour[cell]
                    lately += is_spoilt
                odd[variable, row] = max(count + since, lately)
                is_rejected[variable, row] = since + lately > 0
                is_lone[variable, row] = since > 0 and now - sound_at >= _FRESH_HOURS
    return odd, is_rejected, is_lone
