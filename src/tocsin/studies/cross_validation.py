"""Cross-validation by patient. Model, calibration and threshold are all fitted inside each fold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import polars as pl

from tocsin.cohort import Cohort
from tocsin.cohort.outcomes import labelled_stays
from tocsin.cohort.splits import assign_folds
from tocsin.errors import InputError
from tocsin.evaluation.result import Evaluation
from tocsin.evaluation.summary import evaluate_scores
from tocsin.models import Model, Recipe, train_model
from tocsin.models.scoring import score_shard, score_table
from tocsin.progress import track

MAX_FOLDS = 20

_FOLD = pl.col("fold")


@dataclass(frozen=True)
class CrossValidation:
    scores: pl.DataFrame  # A score table, with each stay's `fold`.
    evaluation: Evaluation


def cross_validate(cohorts: list[Cohort], recipe: Recipe, folds: int) -> CrossValidation:
    assigned = folds_of(cohorts, folds, recipe.seed)
    scores = score_out_of_fold(cohorts, assigned, partial(train_model, recipe=recipe), recipe.horizon_hours)
    return CrossValidation(scores, evaluate_scores(scores, recipe.horizon_hours, recipe.seed))


def folds_of(cohorts: list[Cohort], folds: int, seed: int) -> pl.DataFrame:
    if not 2 <= folds <= MAX_FOLDS:
        raise InputError(f"--folds must be 2 to {MAX_FOLDS}, not {folds}.")
    return assign_folds(labelled_stays(cohorts), folds, seed)


def score_out_of_fold(
    cohorts: list[Cohort], assigned: pl.DataFrame, train: Callable[[list[Cohort]], Model], horizon: int
) -> pl.DataFrame:
    """`assigned` has each patient's `fold`."""
    parts: list[list[pl.DataFrame]] = [[] for _ in cohorts]
    folds = assigned["fold"].n_unique()
    for fold in track(range(folds), "Cross-validating", folds):
        held_out, others = (assigned.filter(is_in)["patient_id"] for is_in in (fold == _FOLD, fold != _FOLD))
        model = train([cohort.only(others) for cohort in cohorts])
        for cohort, scored in zip(cohorts, parts, strict=True):
            shards = cohort.only(held_out).map(partial(score_shard, model=model, horizon=horizon), "Scoring")
            scored += [rows.with_columns(fold=fold + 1) for rows in shards]
    tables = [score_table(cohort, scored) for cohort, scored in zip(cohorts, parts, strict=True)]
    if len({cohort.provenance.clock for cohort in cohorts}) > 1:
        tables = [table.drop("time", "admitted_at", strict=False) for table in tables]
    return pl.concat(tables, how="diagonal").sort("stay_id", "hour")
