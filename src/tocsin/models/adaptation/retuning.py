"""The same model with another calibration or threshold."""

from dataclasses import replace

import numpy as np

from tocsin.models.boosted.bounds import Bounds
from tocsin.models.boosted.model import BoostedModel
from tocsin.models.calibration import Calibration
from tocsin.models.trained import TrainedModel

LEAST_RISK = 1e-9

# The boosted model calls deranged vital signs high whatever the threshold, and those alone can exceed a tight budget.
# So a much higher threshold takes more points from them. The last is as for 120 a minute, 38.7 °C and a systolic of 90.
HIGH_FROM = np.linspace(Bounds().high_from, 4, 7).tolist()

# In margin: how far the threshold may rise before they move, and then for each step.
_LEEWAY, _RISE_A_STEP = 0.5, 0.25


def threshold_margin(model: TrainedModel) -> float:
    return model.facts.calibration.margin(model.facts.threshold)


def retuned(model: TrainedModel, calibration: Calibration, at: float, **more: object) -> TrainedModel:
    """With the threshold at this margin. Care settings with one of their own keep their distance from it."""

    def moved(threshold: float) -> float:
        margin = at + (model.facts.calibration.margin(threshold) - threshold_margin(model))
        return float(calibration.risk(np.array(margin)).clip(LEAST_RISK, 1 - LEAST_RISK))

    changes = {
        "calibration": calibration,
        "threshold": moved(model.facts.threshold),
        "setting_thresholds": {name: moved(each) for name, each in model.facts.setting_thresholds.items()},
    }
    return replace(model, facts=model.facts.model_copy(update=changes | more))


def bounds_of(model: TrainedModel) -> Bounds | None:
    return model.bounds if isinstance(model, BoostedModel) else None


def with_bounds_for(model: TrainedModel, at: float) -> TrainedModel:
    """With the bounds that go with a threshold at this margin."""
    if not isinstance(model, BoostedModel) or not model.bounds:
        return model
    now = int(np.searchsorted(HIGH_FROM, model.bounds.high_from))
    steps = (at - threshold_margin(model) - (0 if now else _LEEWAY)) // _RISE_A_STEP
    high_from = HIGH_FROM[int(np.clip(now + steps, 0, len(HIGH_FROM) - 1))]
    return replace(model, bounds=replace(model.bounds, high_from=high_from))
