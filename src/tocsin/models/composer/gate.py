"""The conformal gate: is an hour's encoding like those of a trust set? Equations 2 to 5 of the paper."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tocsin.arrays import Flags, Floats, compiled

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class TrustSet:
    members: Floats  # Encodings, a row for each.

    def p_values(self, encoded: Floats) -> Floats:
        """For each row, the share of members that are at least as nonconforming, in a bag of the set and that row."""
        return _p_values(*self._by_conformity, unit_vectors(encoded))

    @cached_property
    def _by_conformity(self) -> tuple[Floats, Floats, Floats]:
        """The members as unit vectors, each one's summed cosine to the others, and their sum."""
        units = unit_vectors(self.members)
        total = units.sum(axis=0)
        conformity = (units * (total - units)).sum(axis=1)
        order = np.argsort(conformity, kind="stable")
        return units[order], conformity[order], total


@dataclass(frozen=True)
class Gate:
    septic: TrustSet
    non_septic: TrustSet

    def accepts(self, encoded: Floats) -> Flags:
        return (self.septic.p_values(encoded) > SIGNIFICANCE) | (self.non_septic.p_values(encoded) > SIGNIFICANCE)


def unit_vectors(rows: Floats) -> Floats:
    """A row of zeros stays one: it has no direction, and resembles nothing."""
    rows = np.ascontiguousarray(rows, np.float64)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return np.asarray(rows / np.where(lengths > 0, lengths, 1))


@compiled
def _p_values(members: Floats, conformity: Floats, total: Floats, newcomers: Floats) -> Floats:
    shares = np.empty(len(newcomers))
    for row, newcomer in enumerate(newcomers):
        own = _dot(newcomer, total)
        # Joining the bag moves each member's sum by a cosine, so only those within 1 need theirs worked out.
        count = member = np.searchsorted(conformity, own - 1)
        while member < len(members) and conformity[member] <= own + 1:
            count += conformity[member] + _dot(members[member], newcomer) <= own
            member += 1
        shares[row] = count / len(members)
    return shares


@compiled
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for at in range(len(one)):
        total += one[at] * other[at]
    return total
