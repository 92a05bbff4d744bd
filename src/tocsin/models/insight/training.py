"""Training InSight for one outcome and one horizon, to be scored every hour."""

from functools import partial

import numpy as np
import polars as pl

from tocsin.arrays import Flags
from tocsin.cohort import Cohort
from tocsin.cohort.grid import Grid
from tocsin.models.calibration import fit_calibration
from tocsin.models.development import (
    FOLDS,
    HAS_SURE_LABEL,
    Sample,
    check_enough,
    check_learnable,
    develop_on,
    is_thinned_in,
)
from tocsin.models.eligibility import SIX_VITALS, Rules, eligible
from tocsin.models.forest import Forest, margins_by_fold
from tocsin.models.insight.cohort import RULES
from tocsin.models.insight.features import compute_features, has_too_few_signs
from tocsin.models.insight.model import InsightModel
from tocsin.models.insight.transfer import choose_target_weight, weighted
from tocsin.models.insight.trees import Examples, as_forest, grow_trees
from tocsin.models.recipe import Recipe
from tocsin.models.thresholds import threshold_for_sensitivity
from tocsin.progress import track

_THINNING = 4


def train_insight(cohorts: list[Cohort], recipe: Recipe, rules: Rules = RULES) -> InsightModel:
    """Given a target, its stays alone judge the fit, and set the calibration and the threshold."""
    development = develop_on([*cohorts, recipe.target] if recipe.target else cohorts, recipe)
    is_judging = pl.col("source") >= (len(cohorts) if recipe.target else 0)
    learned_from = eligible(development, rules, "InSight")
    whose = "of the target " if recipe.target else ""
    check_enough(learned_from.stays.filter(is_judging), recipe.horizon_hours, f"{whose}meet InSight's cohort rules")
    last_hour = development.last_comparable_hour()
    sample = learned_from.sample(partial(_sample, last_hour, learned_from.thinning(_THINNING)))
    check_learnable(sample, last_hour)
    folds, judging = (column.to_numpy() for column in sample.hours.select("fold", is_judging))

    def examples(rows: Flags) -> Examples:
        return sample.features[rows], sample.hours["target"].to_numpy()[rows]

    weight = 1
    if recipe.target:
        weight = choose_target_weight(
            examples(folds != 0), judging[folds != 0], examples(judging & (folds == 0)), recipe.seed
        )
    weights = weighted(judging, weight)
    without_fold = [
        as_forest(
            grow_trees(
                examples(folds != fold),
                recipe.seed,
                weights[folds != fold],
                held_out=examples(judging & (folds == fold)),
            )
        )
        for fold in track(range(FOLDS), "Growing trees", FOLDS)
    ]
    count = int(np.median([len(forest.starts) - 1 for forest in without_fold]))
    trees = grow_trees(examples(folds >= 0), recipe.seed, weights, count)

    check = development.check(SIX_VITALS)
    hours, seen = development.out_of_fold(partial(_judge, without_fold), check)
    hours = hours.filter(is_judging)
    facts = development.facts(
        hours,
        fit_calibration(hours["risk"].to_numpy(), hours["label"].to_numpy()),
        *threshold_for_sensitivity(hours),
        last_training_hour=last_hour,
        details={"trees": count, "eligible_stays": learned_from.stays.height}
        | ({"target_weight": weight} if recipe.target else {}),
    )
    return InsightModel(facts, seen, trees, check=check)


def _sample(last_hour: int | None, one_in: int, grid: Grid, hours: pl.DataFrame) -> Sample:
    last = pl.min_horizontal("onset_hour", "hour" if last_hour is None else last_hour)
    hours = hours.with_columns(target="label").filter(pl.col("hour") <= last, HAS_SURE_LABEL, is_thinned_in(one_in))
    return Sample(compute_features(grid)[:, hours["row"].to_numpy()].T, hours)


def _judge(without_fold: list[Forest], grid: Grid, hours: pl.DataFrame) -> pl.DataFrame:
    """`risk` is the margin as yet."""
    features, rows, folds = compute_features(grid), hours["row"].to_numpy(), hours["fold"].to_numpy()
    abstain = pl.col("abstain") | pl.Series(has_too_few_signs(features)[rows])
    return hours.with_columns(risk=margins_by_fold(without_fold, features, rows, folds), abstain=abstain)
