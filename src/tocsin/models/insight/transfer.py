"""Transfer learning: trees grown on another hospital's hours together with the target's, which count for more."""

import numpy as np

from tocsin.arrays import Flags, Floats
from tocsin.evaluation.ranking import auroc
from tocsin.models.insight.trees import Examples, as_forest, grow_trees

# The paper draws 100 weights at random. The curve is smooth, and these span it.
TARGET_WEIGHTS = (1, 3, 10, 30)


def choose_target_weight(examples: Examples, is_target: Flags, held_out: Examples, seed: int) -> int:
    """How many of the source's hours one of the target's is worth, judged on other hours of the target."""

    def score(weight: int) -> float:
        forest = as_forest(grow_trees(examples, seed, weighted(is_target, weight), held_out=held_out))
        return auroc(forest.margins(np.ascontiguousarray(held_out[0].T)), held_out[1])

    return max(TARGET_WEIGHTS, key=score)


def weighted(is_target: Flags, weight: int) -> Floats:
    """With a mean of 1, so that the penalty on leaves keeps its strength."""
    weights = np.where(is_target, weight, 1.0)
    return np.asarray(weights / weights.mean())
