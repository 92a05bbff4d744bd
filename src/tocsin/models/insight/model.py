"""The InSight model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
import polars as pl

from tocsin.arrays import Floats, Integers
from tocsin.cohort.grid import Grid
from tocsin.cohort.hours import LOOKBACK_HOURS
from tocsin.dictionary import VARIABLES
from tocsin.models.contract import Prediction
from tocsin.models.eligibility import SIX_VITALS
from tocsin.models.facts import Facts
from tocsin.models.findings import Findings
from tocsin.models.forest import Forest, feature_names
from tocsin.models.insight.features import PARTS, compute_features, has_too_few_signs, missing_signs
from tocsin.models.insight.trees import as_forest
from tocsin.models.trained import TrainedModel

_TREES = "trees.txt"
_FINDINGS = Findings([VARIABLES[name] for name in SIX_VITALS])


@dataclass(frozen=True)
class InsightModel(TrainedModel):
    trees: str  # LightGBM's text.

    kind = "insight"

    @cached_property
    def forest(self) -> Forest:
        return as_forest(self.trees)

    @property
    def feature_names(self) -> list[str]:
        return feature_names(self.trees)

    def files(self) -> dict[str, bytes]:
        return {_TREES: self.trees.encode()}

    @classmethod
    def from_files(cls, facts: Facts, trained_on: pl.Series, read: Callable[[str], bytes]) -> Self:
        return cls(facts, trained_on, read(_TREES).decode())

    def predict(self, grid: Grid) -> Prediction:
        features = compute_features(grid)

        def reasons(rows: Integers) -> list[str]:
            chosen, by_vital = features[:, rows], (len(SIX_VITALS), len(PARTS), len(rows))
            relevance = self.forest.contributions(chosen).reshape(by_vital).sum(axis=1)
            now, _, two_hours_ago, *_ = chosen.reshape(by_vital).swapaxes(0, 1)
            ages = np.array([grid.latest(name, LOOKBACK_HOURS)[1][rows] for name in SIX_VITALS])
            return _FINDINGS.by_relevance(relevance, now, now - two_hours_ago, ages)

        risk = self.facts.calibration.risk(self.forest.margins(features))
        return Prediction(risk, reasons, doubt=_doubt(features))


def _doubt(features: Floats) -> pl.Series:
    rows, labels = np.flatnonzero(has_too_few_signs(features)), [each.label for each in _FINDINGS.variables]
    missing = (", ".join(compress(labels, signs)) for signs in missing_signs(features)[:, rows].T.tolist())
    reasons = pl.Series([f"too few vital signs to judge by; chart {names}" for names in missing], dtype=pl.String)
    return pl.repeat(None, features.shape[1], dtype=pl.String, eager=True).scatter(rows, reasons)
