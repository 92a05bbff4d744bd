"""The boosted model."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import polars as pl

from tocsin.alerting import AlertPolicy
from tocsin.arrays import Integers
from tocsin.cohort.grid import Grid
from tocsin.models.boosted.ensemble import Ensemble
from tocsin.models.boosted.features import compute_features
from tocsin.models.boosted.reasons import explain
from tocsin.models.contract import Prediction
from tocsin.models.facts import Facts


@dataclass(frozen=True)
class BoostedModel:
    facts: Facts
    ensemble: Ensemble
    trained_on: pl.Series

    @cached_property
    def model_id(self) -> str:
        """It changes with anything that changes a score or an alert."""
        deciding = (self.ensemble, self.facts.calibration, self.policy)
        return f"boosted-{sha256(repr(deciding).encode()).hexdigest()[:10]}"

    @property
    def horizon_hours(self) -> int:
        return self.facts.horizon_hours

    @property
    def policy(self) -> AlertPolicy:
        return AlertPolicy(self.facts.threshold, self.facts.snooze_hours)

    def predict(self, grid: Grid) -> Prediction:
        features = compute_features(grid)
        margins = self.ensemble.margins(features)

        def reasons(rows: Integers) -> list[str]:
            chosen = features[:, rows]
            return explain(chosen, self.ensemble.contributions(chosen, margins[:, rows]))

        return Prediction(self.facts.calibration.risk(margins.max(axis=0)), reasons)
