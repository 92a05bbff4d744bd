"""What every model offers. tests/test_model_contract.py holds each one to its promises:

- What becomes known after an hour changes nothing in that hour.
- Nor does anything measured over 72 hours before it (the challenge preset aside).
- A stay scores the same alone or in a crowd, whatever the order of the rows.
- Saving and loading changes nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import polars as pl

from tocsin.alerting import AlertPolicy
from tocsin.arrays import Flags, Floats, Integers
from tocsin.cohort.grid import Grid
from tocsin.models.abstention import Check


@dataclass(frozen=True)
class Prediction:
    risk: Floats  # One for each row of the grid.
    explain: Callable[[Integers], list[str]]  # What drove these rows, in clinical words.
    escalate: Flags | None = None  # Rows that are high whatever their risk.
    doubt: pl.Series | None = None  # Why the model will not answer for a row; null where it will.


class Model(Protocol):
    @property
    def model_id(self) -> str: ...

    @property
    def horizon_hours(self) -> int: ...

    @property
    def definition(self) -> dict[str, Any] | None:
        """The settings of the sepsis definition that it was trained with, if tocsin made the labels."""

    @property
    def policy(self) -> AlertPolicy: ...

    @property
    def trained_on(self) -> pl.Series:
        """The fingerprints of the stays that it was fitted on."""

    @property
    def check(self) -> Check | None:
        """What tells it that a chart is damaged, or unlike those it knows. With none, it doubts only a blank chart."""

    def predict(self, grid: Grid) -> Prediction: ...
