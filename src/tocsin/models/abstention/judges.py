"""The trees that tell a patient's vital signs from damaged ones."""

from typing import NamedTuple

import numpy as np

from tocsin.arrays import Flags, Floats
from tocsin.models.abstention.patterns import LEVELS, ROW, SHARES
from tocsin.models.forest import Forest, parse_forest

_SCREENING_TREES, _CLEARED_BELOW = 20, -1.3

# A sign is named if it counts for this much of what the worst one does.
_BLAMED_SHARE = 0.25


class Judges(NamedTuple):
    """The first few trees clear most windows, and only the rest are worth all of them."""

    first: Forest
    every: Forest

    def margins(self, features: Floats, is_wanted: Flags) -> Floats:
        rows = np.flatnonzero(is_wanted & (self.first.margins(features) >= _CLEARED_BELOW))
        margins = np.full(len(is_wanted), _CLEARED_BELOW)
        margins[rows] = self.every.margins(features.take(rows, axis=1))
        return margins

    def blame(self, features: Floats, is_enough: Flags, damaged_from: float) -> Flags:
        """The signs at fault, with a column for each window."""
        blamed = np.zeros((len(LEVELS), len(is_enough)), np.bool_)
        rows = np.flatnonzero(self.margins(features, is_enough) >= damaged_from)
        if len(rows):
            chosen = features.take(rows, axis=1)
            weights = np.einsum("sf,fh->sh", SHARES, self.every.contributions(chosen).clip(0))
            weights *= ~np.isnan(chosen[LEVELS])
            blamed[:, rows] = (weights > 0) & (weights >= _BLAMED_SHARE * weights.max(axis=0))
        return blamed


def parse_judges(trees: str) -> Judges:
    return Judges(parse_forest(trees, ROW, _SCREENING_TREES), parse_forest(trees, ROW))
