"""The boosted model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from tocsin.arrays import Integers
from tocsin.cohort.grid import Grid
from tocsin.models.boosted.bounds import Bounds, derangement
from tocsin.models.boosted.features import ROW, VITALS, compute_features
from tocsin.models.boosted.reasons import explain
from tocsin.models.contract import Prediction
from tocsin.models.facts import Facts
from tocsin.models.forest import Forest, feature_names, parse_forest
from tocsin.models.trained import TrainedModel

# In log odds for each point of derangement. The second only names an abnormal value where the trees credit nothing.
_DECIDING = 2.0
_TIE_BREAK = 0.001

_TREES, _BOUNDS = "trees.txt", "bounds.json"
_BOUNDS_JSON: TypeAdapter[Bounds | None] = TypeAdapter(Bounds | None)


@dataclass(frozen=True)
class BoostedModel(TrainedModel):
    trees: str  # LightGBM's text.
    bounds: Bounds | None

    kind = "boosted"

    @cached_property
    def forest(self) -> Forest:
        return parse_forest(self.trees, ROW)

    @property
    def feature_names(self) -> list[str]:
        return feature_names(self.trees)

    def files(self) -> dict[str, bytes]:
        return {_TREES: self.trees.encode(), _BOUNDS: _BOUNDS_JSON.dump_json(self.bounds)}

    @classmethod
    def from_files(cls, facts: Facts, trained_on: pl.Series, read: Callable[[str], bytes]) -> Self:
        return cls(facts, trained_on, read(_TREES).decode(), _BOUNDS_JSON.validate_json(read(_BOUNDS)))

    def predict(self, grid: Grid) -> Prediction:
        features, calibration = compute_features(grid), self.facts.calibration
        margins, is_florid = self.forest.margins(features), np.zeros(len(grid), np.bool_)
        if self.bounds:
            floor, ceiling = self.bounds.around_threshold(features)
            at_threshold = calibration.margin(self.facts.threshold)
            margins, is_florid = at_threshold + (margins - at_threshold).clip(floor, ceiling), floor >= 0

        def reasons(rows: Integers) -> list[str]:
            chosen = features.take(rows, axis=1)
            contributions = self.forest.contributions(chosen)
            for name, points in derangement(chosen).items():
                # Vital signs that make an hour high by themselves are its reason, whatever the trees say.
                deciding = is_florid[rows] & (name in VITALS)
                contributions[ROW[f"{name}.value"]] += points * np.where(deciding, _DECIDING, _TIE_BREAK)
            return explain(chosen, contributions)

        return Prediction(calibration.risk(margins), reasons)
