"""Training: trees on all the stays, and calibration and a threshold from trees that never saw the stay."""

from functools import partial

import numpy as np
import polars as pl

from tocsin.alerting import ONCE_A_SHIFT, PLAIN_SNOOZE
from tocsin.cohort import Cohort
from tocsin.cohort.grid import Grid
from tocsin.models.boosted.bounds import Bounds
from tocsin.models.boosted.features import ROW, SUMMARIES, compute_features
from tocsin.models.boosted.model import BoostedModel
from tocsin.models.boosted.presets import PRESETS
from tocsin.models.boosted.sample import draw_sample
from tocsin.models.boosted.trees import grow_trees
from tocsin.models.calibration import fit_calibration
from tocsin.models.development import FOLDS, check_learnable, develop_on
from tocsin.models.forest import Forest, margins_by_fold, parse_forest
from tocsin.models.recipe import Recipe
from tocsin.models.thresholds import threshold_for_sensitivity, threshold_for_utility
from tocsin.progress import track


def train_boosted(cohorts: list[Cohort], recipe: Recipe) -> BoostedModel:
    development = develop_on(cohorts, recipe)
    preset = PRESETS[recipe.preset].sized_for(int(development.stays["septic"].sum()))
    repeats = PLAIN_SNOOZE if preset.for_utility else ONCE_A_SHIFT
    last_hour = None if preset.for_utility else development.last_comparable_hour()
    sample = draw_sample(development, last_hour, preset.for_utility)
    check_learnable(sample, last_hour)
    # The last round leaves out a fold that does not exist, and so trains on every patient.
    *without_fold, trees = [
        grow_trees(sample, sample.hours["fold"].to_numpy() != fold, preset, recipe.seed)
        for fold in track(range(FOLDS + 1), "Growing trees", FOLDS + 1)
    ]

    # The Challenge asks for an answer in every hour.
    check = None if preset.for_utility else development.check(SUMMARIES)
    hours, seen = development.out_of_fold(partial(_judge, [parse_forest(text, ROW) for text in without_fold]), check)
    margins = hours["margin"].to_numpy()
    if preset.for_utility:
        bounds, (at_threshold, rule) = None, threshold_for_utility(hours.with_columns(risk="margin"))
    else:
        bounds, (floor, ceiling) = Bounds(), hours.select("floor", "ceiling").to_numpy().T
        # The bounds move with the threshold, so some hours are high, or low, wherever it is set.
        decided = np.select([floor >= 0, ceiling < 0], [margins.max(), -np.inf], margins)
        calibrated = fit_calibration(margins, hours["label"].to_numpy()).risk(margins)
        at_threshold, rule = threshold_for_sensitivity(hours.with_columns(risk=decided, calibrated=calibrated), repeats)
        margins = at_threshold + (margins - at_threshold).clip(floor, ceiling)
    calibration = fit_calibration(margins, hours["label"].to_numpy())
    facts = development.facts(
        hours.with_columns(risk=margins), calibration, at_threshold, rule, repeats, last_training_hour=last_hour
    )
    return BoostedModel(facts, seen, trees, bounds, check=check)


def _judge(without_fold: list[Forest], grid: Grid, hours: pl.DataFrame) -> pl.DataFrame:
    features, rows = compute_features(grid), hours["row"].to_numpy()
    floor, ceiling = Bounds().around_threshold(features)
    margins = margins_by_fold(without_fold, features, rows, hours["fold"].to_numpy())
    return hours.with_columns(margin=margins, floor=floor[rows], ceiling=ceiling[rows])
