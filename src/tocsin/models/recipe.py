"""The choices that go into training a model."""

from dataclasses import dataclass
from typing import Any

from tocsin.cohort import Cohort
from tocsin.cohort.outcomes import HORIZON_HOURS


@dataclass(frozen=True)
class Recipe:
    kind: str = "boosted"
    preset: str = "default"
    seed: int = 0
    horizon_hours: int = HORIZON_HOURS
    definition: dict[str, Any] | None = None  # Its settings, where tocsin made the labels.
    target: Cohort | None = None  # The hospital that the model is meant for.
    search_trials: int = 0
