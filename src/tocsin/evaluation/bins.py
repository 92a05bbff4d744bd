"""Dividing scores into bins."""

import numpy as np

from tocsin.arrays import Floats, Integers

BINS = 10

EQUAL_WIDTH_EDGES = np.arange(1, BINS) / BINS


def equal_count_edges(ascending: Floats) -> Floats:
    return ascending[np.arange(1, BINS) * len(ascending) // BINS] if len(ascending) else ascending


def bin_of(edges: Floats, risk: Floats) -> Integers:
    """A bin includes its lower edge, so equal risks share one, and the last includes 1."""
    return np.searchsorted(edges, risk, "right")


def spaced(ascending: Floats, most: int) -> Floats:
    """The distinct values, or if they are too many, those at evenly spaced ranks from the first to the last."""
    is_new = ascending[1:] != ascending[:-1]
    if np.count_nonzero(is_new) < most:
        return np.append(ascending[:1], ascending[1:][is_new])
    return np.unique(ascending[np.linspace(0, len(ascending) - 1, most).astype(np.int64)])


def quantiles(ascending: Floats, shares: Floats) -> Floats:
    """As NumPy's, which would copy the values and order them again."""
    place = (len(ascending) - 1) * shares
    below, above = ascending[np.floor(place).astype(np.int64)], ascending[np.ceil(place).astype(np.int64)]
    return np.asarray(below + (above - below) * (place % 1))
