"""Whether a chart can be believed, and is like those that a model was trained on."""

from collections.abc import Iterator
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl
from pydantic import BaseModel

from tocsin.arrays import Flags
from tocsin.clinical.observations import BEDSIDE_EXPIRY_HOURS
from tocsin.cohort.grid import Grid
from tocsin.models.abstention.charting import UNOBSERVED, freezes, is_ventilated, silences, unobserved
from tocsin.models.abstention.faults import Fault, in_words
from tocsin.models.abstention.judges import Judges, parse_judges
from tocsin.models.abstention.patterns import describe
from tocsin.models.abstention.readings import odd_readings
from tocsin.models.abstention.samples import odd_samples
from tocsin.models.abstention.signs import DIASTOLIC, MEAN, PRESSURES, SIGNS, Signs, is_florid, read_signs
from tocsin.models.abstention.spreads import TESTS, Spread

FLORID = "vital signs are gravely abnormal, though the model's risk is low; see the patient now, and consider sepsis"
IF_TRUE = "; if the values are true the patient is very ill, so see them now"
TOO_YOUNG = "age: younger than the patients that the model knows; check the date of birth, and use a children's score"

_UNLIKE = "{}: unlike a real patient's; measure by hand, and check for swapped columns, a wrong unit or a faulty sensor"
_UNLIKE_AND_AGELESS = "{}: unlike an adult's; enter the age, measure by hand, and check the columns and their units"


class Check(BaseModel, frozen=True, allow_inf_nan=False):
    """What was learned from a model's training stays."""

    variables: tuple[str, ...]  # Those that the model reads. Damage to others is none of its concern.
    youngest: float
    spreads: dict[str, Spread]
    trees: str | None  # LightGBM's text. None if there were too few stays to grow any.
    damaged_from: float  # The trees' margin.

    @cached_property
    def judges(self) -> Judges | None:
        return parse_judges(self.trees) if self.trees else None

    def faults(self, grid: Grid, signs: Signs, has_age: Flags) -> Iterator[Fault]:
        """The one that best explains the others comes first."""
        is_read = np.array([[name in self.variables] for name in SIGNS])
        read, tests = (tuple(name for name in kind if name in self.variables) for kind in (SIGNS, TESTS))
        rejected, *of_tests = odd_readings(grid, read, tests, self.spreads)
        yield rejected
        in_icu = grid.stays["setting"].eq_missing("icu").to_numpy()[grid.stay_of_row]
        yield from silences(signs, is_read, in_icu)
        yield from freezes(signs, is_read, is_ventilated(grid))
        if self.judges:
            windows = signs.windows if is_read.all() else np.where(is_read[:, :, None], signs.windows, np.nan)
            blamed = self.judges.blame(*describe(windows, has_age), self.damaged_from)
            yield Fault(blamed & has_age, SIGNS, _UNLIKE)
            yield Fault(blamed & ~has_age, SIGNS, _UNLIKE_AND_AGELESS)
        yield from odd_samples(grid, tests, self.spreads, signs.is_monitored)
        yield from of_tests


class Doubts(NamedTuple):
    reason: pl.Series  # Why an hour cannot be called low. Null where it can.
    stops_alerts: Flags  # Where it cannot be called high either.


def doubts(grid: Grid, check: Check | None) -> Doubts:
    """With no check, only a chart with no vital signs is in doubt."""
    if check is None:
        is_blank = unobserved(grid)
        return Doubts(pl.Series([None, UNOBSERVED]).gather(is_blank.astype(np.uint32)), is_blank)
    signs, age = read_signs(grid), grid.stays["age"].to_numpy()[grid.stay_of_row]
    is_blank, is_young = ~np.asarray((signs.age < BEDSIDE_EXPIRY_HOURS).any(axis=0)), age < check.youngest
    faults = [fault for fault in check.faults(grid, signs, ~np.isnan(age)) if fault.found.any()]

    reasons, which = [None, UNOBSERVED, TOO_YOUNG], np.where(is_blank, 1, 2 * is_young)
    is_damaged: Flags = np.zeros(len(grid), np.bool_)
    trusted: Flags = np.ones((len(SIGNS), len(grid)), np.bool_)
    looks_florid = is_florid(signs, trusted)
    for fault in sorted(faults, key=lambda fault: not fault.stops_alerts):
        is_found = np.asarray(fault.found.any(axis=0))
        if fault.stops_alerts:
            is_damaged |= is_found
            for name, found in zip(fault.variables, fault.found, strict=True):
                if name in SIGNS:
                    trusted[SIGNS.index(name)] &= ~found
        rows = np.flatnonzero(is_found & (which == 0))
        # Hours with the same variables at fault share their words.
        bits = np.vstack([fault.found[:, rows], looks_florid[rows]])
        _, firsts, kinds = np.unique((1 << np.arange(len(bits))) @ bits, return_index=True, return_inverse=True)
        which[rows] = len(reasons) + kinds
        for *named, is_ill in bits[:, firsts].T.tolist():
            reasons.append(fault.advice.format(in_words(compress(fault.variables, named))) + IF_TRUE * is_ill)
    which[looks_florid & (which == 0)] = len(reasons)

    # Signs that nothing speaks against, and that are florid by themselves, must be able to raise an alert.
    trusted[PRESSURES] = trusted[PRESSURES].all(axis=0)
    # Where two or more are at fault, the rest are not to be trusted either.
    trusted &= (~np.delete(trusted, [MEAN, DIASTOLIC], axis=0)).sum(axis=0) < 2
    stops_alerts = is_blank | is_young | (is_damaged & ~is_florid(signs, trusted))
    return Doubts(pl.Series([*reasons, FLORID], dtype=pl.String).gather(which), stops_alerts)
