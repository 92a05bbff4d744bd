"""What the board adds to those patients who are on screen: a trend, and what became of their last alert."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

import sqlalchemy as sa

from tocsin.service.alerts.life_cycle import Alert, find_alerts
from tocsin.service.alerts.states import ANSWERED, SHADOW
from tocsin.service.board.charts import Hour, Span, Trend, trend_of
from tocsin.service.board.roster import Entry
from tocsin.service.board.scale import Scale, scale_of
from tocsin.service.core import Service
from tocsin.store.tables import alerts, scores

TREND_HOURS = 24


class Row(NamedTuple):
    entry: Entry
    scale: Scale
    trend: Trend
    answered: Alert | None  # While the answer can be taken back.
    shadow: Alert | None  # A recent alert that nobody was told of.


def rows_for(service: Service, connection: sa.Connection, entries: Sequence[Entry]) -> list[Row]:
    now, ids = service.clock.now(), {entry.occupant.patient_id for entry in entries}
    span = Span(now - timedelta(hours=TREND_HOURS), now)
    recorded = defaultdict(list)
    query = sa.select(*scores.c["patient_id", "stay_id", "time", "risk", "status"]).order_by(scores.c.time)
    is_wanted = scores.c.patient_id.in_(ids) & scores.c.time.between(*span)
    for patient_id, stay_id, *hour in connection.execute(query.where(is_wanted)):
        recorded[patient_id].append((stay_id, Hour(*hour)))
    last_alerts = {
        (alert["patient_id"], alert["admission_id"]): alert
        for alert in find_alerts(connection, alerts.c.patient_id.in_(ids))
    }
    snoozed_since = now - timedelta(hours=service.model.policy.repeats.quiet_hours)

    rows = []
    for entry in entries:
        one, scale = entry.occupant, scale_of(service.model, entry.occupant.setting)
        # A trend runs on through a transfer, but not across an admission that is open beside this one.
        others = {other.stay_id for other in service.census.by_patient.get(one.patient_id, [])} - {one.stay_id}
        hours = [hour for stay_id, hour in recorded[one.patient_id] if stay_id not in others]
        trend = trend_of([*hours, Hour(now, one.risk, entry.standing.status)], scale, span)
        last = last_alerts.get((one.patient_id, one.admission_id))
        is_answered = last and entry.is_live and last["state"] == ANSWERED and last["paused_until"] > now
        is_shadow = last and not entry.is_live and last["state"] == SHADOW and last["time"] >= snoozed_since
        rows.append(Row(entry, scale, trend, last if is_answered else None, last if is_shadow else None))
    return rows
