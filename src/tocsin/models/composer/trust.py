"""Choosing the gate's trust sets from the training hours, by a grid search for the best F2."""

from itertools import product
from typing import NamedTuple

import numpy as np

from tocsin.arrays import Flags, Floats, Integers
from tocsin.evaluation.confusion import Confusion, confusion, threshold_at_sensitivity
from tocsin.models.composer.gate import SIGNIFICANCE, Gate, TrustSet

MAX_MEMBERS = 2000

# With fewer, the least typical 5% of a set is a single stay's hours, and a p-value says nothing.
MIN_SEPTIC_STAYS = 20


class CutOffs(NamedTuple):
    """A member is within these shares of its class's hours, from the most complete and from the best predicted."""

    missingness: float
    cross_entropy: float


# From the loosest, which wins a tie.
_GRID = [CutOffs(*shares) for shares in product((1.0, 0.9, 0.75), (1.0, 0.9, 0.75, 0.5))]


def choose_gate(
    encoded: Floats, margins: Floats, missingness: Floats, septic: Flags, one_in: int, seed: int
) -> tuple[Gate, dict[str, CutOffs]]:
    """The hours hold one in `one_in` of the non-septic ones."""
    # Cross-entropy rises with this, and only its order matters.
    error = np.where(septic, -margins, margins)
    order = np.random.default_rng(seed).permutation(len(septic))
    passing = [
        [_passing(order[septic[order] == kind], missingness, error, cut_offs) for cut_offs in _GRID]
        for kind in (True, False)
    ]
    size = min(MAX_MEMBERS, *(len(rows) for of_kind in passing for rows in of_kind))
    sets = [[TrustSet(encoded[rows[:size]].astype(np.float32)) for rows in of_kind] for of_kind in passing]

    # The gate can only take alarms away, so only the hours that would alarm are put to it.
    alarms = np.flatnonzero(margins >= threshold_at_sensitivity(margins, septic))
    accepted = [[each.p_values(encoded[alarms]) > SIGNIFICANCE for each in of_kind] for of_kind in sets]

    def f2(pair: tuple[int, ...]) -> float:
        raised = confusion(accepted[0][pair[0]] | accepted[1][pair[1]], septic[alarms])
        return float(Confusion(tp=raised.tp, fp=raised.fp * one_in, fn=int(septic.sum()) - raised.tp, tn=0).f2)

    first, second = max(product(range(len(_GRID)), repeat=2), key=f2)
    return Gate(sets[0][first], sets[1][second]), {"septic": _GRID[first], "non_septic": _GRID[second]}


def _passing(rows: Integers, missingness: Floats, error: Floats, cut_offs: CutOffs) -> Integers:
    """The cut-off on error is taken among the hours that pass the other, so that some always pass both."""
    rows = rows[missingness[rows] <= np.quantile(missingness[rows], cut_offs.missingness)]
    return rows[error[rows] <= np.quantile(error[rows], cut_offs.cross_entropy)]
