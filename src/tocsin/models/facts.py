"""What a trained model says about itself."""

from datetime import date
from typing import Annotated, Any

from pydantic import BaseModel, Field

from tocsin.alerting import PLAIN_SNOOZE, Repeats
from tocsin.models.calibration import Calibration
from tocsin.models.guarantees import Guarantee
from tocsin.models.summary import Summary


class TrainingSource(BaseModel, frozen=True):
    source: str
    definition: str | None
    stays: int
    # Of the first and last arrival. A source with only offsets has none.
    first_date: date | None
    last_date: date | None


class Facts(BaseModel, frozen=True, allow_inf_nan=False):
    preset: str
    definition: dict[str, Any] | None  # Its settings, where tocsin made the labels.
    horizon_hours: int = Field(ge=0)
    threshold: float = Field(gt=0, lt=1)
    threshold_rule: str
    setting_thresholds: dict[str, Annotated[float, Field(gt=0, lt=1)]] = {}
    snooze_hours: int = Field(ge=0, le=1000)
    quiet_hours: int = Field(default=0, ge=0, le=1000)  # These two are as in `Repeats`.
    repeat_rise: float = Field(default=PLAIN_SNOOZE.rise, gt=1)
    calibration: Calibration
    seed: int
    sources: list[TrainingSource]
    stays: int
    septic_stays: int
    last_training_hour: int | None  # Later hours had too few controls to learn from.
    fold_aurocs: list[float] = []  # By hour, in each inner fold that has both classes.
    # What training found or chose that scoring does not need, such as the number of epochs.
    details: dict[str, Any] = {}
    guarantee: Guarantee | None = None
    parent: str | None = None  # The id of the model that it was adapted from.
    summary: Summary | None = None  # Of the data that it was trained on, or last adapted to.

    @property
    def repeats(self) -> Repeats:
        return Repeats(self.snooze_hours, max(self.quiet_hours, self.snooze_hours), self.repeat_rise)
