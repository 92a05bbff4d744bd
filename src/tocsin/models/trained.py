"""What all fitted models share: their facts, their identity, and a form as files."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, Self

import polars as pl

from tocsin.alerting import AlertPolicy
from tocsin.cohort.grid import Grid
from tocsin.models.abstention import Check
from tocsin.models.contract import Prediction
from tocsin.models.facts import Facts


@dataclass(frozen=True)
class TrainedModel(ABC):
    facts: Facts
    trained_on: pl.Series
    check: Check | None = field(default=None, kw_only=True)

    @property
    @abstractmethod
    def kind(self) -> str: ...

    @property
    @abstractmethod
    def feature_names(self) -> list[str]: ...

    @abstractmethod
    def predict(self, grid: Grid) -> Prediction: ...

    @abstractmethod
    def files(self) -> dict[str, bytes]:
        """All that was learned, beyond the facts and the check."""

    @classmethod
    @abstractmethod
    def from_files(cls, facts: Facts, trained_on: pl.Series, read: Callable[[str], bytes]) -> Self: ...

    @cached_property
    def model_id(self) -> str:
        """It changes with anything that changes a score or an alert."""
        settings = repr((self.facts.calibration, self.policy)) + (self.check.model_dump_json() if self.check else "")
        deciding = b"".join([*self.files().values(), settings.encode()])
        return f"{self.kind}-{sha256(deciding).hexdigest()[:10]}"

    @property
    def horizon_hours(self) -> int:
        return self.facts.horizon_hours

    @property
    def definition(self) -> dict[str, Any] | None:
        return self.facts.definition

    @property
    def policy(self) -> AlertPolicy:
        return AlertPolicy(self.facts.threshold, self.facts.repeats, self.facts.setting_thresholds)
