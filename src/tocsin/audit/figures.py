"""Figures with their resamples, and the form in which a card holds them.

In an array of figures, position 0 along the last axis is the data's own and the rest are resamples. NaN means that
there is none.
"""

from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from tocsin.arrays import Floats
from tocsin.evaluation.resampling import interval

Interval = Annotated[tuple[float, float] | None, Field(description="A 95% interval. Null if the figure is.")]
Reasons = Annotated[dict[str, str], Field(description="For each figure that is null, why it is not estimable.")]


class Record(
    BaseModel, frozen=True, allow_inf_nan=False, extra="forbid", json_schema_serialization_defaults_required=True
):
    """A part of the card."""


class GroupRecord(Record, frozen=True):
    column: str
    group: str
    n: int = Field(description="Cases: stays or hours, as the card's unit says.")
    stays: int
    not_estimable: Reasons
    resamples_dropped: dict[str, int] = Field(
        description="For each figure, the resamples that lacked a class it needs."
    )


class Gap(Record, frozen=True):
    """The highest group's figure less the lowest's. Chance alone makes it positive: the findings test it."""

    column: str
    metric: str
    gap: float | None
    gap_95ci: Interval
    groups_compared: int
    not_estimable: Reasons


def estimate(name: str, figures: Floats) -> dict[str, Any]:
    """The figure and its percentile interval, under the card's names."""
    return {name: None if np.isnan(figures[0]) else float(figures[0]), f"{name}_95ci": interval(figures)}


def gap(column: str, metric: str, by_group: Floats) -> Gap:
    known = by_group[~np.isnan(by_group[:, 0])]
    if len(known) < 2:
        reason = {"gap": "fewer than two groups have this figure"}
        return Gap(
            column=column, metric=metric, gap=None, gap_95ci=None, groups_compared=len(known), not_estimable=reason
        )
    spread = estimate("gap", np.ptp(known, axis=0))
    return Gap(column=column, metric=metric, groups_compared=len(known), not_estimable={}, **spread)
