"""InSight at other hospitals: trained afresh at each, and moved to one with a growing share of its data."""

from collections.abc import Iterator

import numpy as np

from tocsin.arrays import Floats
from tocsin.evaluation.ranking import auroc
from tocsin.evaluation.resampling import Row
from tocsin.models.insight.transfer import choose_target_weight, weighted
from tocsin.models.insight.trees import Examples, grow_trees
from tocsin.studies.insight.experiments import INSIGHT
from tocsin.studies.insight.hours import COMPARATORS, Charts
from tocsin.studies.insight.protocol import comparator, fit_folds, fold_of_each, hold_out, judge, margins

SHARES = (0.02, 0.05, 0.1, 0.25, 0.5, 1.0)

_RETRAINING_FOLDS = 4
_REPEATS = 5
_VALIDATION_ONE_IN = 4


def retrained(charts: Charts, seed: int) -> Iterator[Row]:
    """Four-fold cross-validation at onset. Each fold's trees stop by a part of their own training stays."""
    folds, scores = fold_of_each(charts, _RETRAINING_FOLDS, seed), np.empty(charts.stays.height)
    for fold in range(_RETRAINING_FOLDS):
        rest, validation = hold_out(charts.only(folds != fold), _VALIDATION_ONE_IN, seed + 1)
        trees = grow_trees(rest.examples(0), seed, held_out=validation.examples(0))
        scores[folds == fold] = margins(trees, charts.only(folds == fold).examples(0)[0])
    counts = {"stays": charts.stays.height, "cases": int(charts.septic.sum())}
    yield {"model": INSIGHT, **counts, **judge([scores], charts, seed)}
    for name, title in COMPARATORS.items():
        yield {"model": title, **counts, **judge(comparator(charts, name, 0), charts, seed)}


def learning_curve(source: Charts, target: Charts, seed: int) -> Iterator[Row]:
    """AUROC at onset on half of the target's patients: the mean and deviation over draws from the other half."""
    pool, test = hold_out(target, 2, seed)
    unseen, septic = test.examples(0)

    def summary(name: str, models: list[str]) -> Row:
        areas = [auroc(margins(trees, unseen), septic) for trees in models]
        return {name: float(np.mean(areas)), f"{name}_sd": float(np.std(areas, ddof=1))}

    alone = fit_folds(source, source.examples(0), seed, _REPEATS)
    yield {"share": 0.0, "target_stays": 0, "target_cases": 0} | summary("transfer", alone)
    for share in SHARES:
        drawn = [pool.only(fold_of_each(pool, round(1 / share), seed + 1 + at) == 0) for at in range(_REPEATS)]
        if min(min(each.septic.sum(), (~each.septic).sum()) for each in drawn) < _VALIDATION_ONE_IN:
            continue
        transfer, target_only, weights = zip(
            *(_fit(source, each, seed + at) for at, each in enumerate(drawn)), strict=True
        )
        yield (
            {"share": share, "target_stays": drawn[0].stays.height, "target_cases": int(drawn[0].septic.sum())}
            | summary("transfer", list(transfer))
            | summary("target_only", list(target_only))
            | {"median_weight": float(np.median(weights))}
        )


def _fit(source: Charts, target: Charts, seed: int) -> tuple[str, str, int]:
    """Trees with the source and without it, and the weight that the target's validation stays chose."""
    rest, validation = (part.examples(0) for part in hold_out(target, _VALIDATION_ONE_IN, seed + 100))
    features: Floats = np.concatenate([source.examples(0)[0], rest[0]])
    both: Examples = features, np.concatenate([source.septic, rest[1]])
    is_target = np.arange(len(features)) >= source.stays.height
    weight = choose_target_weight(both, is_target, validation, seed)
    transfer = grow_trees(both, seed, weighted(is_target, weight), held_out=validation)
    return transfer, grow_trees(rest, seed, held_out=validation), weight
