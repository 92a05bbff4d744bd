"""Layer 3: who is missed, who is alerted on for nothing, and for whom the model declines to answer."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from tocsin.audit.ceilings import Checks
from tocsin.audit.figures import Gap, GroupRecord, Interval, gap
from tocsin.audit.findings import Tested, against_the_rest, tested
from tocsin.audit.measures import RATES, Measured
from tocsin.audit.specification import Specification

_CRITERION_METRICS = {"equalized_odds": ("fnr", "fpr"), "calibration": ("ece",), "demographic_parity": ("alert_rate",)}


class GroupErrors(GroupRecord, frozen=True):
    """A violation is null where its rate is not estimable, and a margin is given only for a violation."""

    tp: int
    fn: int
    fp: int
    tn: int
    fnr: float | None
    fnr_95ci: Interval
    fpr: float | None
    fpr_95ci: Interval
    ppv: float | None
    ppv_95ci: Interval
    alert_rate: float | None
    alert_rate_95ci: Interval
    abstention: float | None = Field(description="The share of scores that are indeterminate. They raise no alert.")
    abstention_95ci: Interval
    fnr_threshold: float
    fpr_threshold: float
    fnr_violation: bool | None
    fpr_violation: bool | None
    fnr_margin: float | None
    fpr_margin: float | None


class Fairness(Tested, frozen=True):
    group_cols: list[str]
    groups: list[GroupErrors] = Field(description="Everyone, and then each group.")
    criterion_gaps: list[Gap]
    nsd_violations: list[str]
    action_required: str
    paper_ref: str = "§4.4"
    code_ref: str = __name__


def fairness(overall: Measured, groups: Sequence[Measured], spec: Specification, checks: Checks) -> Fairness:
    return Fairness(
        group_cols=[each.grouping.column for each in groups],
        groups=[
            _errors(fields, each, at, spec)
            for each in (overall, *groups)
            for at, fields in enumerate(each.records(*RATES, "abstention"))
        ],
        criterion_gaps=[
            gap(each.grouping.column, metric, each.figures[metric])
            for each in groups
            for metric in _CRITERION_METRICS[spec.fairness_criterion]
        ],
        nsd_violations=list(map(str, checks.breaches)),
        action_required=_action(checks),
        **tested([found for each in groups for found in against_the_rest(each, ["fnr", "fpr", "abstention"])]),
    )


def _errors(fields: dict[str, Any], measured: Measured, group: int, spec: Specification) -> GroupErrors:
    (tn, fp), (fn, tp) = measured.counts[group, :, :, 0].astype(int).tolist()
    for metric in ("fnr", "fpr"):
        rate, ceiling = fields[metric], spec.ceilings[metric]
        is_over = None if rate is None else rate > ceiling
        fields[f"{metric}_threshold"], fields[f"{metric}_violation"] = ceiling, is_over
        fields[f"{metric}_margin"] = rate - ceiling if is_over else None
    return GroupErrors(tp=tp, fn=fn, fp=fp, tn=tn, **fields)


def _action(checks: Checks) -> str:
    if checks.breaches:
        return (
            "Tell the stakeholders named in the specification before any decision to use this score or to go on "
            "using it. Then change the model or its threshold, or have the committee revise the ceilings, and audit "
            "again."
        )
    if checks.unchecked:
        return (
            "Get the data that is lacking, merge the groups that are too small, or have the committee revise the "
            "specification, and audit again."
        )
    return "The ceilings call for none. The committee should weigh the findings and limits before it decides."
