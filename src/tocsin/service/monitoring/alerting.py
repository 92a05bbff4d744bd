"""How many alerts there are, and what becomes of them."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from tocsin.service.alerts.states import ANSWERS, CLOSED, OPEN, SUPERSEDED
from tocsin.service.monitoring.periods import WEEK, Counts, hours_by_unit
from tocsin.store.tables import alerts

_ALERT = alerts.c


class Load(NamedTuple):
    """Of one unit. Its alerts include those that shadow mode told nobody of."""

    hours: int = 0
    alerts: int = 0
    open: int = 0
    escalated: int = 0

    @property
    def per_100_days(self) -> float | None:
        return 100 * 24 * self.alerts / self.hours if self.hours else None


@dataclass(frozen=True)
class Answers:
    """Over the last seven days."""

    counts: dict[str, int]
    never: int  # Replaced or closed with no answer.
    waits: dict[float, timedelta]  # By quantile; empty if nobody answered.


def loads(connection: sa.Connection, recent: Counts) -> dict[str, Load]:
    query = sa.select(_ALERT.unit, sa.func.count(), sa.func.count(_ALERT.escalated_at)).group_by(_ALERT.unit)
    waiting = {unit: counts for unit, *counts in connection.execute(query.where(_ALERT.state.in_(OPEN)))}
    hours = hours_by_unit(recent)
    return {
        unit: Load(hours[unit], recent["alert"][unit], *waiting.get(unit, ())) for unit in sorted({*hours, *waiting})
    }


def answers(connection: sa.Connection, now: datetime) -> Answers:
    query = sa.select(_ALERT.state, _ALERT.answer, _ALERT.raised_at, _ALERT.answered_at)
    rows = connection.execute(query.where((_ALERT.raised_at > now - WEEK) | (_ALERT.answered_at > now - WEEK))).all()
    # An alert that was raised again still holds its earlier answer, which did not answer this raising.
    answered = [row for row in rows if row.answered_at and row.answered_at >= row.raised_at]
    counts = Counter(row.answer for row in rows)
    seconds = [(row.answered_at - row.raised_at).total_seconds() for row in answered]
    return Answers(
        {answer: counts[answer] for answer in ANSWERS},
        sum(row.state in (CLOSED, SUPERSEDED) for row in rows),
        {share: timedelta(seconds=float(np.quantile(seconds, share))) for share in (0.5, 0.9) if seconds},
    )
