"""Drift in the model's inputs, and in how often it cannot tell."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import sqlalchemy as sa

from tocsin.dictionary import VARIABLES
from tocsin.evaluation.drift import MIN_HOURS_A_WEEK, REVIEW_AT, Drift, Sample, drift
from tocsin.service.monitoring.periods import STATUSES, WEEK, Counts, Period, hours_by_unit, week_to
from tocsin.store.tables import tallies

# Where the usual share is near nothing, twice that could be one patient's weekend.
REVIEW_FLOOR = 0.05

_WEEKS_SHOWN = 8


class Week(NamedTuple):
    period: Period
    hours: int
    indeterminate: int

    @property
    def rate(self) -> float | None:
        return self.indeterminate / self.hours if self.hours >= MIN_HOURS_A_WEEK else None


@dataclass(frozen=True)
class Indeterminate:
    weeks: list[Week]  # Newest first.
    usual: float | None

    @property
    def limit(self) -> float | None:
        return None if self.usual is None else max(REVIEW_AT * self.usual, REVIEW_FLOOR)

    def needs_review(self, week: Week) -> bool | None:
        """None stands for too little to tell."""
        return None if self.limit is None or week.rate is None else week.rate > self.limit


def indeterminate(connection: sa.Connection, today: date, baseline: Counts) -> Indeterminate:
    weeks = []
    for period in (week_to(today - WEEK * back) for back in range(_WEEKS_SHOWN)):
        query = sa.select(tallies.c.measure, sa.func.sum(tallies.c.count)).group_by(tallies.c.measure)
        rows = connection.execute(query.where(tallies.c.day.between(*period), tallies.c.measure.in_(STATUSES)))
        hours = {status: int(count) for status, count in rows}
        weeks.append(Week(period, sum(hours.values()), hours.get("indeterminate", 0)))
    usual_hours = hours_by_unit(baseline).total()
    usual = baseline["indeterminate"].total() / usual_hours if usual_hours >= MIN_HOURS_A_WEEK else None
    return Indeterminate(weeks, usual)


def input_drift(baseline: Counts, recent: Counts) -> dict[str, Drift]:
    """Of each variable that was measured in either period."""
    periods = [(hours_by_unit(counts).total(), counts) for counts in (baseline, recent)]
    found = {}
    for name, variable in VARIABLES.items():
        is_laboratory = variable.kind == "laboratory"
        before, after = (
            Sample(hours, {float(edge): count for edge, count in counts[f"value:{name}"].items()}, is_laboratory)
            for hours, counts in periods
        )
        if before.measured or after.measured:
            found[name] = drift(before, after)
    return found
