"""What the ceilings allow, given how common sepsis is in each group.

With prevalence p, FPR = p / (1 - p) * (1 - PPV) / PPV * (1 - FNR) (Chouldechova, 2017). Groups of different
prevalence therefore cannot share a PPV, an FNR and an FPR, unless the score is perfect.
"""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from tocsin.arrays import Floats
from tocsin.audit.cases import Cases
from tocsin.audit.figures import GroupRecord, Interval, Reasons, Record
from tocsin.audit.measures import Measured
from tocsin.audit.specification import Specification
from tocsin.audit.thresholds import candidates, error_rates


class GroupBaseRate(GroupRecord, frozen=True):
    base_rate: float | None
    base_rate_95ci: Interval
    fpr_at_common_ppv: float | None = Field(description="What the lowest common PPV demands, with FNR at its ceiling.")


class Frontier(Record, frozen=True):
    column: str
    groups: list[GroupBaseRate]
    base_rate_difference_pp: float | None = None
    lowest_common_ppv: float | None = Field(
        default=None, description="The lowest PPV that all can share within the ceilings."
    )
    not_estimable: Reasons = Field(default={})


class Tried(Record, frozen=True):
    threshold: float
    worst_fnr: float
    worst_fpr: float


class ThresholdSearch(Record, frozen=True):
    """Over the groups that have the figure. A threshold does not change calibration, so that ceiling has no part."""

    thresholds_tried: int
    thresholds_within_ceilings: int
    lowest_within: float | None
    highest_within: float | None
    best: Tried = Field(description="The threshold at which the worst group is furthest under, or least over.")
    curve: list[Tried]


class Impossibility(Record, frozen=True):
    frontiers: list[Frontier]
    base_rate_difference_pp: float | None = Field(description="The largest within any column.")
    chouldechova_identity_applies: bool | None = Field(description="Whether prevalence differs between groups.")
    lowest_common_ppv: float | None
    jointly_acceptable_region_non_empty: bool | None = Field(
        description="Whether some PPV short of 1 can be shared by all groups within the ceilings."
    )
    frontier_computed_pre_training: bool = Field(description="True on a card that was made with no scores.")
    nsd_violations_anticipated_pre_training: bool | None = Field(
        description="Whether the specification's expected_ppv is below the lowest common one. Null if it has none."
    )
    threshold_search: ThresholdSearch | None
    paper_ref: str = "§3.5"
    code_ref: str = __name__


def implied_fpr(base_rate: float, ppv: float, fnr: float) -> float:
    return base_rate / (1 - base_rate) * (1 - ppv) / ppv * (1 - fnr)


def impossibility(groups: Sequence[Measured], spec: Specification, scored: Cases | None) -> Impossibility:
    frontiers = [_frontier(measured, spec) for measured in groups]
    lowest = max((each.lowest_common_ppv for each in frontiers if each.lowest_common_ppv is not None), default=None)
    differences = [each.base_rate_difference_pp for each in frontiers if each.base_rate_difference_pp is not None]
    expected = spec.expected_ppv
    return Impossibility(
        frontiers=frontiers,
        base_rate_difference_pp=max(differences, default=None),
        chouldechova_identity_applies=max(differences) > 0 if differences else None,
        lowest_common_ppv=lowest,
        jointly_acceptable_region_non_empty=None if lowest is None else lowest < 1,
        frontier_computed_pre_training=scored is None,
        nsd_violations_anticipated_pre_training=None if lowest is None or expected is None else expected < lowest,
        threshold_search=None if scored is None else _search(scored, groups, spec),
    )


def _frontier(measured: Measured, spec: Specification) -> Frontier:
    records, column = measured.records("base_rate"), measured.grouping.column
    rates = [record["base_rate"] for record in records if record["base_rate"] not in (None, 0, 1)]
    ppv = None
    if rates:
        # The group with the most sepsis has the highest line, so it is the first to leave the ceilings.
        caught = max(rates) / (1 - max(rates)) * (1 - spec.acceptable_fnr)
        ppv = caught / (caught + spec.acceptable_fpr) if caught else 0.0
    groups = []
    for at, record in enumerate(records):
        fpr = None
        if record["base_rate"] in rates:
            fpr = implied_fpr(record["base_rate"], ppv, spec.acceptable_fnr) if ppv else 0.0
        else:
            record["not_estimable"]["fpr_at_common_ppv"] = measured.why_not(at, "base_rate")
        groups.append(GroupBaseRate(fpr_at_common_ppv=fpr, **record))
    return Frontier(
        column=column,
        groups=groups,
        base_rate_difference_pp=100 * (max(rates) - min(rates)) if len(rates) > 1 else None,
        lowest_common_ppv=ppv,
        not_estimable={} if rates else {"lowest_common_ppv": "no group has cases both with and without sepsis"},
    )


def _search(cases: Cases, groups: Sequence[Measured], spec: Specification) -> ThresholdSearch | None:
    thresholds = candidates(cases)
    if not len(thresholds) or cases.are_all_septic:
        return None
    fnr, fpr = map(np.fmax.reduce, error_rates(cases, [each.grouping for each in groups], thresholds))
    excess: Floats = np.maximum(fnr - spec.acceptable_fnr, fpr - spec.acceptable_fpr)
    within = thresholds[excess <= 0].tolist()
    tried = [
        Tried(threshold=at, worst_fnr=missed, worst_fpr=false)
        for at, missed, false in zip(thresholds, fnr, fpr, strict=True)
    ]
    return ThresholdSearch(
        thresholds_tried=len(tried),
        thresholds_within_ceilings=len(within),
        lowest_within=min(within, default=None),
        highest_within=max(within, default=None),
        best=tried[excess.argmin()],
        curve=tried[:: len(tried) // 100 + 1],
    )
