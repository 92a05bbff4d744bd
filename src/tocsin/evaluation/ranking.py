"""AUROC and AUPRC (average precision), for many resamples at once."""

import numpy as np

from tocsin.arrays import Flags, Floats, Integers, compiled
from tocsin.evaluation.resampling import Statistic


def ranking(score: Floats, label: Flags, owners: Integers) -> tuple[Statistic, Statistic]:
    """AUROC and AUPRC, from rows that each belong to the patient in `owners`."""
    order = np.argsort(-score)
    score, label, owners = score[order], label[order], owners[order]
    # Both curves bend only at a positive row, so the rows between two such scores count as one step.
    bends = np.unique(-score[label])
    steps = np.unique(
        np.concatenate(
            [np.searchsorted(-score, bends, "left"), np.searchsorted(-score, bends, "right"), [0, len(score)]]
        )
    )
    return (
        lambda weights: _areas(steps, label, owners, weights)[0],
        lambda weights: _areas(steps, label, owners, weights)[1],
    )


@compiled
def _areas(steps: Integers, label: Flags, owners: Integers, weights: Integers) -> tuple[Floats, Floats]:
    draws = weights.shape[1]
    roc, precision, true, false = np.zeros(draws), np.zeros(draws), np.zeros(draws), np.zeros(draws)
    in_step = np.zeros((2, draws), np.int32)
    for step in range(len(steps) - 1):
        in_step[:] = 0
        for row in range(steps[step], steps[step + 1]):
            tally, times_drawn = in_step[int(label[row])], weights[owners[row]]
            for draw in range(draws):
                tally[draw] += times_drawn[draw]
        for draw in range(draws):
            negatives, positives = in_step[0, draw], in_step[1, draw]
            roc[draw] += negatives * (true[draw] + positives / 2)
            true[draw] += positives
            false[draw] += negatives
            precision[draw] += positives * true[draw] / max(true[draw] + false[draw], 1)
    # With one class only, 0 / 0 leaves NaN.
    return roc / (true * false), precision / true * (false / false)
