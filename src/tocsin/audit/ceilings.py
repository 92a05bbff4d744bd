"""Each group's figures against the specification's ceilings."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic import Field

from tocsin.audit.figures import Interval, Record, estimate
from tocsin.audit.findings import title
from tocsin.audit.measures import Measured


class Check(Record, frozen=True):
    column: str
    group: str
    metric: str
    value: float
    value_95ci: Interval
    patients: int = Field(description="Those on whom the figure rests.")
    ceiling: float
    margin: float  # Above the ceiling if positive.

    def __str__(self) -> str:
        return (
            f"{title(self.column, self.group)}: {self.metric.upper()} {self.value:.3f} is above "
            f"acceptable_{self.metric} {self.ceiling:g} by {self.margin:.3f}"
        )


class Unchecked(Record, frozen=True):
    column: str
    group: str | None  # None for the whole column.
    metric: str
    reason: str


class Checks(NamedTuple):
    breaches: list[Check]
    uncertain: list[Check]  # Within the ceiling, but chance could have put them there.
    unchecked: list[Unchecked]


def check_ceilings(groups: Sequence[Measured], ceilings: Mapping[str, float], absent: Mapping[str, str]) -> Checks:
    """By point estimate, at any group size. `absent` gives the reason for each column that could not be audited."""
    checks = Checks([], [], [])
    for column, reason in absent.items():
        checks.unchecked.extend(Unchecked(column=column, group=None, metric=name, reason=reason) for name in ceilings)
    for measured in groups:
        column = measured.grouping.column
        for at, group in enumerate(measured.grouping.names):
            for metric, ceiling in ceilings.items():
                found = estimate("value", measured.figures[metric][at])
                if found["value"] is None:
                    reason = measured.why_not(at, metric)
                    checks.unchecked.append(Unchecked(column=column, group=group, metric=metric, reason=reason))
                    continue
                found["patients"] = int(measured.patients_behind(metric)[at])
                margin = found["value"] - ceiling
                check = Check(column=column, group=group, metric=metric, ceiling=ceiling, margin=margin, **found)
                if margin > 0:
                    checks.breaches.append(check)
                elif _could_be(check) > ceiling:
                    checks.uncertain.append(check)
    # Missed sepsis comes first, however many other breaches there are.
    checks.breaches.sort(key=lambda check: (check.metric != "fnr", -check.margin))
    return checks


def _could_be(check: Check) -> float:
    """The interval's upper end. No error among a few patients resamples to 0, so the exact binomial limit backs it."""
    with_no_error = 0 if check.metric == "ece" else 1 - 0.025 ** (1 / check.patients)
    return max(check.value_95ci[1] if check.value_95ci else 1, with_no_error)
