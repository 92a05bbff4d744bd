"""Layer 5: whether the score holds up from the earliest stays to the latest."""

import polars as pl
from pydantic import Field

from tocsin.audit.discrimination import GroupPerformance
from tocsin.audit.figures import Interval, Reasons, gap
from tocsin.audit.findings import Tested, against_the_rest, tested
from tocsin.audit.groups import MIMIC_YEARS, PERIOD
from tocsin.audit.measures import Measured
from tocsin.evaluation.reading.stays import NOT_RECORDED

_METRICS = ("auroc", "fnr", "fpr")


class Periods(Tested, frozen=True):
    n_quartiles: int = 0
    quartile_n: list[int] = Field(default=[])
    quartile_auroc: dict[str, float | None] = Field(default={})
    quartiles: list[GroupPerformance] = Field(default=[], description="Stays with no date have a row of their own.")
    quartile_months: dict[str, tuple[str, str]] = Field(default={}, description="Of the first and the last arrival.")
    delta: float | None = Field(default=None, description="The highest quartile's AUROC less the lowest's.")
    delta_95ci: Interval = None
    interpretation: str
    not_estimable: Reasons
    paper_ref: str = "§4.6"
    code_ref: str = __name__


def periods(measured: Measured | str, stays: pl.DataFrame) -> Periods:
    """`measured` is text where there is only a reason for having no periods."""
    if isinstance(measured, str):
        return Periods(interpretation=f"Not estimable: {measured}.", not_estimable={"delta": measured}, **tested([]))
    records = [GroupPerformance(**record) for record in measured.records(*_METRICS)]
    dated = [record for record in records if record.group != NOT_RECORDED]
    spread = gap(PERIOD, "auroc", measured.figures["auroc"][: len(dated)])
    result = tested(list(against_the_rest(measured, _METRICS)))
    if result["findings"]:
        interpretation = "The score did not perform alike in every period."
    elif result["comparisons"]:
        interpretation = "No period is clearly worse than the others."
    else:
        interpretation = "The periods hold too few patients to be compared: a spread of any size could be chance."
    return Periods(
        n_quartiles=len(dated),
        quartile_n=[record.n for record in dated],
        quartile_auroc={record.group: record.auroc for record in dated},
        quartiles=records,
        quartile_months={} if MIMIC_YEARS in stays else _months(measured, stays["arrived_at"]),
        delta=spread.gap,
        delta_95ci=spread.gap_95ci,
        interpretation=interpretation,
        not_estimable={"delta": spread.not_estimable["gap"]} if spread.gap is None else {},
        **result,
    )


def _months(measured: Measured, arrived: pl.Series) -> dict[str, tuple[str, str]]:
    """Months and not days, since the first and last day are each one patient's."""
    dated = pl.DataFrame({"period": measured.grouping.of_stay, "month": arrived.dt.truncate("1mo")}).drop_nulls()
    spans = dated.group_by("period").agg(first=pl.min("month"), last=pl.max("month")).sort("period")
    return {measured.grouping.names[at]: (f"{first:%Y-%m}", f"{last:%Y-%m}") for at, first, last in spans.rows()}
