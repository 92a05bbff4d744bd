"""Thresholds that hold a sensitivity or an alert budget in new patients, at a stated confidence.

Thresholds are tested in a fixed order from the safe end, and the search stops at the first that fails. To choose a bad
one it must then pass the first bad one in the order, so the chance of that is one test's, however uneven the curve.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import takewhile
from math import ceil, log
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from tocsin.arrays import Floats
from tocsin.errors import InputError
from tocsin.evaluation.burden import per_100_days

CONFIDENCE = 0.9

# The bound on an alert rate is an approximation, which needs this many patients and this many alerts in the budget.
MIN_PATIENTS, _MIN_ALERTS = 50, 20


class Guarantee(BaseModel, frozen=True):
    sensitivity: float | None = None
    alerts_per_100_days: float | None = None
    confidence: float = CONFIDENCE

    def __str__(self) -> str:
        promises = []
        if self.sensitivity:
            promises.append(f"catches at least {self.sensitivity * 100:g}% of septic stays")
        if self.alerts_per_100_days:
            promises.append(f"raises at most {self.alerts_per_100_days:g} alerts per 100 patient-days")
        return f"{' and '.join(promises)}, with {self.confidence * 100:g}% confidence"

    def error(self, models: int = 1) -> float:
        """The chance of a false pass that each test may take. Two promises share it, as do models to choose among."""
        return (1 - self.confidence) / models / (2 if self.sensitivity and self.alerts_per_100_days else 1)


class Counts(NamedTuple):
    """For each patient, at one threshold."""

    septic: Floats  # Stays with a known onset.
    caught: Floats
    hours: Floats
    alerts: Floats


def least_sensitivity(counts: Counts, error: float) -> float:
    """Clopper and Pearson's exact bound. A patient's several stays are taken to stand or fall together."""
    return _binomial_bound(float(counts.caught.sum() / counts.septic.sum()), _independent_onsets(counts.septic), error)


def most_alerts(counts: Counts, error: float) -> float:
    """Per 100 patient-days. Alerts come in runs from a few patients, so the bound is a gamma's, which has that skew.

    It allows for one more patient as noisy as the noisiest, whom a small sample may well have missed.
    """
    from scipy.special import gammaincinv

    excess = counts.alerts - counts.hours * counts.alerts.sum() / counts.hours.sum()
    unseen = max(excess.max(), 1)
    mean, variance = counts.alerts.sum() + unseen, np.square(excess).sum() + unseen**2
    return float(per_100_days(gammaincinv(mean**2 / variance, 1 - error) * variance / mean, counts.hours.sum()))


def check_enough_for(guarantee: Guarantee, septic: Floats, hours: Floats, share: float, models: int = 1) -> None:
    """These are of the patients who will set the threshold, who are this share of all that were given."""

    def refuse(who: str, have: float, need: float) -> InputError:
        return InputError(
            f"Too few {who} for a threshold that {guarantee}, so nothing was saved. It takes {ceil(need):,} to set it "
            f"on, and there are {have:,.0f}. That is about {ceil(ceil(need) / share):,} in the data as a whole."
        )

    if guarantee.sensitivity:
        have, need = _independent_onsets(septic), log(guarantee.error(models)) / log(guarantee.sensitivity)
        if have < need:
            raise refuse("septic patients with a known onset", have // 1, need)
    if guarantee.alerts_per_100_days:
        at_the_least = per_100_days(np.array(_MIN_ALERTS), hours.mean()) if len(hours) else 0
        if len(hours) < (need := max(MIN_PATIENTS, float(at_the_least) / guarantee.alerts_per_100_days)):
            raise refuse("patients", len(hours), need)


def guaranteed_threshold(
    guarantee: Guarantee, thresholds: Sequence[float], count: Callable[[float], Counts], models: int = 1
) -> float:
    """`thresholds` rise, and owe nothing to these patients. Given both promises, it takes the fewest alerts."""
    sensitivity, budget, error = guarantee.sensitivity, guarantee.alerts_per_100_days, guarantee.error(models)
    least = cache(lambda at: least_sensitivity(count(at), error))
    most = cache(lambda at: most_alerts(count(at), error))
    sensitive = list(takewhile(lambda at: least(at) >= sensitivity, thresholds)) if sensitivity else []
    if sensitivity and not sensitive:
        raise _never_sensitive(count(thresholds[0]), sensitivity, error)
    if not budget:
        return sensitive[-1]
    affordable = list(takewhile(lambda at: most(at) <= budget, reversed(thresholds)))
    if not affordable:
        raise InputError(
            f"No threshold can be shown to keep within {budget:g} alerts per 100 patient-days, so nothing was saved. "
            "Vital signs of shock alert whatever the threshold, and the lowest budget that these patients "
            f"support is {ceil(most(thresholds[-1]))}."
        )
    if not sensitivity:
        return affordable[-1]
    if sensitive[-1] < affordable[-1]:
        raise InputError(
            f"--sensitivity and --alerts-per-100-days conflict, so nothing was saved. A sensitivity of {sensitivity:g} "
            f"needs a budget of about {ceil(most(sensitive[-1]))}, and a budget of {budget:g} allows a sensitivity of "
            f"about {least(affordable[-1]) // 0.01 / 100:g}. More patients would narrow the gap a little."
        )
    return sensitive[-1]


def _independent_onsets(septic: Floats) -> float:
    """Kish's effective number: that of the septic patients, if each has one septic stay."""
    return float(septic.sum() ** 2 / max(np.square(septic).sum(), 1))


def _binomial_bound(share: float, trials: float, error: float) -> float:
    from scipy.special import betaincinv

    return float(betaincinv(share * trials, (1 - share) * trials + 1, error)) if share else 0.0


def _never_sensitive(counts: Counts, sensitivity: float, error: float) -> InputError:
    share, have = float(counts.caught.sum() / counts.septic.sum()), _independent_onsets(counts.septic)
    multiples = (ceil(have * 1.1**step) for step in range(1, 60))
    need = next((each for each in multiples if _binomial_bound(share, each, error) >= sensitivity), None)
    return InputError(
        f"No threshold can be shown to catch {sensitivity * 100:g}% of septic stays, so nothing was saved. The lowest "
        f"catches {counts.caught.sum():,.0f} of the {counts.septic.sum():,.0f} that it is set on. "
        + (
            f"At that rate it takes about {need:,} of them, or {need / have:.1f} times the data."
            if need
            else "The others are indeterminate, normal or already being treated in the hours before onset."
        )
    )
