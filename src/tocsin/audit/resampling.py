"""Sums over rows in 2,000 resamples of patients, all from one pass.

Every figure of the audit is a function of such sums. A million patients' weights would fill 2 GB, so they are drawn
a block at a time: first how many of a resample's draws fall in each block, then on whom within it. That is exactly
a draw of all the patients with replacement.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tocsin.arrays import Floats, Integers, compiled

RESAMPLES = 2000

_BLOCK = 256  # One random byte picks a patient, and the block's weights stay in the processor's cache.


class Tally(NamedTuple):
    """Each row adds its amount to one cell. Rows are in order of `patient`."""

    patient: Integers
    cell: Integers
    amount: Floats
    cells: int


def resampled_sums[Key](tallies: Mapping[Key, Tally], patients: int, seed: int) -> dict[Key, Floats]:
    """For each tally, a row for each cell. Column 0 is the data as it is, and the others are the resamples."""
    firsts = np.arange(0, patients + _BLOCK, _BLOCK)
    starts = {key: np.searchsorted(tally.patient, firsts).tolist() for key, tally in tallies.items()}
    drawn: dict[Key, Floats] = {key: np.zeros((tally.cells, 1 + RESAMPLES)) for key, tally in tallies.items()}
    for block, weights in enumerate(_weights(patients, seed)):
        for key, (patient, cell, amount, _) in tallies.items():
            _add(drawn[key], weights, patient, cell, amount, starts[key][block], starts[key][block + 1])
    for key, tally in tallies.items():
        drawn[key][:, 0] = np.bincount(tally.cell, tally.amount, tally.cells)
    return drawn


def _weights(patients: int, seed: int) -> Iterator[Integers]:
    """For each block, how often each of its patients is drawn in each resample."""
    random = np.random.default_rng(seed)
    sizes = np.diff([*range(0, patients, _BLOCK), patients])
    for size, draws in zip(sizes, random.multinomial(patients, sizes / patients, RESAMPLES).T, strict=True):
        if size == _BLOCK:
            picks = random.bit_generator.random_raw(draws.sum() // 8 + 1).view(np.uint8)
        else:
            picks = random.integers(size, size=draws.sum(), dtype=np.uint8)
        yield _count(picks, np.ascontiguousarray(draws))


@compiled
def _count(picks: Integers, draws: Integers) -> Integers:
    weights, start = np.zeros((_BLOCK, 1 + len(draws)), np.uint8), 0
    for resample in range(len(draws)):
        for pick in picks[start : start + draws[resample]]:
            weights[pick, 1 + resample] += 1
        start += draws[resample]
    return weights


@compiled
def _add(
    sums: Floats, weights: Integers, patient: Integers, cell: Integers, amount: Floats, start: int, end: int
) -> None:
    # Chain each cell's rows, so that a cell's sums are fetched once for the block, and a patient's weights once a cell.
    last, previous = np.full(len(sums), -1), np.empty(end - start, np.int64)
    for row in range(start, end):
        if amount[row] != 0:
            previous[row - start], last[cell[row]] = last[cell[row]], row
    in_block = np.zeros(sums.shape[1], np.float32)
    for at in np.flatnonzero(last >= 0):
        row = last[at]
        while row >= 0:
            owner, owned = patient[row], 0.0
            while row >= 0 and patient[row] == owner:
                owned += amount[row]
                row = previous[row - start]
            times_drawn, each = weights[owner % _BLOCK], np.float32(owned)
            for resample in range(len(in_block)):
                in_block[resample] += each * np.float32(times_drawn[resample])
        total = sums[at]
        for resample in range(len(in_block)):
            total[resample] += in_block[resample]
            in_block[resample] = 0
