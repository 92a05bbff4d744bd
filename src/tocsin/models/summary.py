"""A hospital's data in a few numbers, kept with a model so that `adapt` can say what differs elsewhere."""

from pydantic import BaseModel


class Charted(BaseModel, frozen=True):
    median: float
    edges: list[float]
    hours: list[int]  # With a value up to each edge, and then over the last.


class Summary(BaseModel, frozen=True):
    stays: int
    hours: int
    age_quartiles: list[float] | None
    mean_risk: float
    high: float  # Like `indeterminate`, a share of hours.
    indeterminate: float
    unobserved: float  # Indeterminate for want of any vital sign.
    doubts: dict[str, float]  # The commonest other reasons, with their shares of hours.
    alerts_per_100_days: float
    variables: dict[str, Charted]
