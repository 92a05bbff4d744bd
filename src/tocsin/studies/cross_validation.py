"""Cross-validation by patient. Trees, calibration and threshold are all fitted inside each fold."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from tocsin.cohort import Cohort
from tocsin.cohort.outcomes import labelled_stays
from tocsin.cohort.splits import assign_folds
from tocsin.errors import InputError
from tocsin.evaluation import Evaluation, evaluate_scores
from tocsin.models import Recipe, train_boosted
from tocsin.models.scoring import score_shard, score_table
from tocsin.progress import track

MAX_FOLDS = 20


@dataclass(frozen=True)
class CrossValidation:
    scores: pl.DataFrame  # A score table, with each stay's `fold`.
    evaluation: Evaluation


def cross_validate(cohorts: list[Cohort], recipe: Recipe, folds: int) -> CrossValidation:
    if not 2 <= folds <= MAX_FOLDS:
        raise InputError(f"--folds must be 2 to {MAX_FOLDS}, not {folds}.")
    assigned = assign_folds(labelled_stays(cohorts), folds, recipe.seed)
    parts: list[list[pl.DataFrame]] = [[] for _ in cohorts]
    for fold in track(range(folds), "Cross-validating", folds):
        is_held_out = assigned["fold"] == fold
        held_out, others = (
            assigned["patient_id"].filter(is_held_out),
            assigned["patient_id"].filter(~is_held_out),
        )
        model = train_boosted([cohort.only(others) for cohort in cohorts], recipe)
        for cohort, scored in zip(cohorts, parts, strict=True):
            shards = cohort.only(held_out).map(
                partial(score_shard, model=model, horizon=recipe.horizon_hours), "Scoring"
            )
            scored += [rows.with_columns(fold=fold + 1) for rows in shards]
    tables = [score_table(cohort, scored) for cohort, scored in zip(cohorts, parts, strict=True)]
    if len({cohort.provenance.clock for cohort in cohorts}) > 1:
        tables = [table.drop("time", "admitted_at", strict=False) for table in tables]
    scores = pl.concat(tables, how="diagonal").sort("stay_id", "hour")
    return CrossValidation(scores, evaluate_scores(scores, recipe.horizon_hours, recipe.seed))
