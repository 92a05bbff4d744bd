"""Whether PPV and NPV are shown to be above stated floors, and how many patients it takes to show that."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import polars as pl
from pydantic import BaseModel

from tocsin.arrays import Integers
from tocsin.evaluation.counts import CELLS, counts_by_patient, judge_by_hour
from tocsin.evaluation.operating_point import at_threshold
from tocsin.evaluation.snoozed import judge_snoozed

ALPHA = 0.05
POWER = 0.95


@dataclass(frozen=True)
class Floors:
    ppv: float
    npv: float


PAPER_FLOORS = {"icu": Floors(ppv=0.20, npv=0.98), "ed": Floors(ppv=0.10, npv=0.98)}


class FloorTest(BaseModel, frozen=True):
    floor: float
    estimate: float
    lower_bound: float  # One-sided, at 95%.
    p_value: float
    is_met: bool
    patients: int
    design_effect: float  # How many of these hours are worth one independent hour.
    patients_needed: int | None  # If the estimate is the truth. None unless it is above the floor.


def floor_tests(
    hours: pl.DataFrame, floors: Floors, threshold: float | None = None, snoozed: bool = True
) -> dict[str, FloorTest | None]:
    """For "ppv" and "npv", at this threshold or else by `status`. The paper's floors are for the snoozed protocol."""
    judge = judge_snoozed if snoozed else judge_by_hour
    tp, fp, fn, tn = counts_by_patient(at_threshold(hours, threshold), judge)[CELLS].to_numpy().T
    return {"ppv": floor_test(tp, fp, floors.ppv), "npv": floor_test(tn, fn, floors.npv)}


def floor_test(right: Integers, wrong: Integers, floor: float) -> FloorTest | None:
    """One-sided, from each patient's right and wrong calls. None unless two patients have any.

    It is the exact binomial test on the effective number of calls: their number over the design effect.
    """
    from scipy.special import betainc, betaincinv

    if not 0 < floor < 1:
        raise ValueError(f"A floor must be between 0 and 1, not {floor:g}.")
    calls = right + wrong
    if (calls > 0).sum() < 2:
        return None
    estimate, design_effect = float(right.sum() / calls.sum()), _design_effect(right, calls)
    effective = calls.sum() / design_effect
    shape = estimate * effective, (1 - estimate) * effective + 1
    p_value = betainc(*shape, floor) if estimate else 1.0
    needed = math.ceil(calls_needed(estimate, floor) / effective * len(calls)) if estimate > floor else None
    return FloorTest(
        floor=floor,
        estimate=estimate,
        lower_bound=betaincinv(*shape, ALPHA) if estimate else 0.0,
        p_value=p_value,
        is_met=bool(p_value < ALPHA),
        patients=len(calls),
        design_effect=design_effect,
        patients_needed=needed,
    )


def calls_needed(expected: float, floor: float, alpha: float = ALPHA, power: float = POWER) -> int:
    """How many independent alarms (PPV) or quiet hours (NPV) show a rate of `expected` to be above the floor."""
    if not 0 < floor < expected <= 1:
        raise ValueError(f"The expected rate must be above the floor of {floor:g} and at most 1, not {expected:g}.")
    z, margin = NormalDist().inv_cdf, expected - floor
    spread = z(1 - alpha) * math.sqrt(floor * (1 - floor)) + z(power) * math.sqrt(expected * (1 - expected))
    # The last term corrects for continuity, since the test is exact.
    return math.ceil((spread / margin) ** 2 + 1 / margin)


def _design_effect(right: Integers, calls: Integers) -> float:
    """The variance of the rate between patients, over what independent calls would give it. Never under 1."""
    rate, patients = right.sum() / calls.sum(), (calls > 0).sum()
    if rate in (0, 1):
        # Nothing shows how alike a patient's calls are, so they are taken as one.
        return float((calls**2).sum() / calls.sum())
    between = ((right - rate * calls) ** 2).sum() * patients / (patients - 1)
    return max(float(between / (calls.sum() * rate * (1 - rate))), 1.0)
