"""The model facts label. What tocsin cannot know of a model is null."""

import statistics
from hashlib import sha256
from typing import Any

from pydantic import Field

from tocsin.audit.figures import Record
from tocsin.models import Model, TrainedModel
from tocsin.models.facts import TrainingSource


class ModelLabel(Record, frozen=True):
    model_id: str | None = Field(
        default=None, description="Of the model described, which need not have made the scores."
    )
    sha256: str | None = Field(default=None, description="Of all that it learned, and of its facts.")
    type: str | None = None
    api: str | None = None
    hyperparameters: dict[str, Any] | None = None
    features: list[str] | None = None
    cross_validation: str | None = None
    cv_auroc_mean: float | None = None
    cv_auroc_sd: float | None = None
    cv_auroc_range: tuple[float, float] | None = None
    horizon_hours: int | None = None
    threshold: float | None = None
    threshold_rule: str | None = None
    setting_thresholds: dict[str, float] = Field(default={})
    snooze_hours: int | None = None
    quiet_hours: int | None = None
    training_sources: list[TrainingSource] = Field(default=[])
    training_stays: int | None = None
    training_septic_stays: int | None = None


def label_of(model: Model) -> ModelLabel:
    known: dict[str, Any] = {
        "model_id": model.model_id,
        "api": "tocsin",
        "horizon_hours": model.horizon_hours,
        "threshold": model.policy.threshold,
        "setting_thresholds": model.policy.by_setting,
        "snooze_hours": model.policy.repeats.snooze_hours,
        "quiet_hours": model.policy.repeats.quiet_hours,
    }
    if not isinstance(model, TrainedModel):
        return ModelLabel(type="bedside score", **known)
    facts = model.facts
    return ModelLabel(
        sha256=sha256(b"".join([*model.files().values(), facts.model_dump_json().encode()])).hexdigest(),
        type=model.kind,
        hyperparameters={"preset": facts.preset, "seed": facts.seed, **facts.details},
        features=model.feature_names,
        **_cross_validation(facts.fold_aurocs),
        threshold_rule=facts.threshold_rule,
        training_sources=facts.sources,
        training_stays=facts.stays,
        training_septic_stays=facts.septic_stays,
        **known,
    )


def _cross_validation(aurocs: list[float]) -> dict[str, Any]:
    if len(aurocs) < 2:
        return {}
    return {
        "cross_validation": f"{len(aurocs)} folds of the training patients, by hour. The same folds set the threshold.",
        "cv_auroc_mean": statistics.mean(aurocs),
        "cv_auroc_sd": statistics.stdev(aurocs),
        "cv_auroc_range": (min(aurocs), max(aurocs)),
    }
