"""The choices that go into training a model."""

from dataclasses import dataclass
from typing import Any

from tocsin.cohort.outcomes import HORIZON_HOURS


@dataclass(frozen=True)
class Recipe:
    preset: str = "default"
    seed: int = 0
    horizon_hours: int = HORIZON_HOURS
    definition: dict[str, Any] | None = None  # Its settings, where tocsin made the labels.
