"""The paper's protocol: a fifth of the patients held out, ten folds of the rest, and each fold's model tested."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import polars as pl

from tocsin.arrays import Flags, Floats, Integers
from tocsin.cohort.splits import assign_folds
from tocsin.evaluation.confusion import confusion, threshold_at_sensitivity, threshold_at_specificity
from tocsin.evaluation.ranking import auroc_statistic
from tocsin.evaluation.resampling import Row, estimates
from tocsin.models.insight.trees import Examples, as_forest, grow_trees
from tocsin.studies.insight.hours import Charts

FOLDS = 10
TEST_ONE_IN = 5

# So that each of the ten folds has a case, and the held-out part has several.
MIN_CASES = 25

_RATES = ("sensitivity", "specificity", "accuracy", "positive_likelihood_ratio", "negative_likelihood_ratio")


def fold_of_each(charts: Charts, folds: int, seed: int) -> Integers:
    assigned = assign_folds(charts.stays, folds, seed)
    return charts.stays.join(assigned, on="patient_id", maintain_order="left")["fold"].to_numpy()


def hold_out(charts: Charts, one_in: int, seed: int) -> tuple[Charts, Charts]:
    is_held_out = fold_of_each(charts, one_in, seed) == 0
    return charts.only(~is_held_out), charts.only(is_held_out)


def fit_folds(charts: Charts, examples: Examples, seed: int, folds: int = FOLDS) -> list[str]:
    """Trees without each fold, which tells when to stop adding them."""
    fold_of = fold_of_each(charts, folds, seed + 1)
    return [
        grow_trees(subset(examples, fold_of != fold), seed, held_out=subset(examples, fold_of == fold))
        for fold in range(folds)
    ]


def subset(examples: Examples, rows: Flags) -> Examples:
    return examples[0][rows], examples[1][rows]


def margins(trees: str, features: Floats) -> Floats:
    return as_forest(trees).margins(np.ascontiguousarray(features.T))


def mean_auroc(scores: list[Floats], label: Flags, patients: pl.Series, seed: int, name: str = "auroc") -> Row:
    """The mean over the models, with an interval from resampling the test patients."""
    owners = patients.rank("dense").to_numpy() - 1
    areas = [auroc_statistic(score, label, owners, patients.n_unique()) for score in scores]
    return estimates({name: lambda weights: np.mean([of(weights) for of in areas], axis=0)}, patients.n_unique(), seed)


def judge(scores: list[Floats], test: Charts, seed: int) -> Row:
    """As the paper does, with each threshold set on the test stays themselves. Rates are means over the models."""

    def at(threshold: Callable[[Floats, Flags], float]) -> pl.DataFrame:
        found = [confusion(score >= threshold(score, test.septic), test.septic) for score in scores]
        return pl.DataFrame([asdict(each) | {rate: getattr(each, rate) for rate in _RATES} for each in found])

    sensitive, specific = at(threshold_at_sensitivity), at(threshold_at_specificity)
    return (
        mean_auroc(scores, test.septic, test.stays["patient_id"], seed)
        | sensitive.mean().row(0, named=True)
        | sensitive.select(pl.col("tp", "fp", "fn", "tn").std().name.suffix("_sd")).row(0, named=True)
        | {"sensitivity_at_80_specificity": specific["sensitivity"].mean()}
    )


def comparator(charts: Charts, name: str, hours_before: int) -> list[Floats]:
    return [charts.hours[name].to_numpy()[charts.rows(hours_before)].astype(np.float64)]
