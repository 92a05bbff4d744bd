"""Training COMPOSER: a network and a gate without each fold, and then on every stay."""

from functools import partial

import numpy as np
import polars as pl

from tocsin.arrays import Floats
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.grid import Grid, build_grid
from tocsin.cohort.splits import draw
from tocsin.errors import InputError
from tocsin.models.abstention import unobserved
from tocsin.models.calibration import fit_calibration
from tocsin.models.composer.cohort import IS_PREDICTED, RULES
from tocsin.models.composer.design import PAPERS, Design
from tocsin.models.composer.inputs import MEASURED, chart_inputs, missingness
from tocsin.models.composer.model import ComposerModel, Scorer
from tocsin.models.composer.trust import MIN_SEPTIC_STAYS
from tocsin.models.development import (
    HAS_SURE_LABEL,
    Development,
    Sample,
    check_enough,
    check_learnable,
    develop_on,
    is_thinned_in,
)
from tocsin.models.eligibility import eligible
from tocsin.models.recipe import Recipe
from tocsin.models.thresholds import threshold_for_sensitivity, thresholds_by_setting

_THINNING = 4
_TARGET_HOURS_A_SHARD, _MOST_TARGET_HOURS = 10_000, 400_000
_MIN_TARGET_HOURS = 100


def train_composer(cohorts: list[Cohort], recipe: Recipe, design: Design = PAPERS) -> ComposerModel:
    from tocsin.models.composer.folds import fit_scorers

    development = develop_on(cohorts, recipe)
    learned_from = eligible(development, RULES, "COMPOSER")
    _check_stays(learned_from, design)
    # A network that is told the hour can sort out for itself what a long record means.
    last_hour = None if design.elapsed_time else development.last_comparable_hour()
    one_in = learned_from.thinning(_THINNING)
    sample = learned_from.sample(partial(_sample, design.elapsed_time, last_hour, one_in))
    check_learnable(sample, last_hour)
    target = _target_inputs(recipe.target, design.elapsed_time, recipe.seed) if recipe.target else None
    without_fold, scorer, details = fit_scorers(sample, one_in, target, design, recipe)

    check = development.check(MEASURED)
    hours, seen = development.out_of_fold(partial(_judge, without_fold, design.elapsed_time), check)
    calibration = fit_calibration(hours["risk"].to_numpy(), hours["label"].to_numpy())
    by_setting = {name: float(calibration.risk(np.array(at))) for name, at in thresholds_by_setting(hours).items()}
    facts = development.facts(
        hours,
        calibration,
        *threshold_for_sensitivity(hours),
        setting_thresholds=by_setting,
        last_training_hour=last_hour,
        details=details | {"eligible_stays": learned_from.stays.height},
    )
    return ComposerModel(facts, seen, scorer, float(np.median(missingness(sample.features.T))), check=check)


def _check_stays(learned_from: Development, design: Design) -> None:
    septic = learned_from.stays["septic"].sum()
    if design.gate and septic < MIN_SEPTIC_STAYS:
        raise InputError(
            f"Too few septic stays for a trust set: {septic} meet COMPOSER's cohort rules, and it takes "
            f"{MIN_SEPTIC_STAYS}. They must be adults with a heart rate and a blood pressure, and no sepsis yet, by "
            "hour 4 (hour 2 in the ED)."
        )
    check_enough(learned_from.stays, learned_from.recipe.horizon_hours, "meet COMPOSER's cohort rules")


def _sample(elapsed_time: bool, last_hour: int | None, one_in: int, grid: Grid, hours: pl.DataFrame) -> Sample:
    hours = hours.with_columns(target="label").filter(IS_PREDICTED, HAS_SURE_LABEL, is_thinned_in(one_in))
    if last_hour is not None:
        hours = hours.filter(pl.col("hour") <= last_hour)
    return Sample(chart_inputs(grid, elapsed_time)[:, hours["row"].to_numpy()].T, hours)


def _target_inputs(target: Cohort, elapsed_time: bool, seed: int) -> Floats:
    """Some of the target's hours. Its outcomes are never looked at."""
    wanted = min(_TARGET_HOURS_A_SHARD, _MOST_TARGET_HOURS // len(target.loaders) + 1)

    def sample(shard: Shard) -> Floats:
        grid = build_grid(shard)
        turn = draw(grid.stays["stay_id"], seed).to_numpy()[grid.stay_of_row] + grid.rows.hour
        is_drawn = turn % (len(grid) // wanted + 1) == 0
        return chart_inputs(grid, elapsed_time)[:, is_drawn & ~unobserved(grid)]

    inputs = np.hstack(list(target.map(sample, "Reading the target")))
    if inputs.shape[1] < _MIN_TARGET_HOURS:
        raise InputError(
            f"{target.provenance.name}: has {inputs.shape[1]} hours with vital signs, and a target needs at least "
            f"{_MIN_TARGET_HOURS}."
        )
    return inputs


def _judge(without_fold: list[Scorer], elapsed_time: bool, grid: Grid, hours: pl.DataFrame) -> pl.DataFrame:
    """`risk` is the margin as yet."""
    inputs, rows, folds = chart_inputs(grid, elapsed_time), hours["row"].to_numpy(), hours["fold"].to_numpy()
    margins, rejected = np.empty(hours.height), np.empty(hours.height, np.bool_)
    for fold, scorer in enumerate(without_fold):
        margins[folds == fold], rejected[folds == fold] = scorer.assess(inputs.take(rows[folds == fold], axis=1))
    return hours.with_columns(risk=margins, abstain=pl.col("abstain") | pl.Series(rejected))
