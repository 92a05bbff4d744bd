"""Whether a model's inputs, or how often it abstains, have moved since a baseline. It needs only counts."""

from collections.abc import Mapping
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

# A week with this many times the usual share of indeterminate hours calls for a review of the model. COMPOSER's
# paper names no limit.
REVIEW_AT = 2.0
MIN_HOURS_A_WEEK = 100

# Changes smaller than these come with the seasons and the mix of patients, however sure one is of them.
MIN_DISTANCE, MIN_RATIO = 0.2, 2.0

# One patient's values are much alike, so chance goes by patients, and counts of hours do not say how many those
# were. What is charted at the bedside may come hourly from a few patients, as a ventilator's settings do.
_VALUES_A_PATIENT, _RESULTS_A_PATIENT = 96, 16

_CHANCE = 0.001
_KOLMOGOROV = sqrt(-np.log(_CHANCE / 2) / 2)
_LARGEST_USEFUL_LIMIT = 0.8


class Sample(NamedTuple):
    """One variable over one period."""

    hours: int  # Scored, whether or not it was measured in them.
    bins: Mapping[float, int]  # The hours in which it was, by the lower edge of the value's bin.
    is_laboratory: bool = False

    @property
    def measured(self) -> int:
        return sum(self.bins.values())

    @property
    def per_day(self) -> float:
        return 24 * self.measured / self.hours if self.hours else 0.0


class Drift(NamedTuple):
    """None stands for too little to tell."""

    usual_per_day: float  # Hours with a measurement, in each patient-day.
    recent_per_day: float
    frequency_changed: bool | None
    distance: float | None  # The widest gap between the two cumulative distributions, from 0 to 1.
    limit: float | None

    @property
    def values_shifted(self) -> bool | None:
        return None if self.distance is None or self.limit is None else self.distance > self.limit

    @property
    def has_drifted(self) -> bool:
        return bool(self.frequency_changed or self.values_shifted)


def drift(baseline: Sample, recent: Sample) -> Drift:
    changed = _frequency_changed(baseline, recent) if baseline.hours and recent.hours else None
    return Drift(baseline.per_day, recent.per_day, changed, *_distance(baseline, recent))


def _values_a_patient(sample: Sample) -> float:
    return (
        max(_RESULTS_A_PATIENT, _VALUES_A_PATIENT * sample.per_day / 24) if sample.is_laboratory else _VALUES_A_PATIENT
    )


def _frequency_changed(baseline: Sample, recent: Sample) -> bool | None:
    """With no change, the measured patients fall into the two periods as the hours do: a binomial test."""
    each = max(map(_values_a_patient, (baseline, recent)))
    before, after = baseline.measured / each, recent.measured / each
    share = recent.hours / (baseline.hours + recent.hours)
    if recent.per_day * MIN_RATIO < baseline.per_day and betainc(before, after + 1, 1 - share) < _CHANCE:
        return True
    if recent.per_day > baseline.per_day * MIN_RATIO and betainc(after, before + 1, share) < _CHANCE:
        return True
    would_notice_a_stop = (1 - share) ** before < _CHANCE
    return False if would_notice_a_stop else None


def _distance(*samples: Sample) -> tuple[float, float] | tuple[None, None]:
    """Kolmogorov and Smirnov's, with its limit."""
    if not all(sample.hours and sample.measured for sample in samples):
        return None, None
    by_chance = _KOLMOGOROV * sqrt(sum(_values_a_patient(sample) / sample.measured for sample in samples))
    if by_chance > _LARGEST_USEFUL_LIMIT:
        return None, None
    edges = sorted({edge for sample in samples for edge in sample.bins})
    before, after = (np.cumsum([sample.bins.get(edge, 0) for edge in edges]) / sample.measured for sample in samples)
    return float(np.abs(before - after).max()), max(MIN_DISTANCE, by_chance)
