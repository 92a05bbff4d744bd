"""Layer 2: whether a risk means what it says, in every group."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from pydantic import Field

from tocsin.arrays import Flags, Floats
from tocsin.audit.calibration_line import Coefficient, calibration_line
from tocsin.audit.cases import Cases
from tocsin.audit.figures import Gap, GroupRecord, Interval, Record, gap
from tocsin.audit.findings import MIN_PATIENTS, Comparison, Finding, Tested, tested, title
from tocsin.audit.measures import NOT_PROBABILITIES, Measured
from tocsin.evaluation.batches import slices
from tocsin.evaluation.bins import BINS, EQUAL_WIDTH_EDGES, bin_of, equal_count_edges
from tocsin.evaluation.ranking import scored_rows

_Z = 1.959964
_IDEAL = {"intercept": 0.0, "slope": 1.0}
_MEANINGS = {
    ("intercept", True): "risks are too low",
    ("intercept", False): "risks are too high",
    ("slope", True): "risks vary less than they should",
    ("slope", False): "risks are too extreme",
}


class Bin(Record, frozen=True):
    n: int
    mean_risk: float
    observed: float


class GroupCalibration(GroupRecord, frozen=True):
    ece: float | None = Field(description="Expected calibration error over ten bins of equal width.")
    ece_95ci: Interval
    ece_equal_count: float | None
    ece_equal_count_95ci: Interval
    intercept: float | None = None
    intercept_95ci: Interval = None
    slope: float | None = None
    slope_95ci: Interval = None
    reliability: list[Bin] = Field(default=[])
    reliability_equal_count: list[Bin] = Field(default=[])


class Calibration(Tested, frozen=True):
    groups: list[GroupCalibration] = Field(description="Everyone, and then each group. Here n counts rows of scores.")
    ece_difference: list[Gap]
    calibration_threshold_specified: bool
    note: str
    paper_ref: str = "§4.3"
    code_ref: str = __name__


def calibration(cases: Cases, overall: Measured, groups: Sequence[Measured], has_ceiling: bool) -> Calibration:
    records: list[GroupCalibration] = []
    comparisons: list[Comparison] = []
    for measured in (overall, *groups):
        for group, fields in enumerate(measured.records("ece", "ece_equal_count")):
            of_hours, line = _from_hours(cases, measured.grouping.holds(group))
            records.append(_with_line(fields | of_hours, line))
            if min(measured.septic_patients[group], measured.other_patients[group]) >= MIN_PATIENTS:
                comparisons += _against_the_ideal(records[-1], line)

    note = "The ceiling applies to the bins of equal width." if has_ceiling else "The specification sets no ceiling."
    if cases.is_hourly:
        note = f"A risk is a probability for one hour, so calibration is judged by the hour. {note}"
    return Calibration(
        groups=records,
        ece_difference=[gap(each.grouping.column, "ece", each.figures["ece"]) for each in groups],
        calibration_threshold_specified=has_ceiling,
        note=note,
        **tested(comparisons),
    )


def _from_hours(cases: Cases, is_member: pl.Expr) -> tuple[dict[str, Any], dict[str, Coefficient | str]]:
    """The fields that a group's hours give, and its calibration line."""
    risk, label, patient = scored_rows(cases.hours, cases.is_counted & is_member)
    if not cases.has_probabilities:
        return {"n": len(risk)}, dict.fromkeys(_IDEAL, NOT_PROBABILITIES)
    edges = {"reliability": EQUAL_WIDTH_EDGES, "reliability_equal_count": equal_count_edges(np.sort(risk))}
    fields = {name: _bins(each, risk, label) for name, each in edges.items()}
    return {"n": len(risk), **fields}, calibration_line(risk, label, patient)


def _bins(edges: Floats, risk: Floats, label: Flags) -> list[Bin]:
    sums = np.zeros((3, BINS))
    for part in slices(len(risk)):
        bins = bin_of(edges, risk[part])
        sums += [np.bincount(bins, amounts, BINS) for amounts in (None, risk[part], label[part])]
    return [Bin(n=int(rows), mean_risk=risks / rows, observed=septic / rows) for rows, risks, septic in sums.T if rows]


def _with_line(fields: dict[str, Any], line: dict[str, Coefficient | str]) -> GroupCalibration:
    for name, fitted in line.items():
        if isinstance(fitted, str):
            fields["not_estimable"][name] = fitted
        else:
            reach = _Z * fitted.standard_error
            fields |= {name: fitted.value, f"{name}_95ci": (fitted.value - reach, fitted.value + reach)}
    return GroupCalibration(**fields)


def _against_the_ideal(of: GroupRecord, line: dict[str, Coefficient | str]) -> Iterator[Comparison]:
    for name, fitted in line.items():
        if not isinstance(fitted, str):
            value, ideal = fitted.value, _IDEAL[name]
            meaning = f"{_MEANINGS[name, value > ideal]} (calibration {name} {value:.2f}, where {ideal:g} is right)"
            text = f"{title(of.column, of.group)}: {meaning}."
            finding = Finding(column=of.column, group=of.group, metric=name, value=value, reference=ideal, text=text)
            yield Comparison(finding, abs(value - ideal), abs(value - ideal) / max(fitted.standard_error, 1e-12))
