"""The last seven days, and the baseline that they are compared with."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from tocsin.service.trail import note
from tocsin.store.settings import get_setting, set_setting
from tocsin.store.tables import tallies

STATUSES = ("low", "high", "indeterminate")
DAY, WEEK, BASELINE = timedelta(days=1), timedelta(days=7), timedelta(days=28)

Counts = defaultdict[str, Counter[str]]  # By measure, then label.


class Period(NamedTuple):
    first: date
    last: date  # Included.


def week_to(today: date) -> Period:
    return Period(today - WEEK + DAY, today)


def baseline_period(connection: sa.Connection, today: date) -> Period | None:
    """It grows to four weeks, and never overlaps the last seven days. None until it has one week."""
    reset = get_setting(connection, "baseline_from")
    first = date.fromisoformat(reset) if reset else connection.scalar(sa.select(sa.func.min(tallies.c.day)))
    if first is None or today - first < 2 * WEEK - DAY:
        return None
    return Period(first, min(first + BASELINE - DAY, today - WEEK))


def reset_baseline(connection: sa.Connection, today: date, actor: str) -> None:
    set_setting(connection, "baseline_from", today.isoformat())
    note(connection, actor, "reset the monitoring baseline", first_day=today.isoformat())


def counts_in(connection: sa.Connection, period: Period | None) -> Counts:
    counts: Counts = defaultdict(Counter)
    if period:
        kind = tallies.c.measure, tallies.c.label
        query = sa.select(*kind, sa.func.sum(tallies.c.count)).where(tallies.c.day.between(*period)).group_by(*kind)
        for measure, label, count in connection.execute(query):
            counts[measure][label] = int(count)
    return counts


def hours_by_unit(counts: Counts) -> Counter[str]:
    return sum((counts[status] for status in STATUSES), Counter())
