"""Layer 1: whether the score tells sepsis from no sepsis equally well in every group and at every site."""

from collections.abc import Sequence

from pydantic import Field

from tocsin.audit.figures import Gap, GroupRecord, Interval, Reasons, gap
from tocsin.audit.findings import Tested, against_the_rest, tested
from tocsin.audit.measures import Measured
from tocsin.audit.spurious import SpuriousIndex

SITE_METRICS = ("auroc", "fnr", "fpr", "ece")


class GroupAuroc(GroupRecord, frozen=True):
    auroc: float | None
    auroc_95ci: Interval


class GroupPerformance(GroupAuroc, frozen=True):
    fnr: float | None
    fnr_95ci: Interval
    fpr: float | None
    fpr_95ci: Interval


class SitePerformance(GroupPerformance, frozen=True):
    ece: float | None
    ece_95ci: Interval


class Discrimination(Tested, frozen=True):
    auroc_overall: float | None
    auroc_overall_95ci: Interval
    groups: list[GroupAuroc] = Field(description="Everyone, and then each group.")
    invariance_testable: bool
    sites: list[SitePerformance]
    site_spread: list[Gap]
    assumption_violations: list[str]
    sci: float | None = Field(description="The spurious correlation index.")
    sci_detail: SpuriousIndex | None
    not_estimable: Reasons
    paper_ref: str = "§4.2"
    code_ref: str = __name__


def discrimination(
    overall: Measured, groups: Sequence[Measured], sites: Measured | str, index: SpuriousIndex | str
) -> Discrimination:
    """`sites` and `index` are text where there is only a reason for having none."""
    records = [GroupAuroc(**record) for each in (overall, *groups) for record in each.records("auroc")]
    comparisons = [
        comparison for each in groups if each is not sites for comparison in against_the_rest(each, ["auroc"])
    ]
    reasons = {f"{name}_overall": reason for name, reason in records[0].not_estimable.items()}
    by_site, spread = [], []
    if isinstance(sites, str):
        reasons["site_spread"] = sites
    else:
        by_site = [SitePerformance(**record) for record in sites.records(*SITE_METRICS)]
        spread = [gap("site", metric, sites.figures[metric]) for metric in SITE_METRICS]
        comparisons += against_the_rest(sites, ["auroc", "fnr", "fpr"])
    return Discrimination(
        auroc_overall=records[0].auroc,
        auroc_overall_95ci=records[0].auroc_95ci,
        groups=records,
        invariance_testable=bool(by_site),
        sites=by_site,
        site_spread=spread,
        assumption_violations=[] if by_site else [f"single_environment: invariance cannot be tested, since {sites}"],
        sci=None if isinstance(index, str) else index.index,
        sci_detail=None if isinstance(index, str) else index,
        not_estimable=reasons | ({"sci": index} if isinstance(index, str) else {}),
        **tested(comparisons),
    )
