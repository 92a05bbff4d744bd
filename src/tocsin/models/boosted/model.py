"""The boosted model."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
import polars as pl

from tocsin.alerting import AlertPolicy
from tocsin.arrays import Integers
from tocsin.cohort.grid import Grid
from tocsin.models.boosted.bounds import Bounds, derangement
from tocsin.models.boosted.features import ROW, VITALS, compute_features
from tocsin.models.boosted.forest import Forest, parse_forest
from tocsin.models.boosted.reasons import explain
from tocsin.models.contract import Prediction
from tocsin.models.facts import Facts

# In log odds for each point of derangement. The second only names an abnormal value where the trees credit nothing.
_DECIDING = 2.0
_TIE_BREAK = 0.001


@dataclass(frozen=True)
class BoostedModel:
    facts: Facts
    trees: str  # LightGBM's text.
    bounds: Bounds | None
    trained_on: pl.Series

    @cached_property
    def forest(self) -> Forest:
        return parse_forest(self.trees, ROW)

    @cached_property
    def model_id(self) -> str:
        """It changes with anything that changes a score or an alert."""
        deciding = (self.trees, self.bounds, self.facts.calibration, self.policy)
        return f"boosted-{sha256(repr(deciding).encode()).hexdigest()[:10]}"

    @property
    def horizon_hours(self) -> int:
        return self.facts.horizon_hours

    @property
    def definition(self) -> dict[str, Any] | None:
        return self.facts.definition

    @property
    def policy(self) -> AlertPolicy:
        return AlertPolicy(self.facts.threshold, self.facts.snooze_hours)

    def predict(self, grid: Grid) -> Prediction:
        features, calibration = compute_features(grid), self.facts.calibration
        margins, is_florid = self.forest.margins(features), np.zeros(len(grid), np.bool_)
        if self.bounds:
            floor, ceiling = self.bounds.around_threshold(features)
            at_threshold = calibration.margin(self.facts.threshold)
            margins, is_florid = at_threshold + (margins - at_threshold).clip(floor, ceiling), floor >= 0

        def reasons(rows: Integers) -> list[str]:
            chosen = features[:, rows]
            contributions = self.forest.contributions(chosen)
            for name, points in derangement(chosen).items():
                # Vital signs that make an hour high by themselves are its reason, whatever the trees say.
                deciding = is_florid[rows] & (name in VITALS)
                contributions[ROW[f"{name}.value"]] += points * np.where(deciding, _DECIDING, _TIE_BREAK)
            return explain(chosen, contributions)

        return Prediction(calibration.risk(margins), reasons)
