"""What `evaluate` returns, and what its JSON holds."""

from pydantic import BaseModel

from tocsin.evaluation.baselines import Figures
from tocsin.evaluation.comparison import Comparison
from tocsin.evaluation.details import Details
from tocsin.evaluation.false_alarms import FalseAlarms
from tocsin.evaluation.lead_time import LeadTimes
from tocsin.evaluation.operating_point import OperatingPoint
from tocsin.evaluation.resampling import Row


class Evaluation(BaseModel, frozen=True):
    """docs/evaluation.md defines each figure. One that is None has its reason in `not_estimable`."""

    auroc: float | None
    auprc: float | None
    early_auroc: float | None
    snoozed_auroc: float | None
    specificity_at_80_sensitivity: float | None
    sensitivity_at_80_specificity: float | None
    utility: float | None
    burden: float | None
    early_burden: float | None
    caught: float | None
    late_onsets_caught: float | None
    false_alerts_per_100_days: float | None
    alerts_per_100_days: float | None
    alerts_per_stay_caught: float | None
    indeterminate: float | None
    observed_over_expected: float | None
    patients: int
    stays: int
    septic_stays: int
    known_onsets: int
    hours: int
    flow: list[tuple[str, int]]
    label_lead: float
    model_id: str | None
    operating_point: OperatingPoint | None
    by_hour: dict[str, int | float | None] | None
    snoozed: dict[str, int | float | None] | None
    lead_time: LeadTimes | None
    false_alarms: FalseAlarms | None
    comparisons: dict[str, Comparison]
    differences: dict[str, dict[str, Row]]
    intervals: dict[str, tuple[float, float]]
    not_estimable: dict[str, str]
    baselines: dict[str, Figures]
    notes: list[str]
    cautions: list[str]  # Those of the notes that change how every figure should be read.
    curves: dict[str, list[dict[str, float]]]
    details: Details | None
