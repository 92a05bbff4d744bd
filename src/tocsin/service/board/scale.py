"""Putting a score in terms of the level at which it alerts. Seven in a hundred sounds small, and is not."""

import math
from typing import NamedTuple

from tocsin.models import Model
from tocsin.models.bedside import BedsideModel

_CHARTED_FACTOR = 16  # A chart of probabilities runs from the alert level divided by this, to it multiplied by this.


class Scale(NamedTuple):
    threshold: float
    is_points: bool

    def amount(self, risk: float) -> str:
        if self.is_points:
            return f"{risk:g} point{'' if risk == 1 else 's'}"
        return "under 0.1%" if risk < 0.001 else f"{risk:.1%}"

    def comparison(self, risk: float) -> str:
        if self.is_points:
            return f"alert level {self.threshold:g}"
        return "under alert level" if risk < self.threshold else f"{risk / self.threshold:.1f}\u00d7 alert level"

    def height(self, risk: float) -> float:
        """From 0 to 1, with the alert level half way up. It is the same for every patient, so trends compare."""
        ratio = risk / self.threshold
        if self.is_points:
            height = ratio / 2 if ratio < 1 else (ratio + 1) / 4
        else:
            height = (1 + math.log(max(ratio, 1e-9), _CHARTED_FACTOR)) / 2
        return min(max(height, 0), 1)


def scale_of(model: Model, setting: str | None = None) -> Scale:
    policy = model.policy
    return Scale(policy.by_setting.get(setting or "", policy.threshold), isinstance(model, BedsideModel))
