"""AUROC, AUPRC (average precision) and two points on the ROC curve, for many resamples at once."""

import numpy as np

from tocsin.arrays import Flags, Floats, Integers, compiled
from tocsin.evaluation.confusion import FIXED_RATE
from tocsin.evaluation.resampling import Statistic, drawn_totals, several

_FIGURES = ("auroc", "auprc", "specificity_at_80_sensitivity", "sensitivity_at_80_specificity")


def ranking(score: Floats, label: Flags, owners: Integers) -> tuple[Statistic, Statistic]:
    """AUROC and AUPRC, from rows that each belong to the patient in `owners`."""
    found = curve_figures(score, label, owners)
    return found["auroc"], found["auprc"]


def auroc(score: Floats, label: Flags) -> float:
    """NaN with one class only."""
    area, _ = ranking(np.asarray(score, np.float64), label, np.zeros(len(label), np.int64))
    return float(area(np.ones((1, 1), np.uint8))[0])


def curve_figures(score: Floats, label: Flags, owners: Integers) -> dict[str, Statistic]:
    """The areas, and the two points with their thresholds found afresh in each resample."""
    order = np.argsort(-score)
    score, label, owners = score[order], label[order], owners[order]
    # Both curves bend only at a positive row, so the rows between two such scores count as one step.
    bends = np.unique(-score[label])
    steps = np.unique(
        np.concatenate(
            [np.searchsorted(-score, bends, "left"), np.searchsorted(-score, bends, "right"), [0, len(score)]]
        )
    )
    by_class = np.stack([np.bincount(owners, rows) for rows in (label, ~label)])

    def figures(weights: Integers) -> Floats:
        positives, negatives = drawn_totals(by_class, weights)
        found = _figures(steps, label, owners, weights, positives, negatives)
        return np.where((positives > 0) & (negatives > 0), np.stack(found), np.nan)

    return several(_FIGURES, figures)


@compiled
def _figures(
    steps: Integers, label: Flags, owners: Integers, weights: Integers, all_positives: Floats, all_negatives: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    draws = weights.shape[1]
    roc, precision, true, false = np.zeros(draws), np.zeros(draws), np.zeros(draws), np.zeros(draws)
    best_specificity, best_sensitivity = np.zeros(draws), np.zeros(draws)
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
        for draw in range(draws):
            sensitivity = true[draw] / all_positives[draw]
            specificity = (all_negatives[draw] - false[draw]) / all_negatives[draw]
            best_specificity[draw] = max(best_specificity[draw], specificity * (sensitivity >= FIXED_RATE))
            best_sensitivity[draw] = max(best_sensitivity[draw], sensitivity * (specificity >= FIXED_RATE))
    return roc / (true * false), precision / true, best_specificity, best_sensitivity
