"""Raising, moving, escalating and closing alerts: all that the service does to them by itself."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

import sqlalchemy as sa

from tocsin.models import Model
from tocsin.service.alerts.notices import Notices
from tocsin.service.alerts.states import ANSWERED, ANSWERS, CLOSED, OPEN, RAISED, SHADOW, SUPERSEDED
from tocsin.service.alerts.units import Unit, Units, load_units
from tocsin.service.census import NO_UNIT, Census, Occupant
from tocsin.service.live.chart import Chart
from tocsin.service.ownership import Ownership
from tocsin.service.trail import SERVICE, note
from tocsin.store.database import Database
from tocsin.store.tables import alerts

Alert = dict[str, Any]  # A row of the table.

_ALERT = alerts.c
# Open, or answered with a reminder to come.
IS_PENDING = _ALERT.state.in_(OPEN) | _ALERT.due_at.is_not(None)
_PAUSES = sa.select(
    _ALERT.patient_id, _ALERT.admission_id, _ALERT.answered_at, _ALERT.paused_until, _ALERT.answer
).where(_ALERT.patient_id.in_(sa.bindparam("patients")), _ALERT.answered_at.is_not(None))


def find_alerts(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Alert]:
    """Oldest first."""
    return [
        dict(row) for row in connection.execute(sa.select(alerts).where(*conditions).order_by(_ALERT.id)).mappings()
    ]


def change(connection: sa.Connection, alert: Alert, actor: str, action: str, **changes: Any) -> None:
    alert |= changes
    connection.execute(alerts.update().where(_ALERT.id == alert["id"]), changes)
    note(connection, actor, action, alert["patient_id"], alert=alert["uuid"], unit=alert["unit"])


class Alerts:
    def __init__(
        self, database: Database, ownership: Ownership, model: Model, census: Census, notices: Notices
    ) -> None:
        self._database, self._ownership, self._model = database, ownership, model
        self._census, self._notices = census, notices

    def pauses(self, charts: Sequence[Chart]) -> list[tuple[Any, ...]]:
        """Those that answers gave, each after its patient's id."""
        with self._database.reading() as connection:
            answered = connection.execute(_PAUSES, {"patients": [chart.patient_id for chart in charts]})
            return [(*row[:-1], ANSWERS[row.answer].words) for row in answered]

    def keep_up(
        self,
        connection: sa.Connection,
        closed: list[dict[str, Any]],
        occupants: Mapping[str, list[Occupant]],
        now: datetime,
    ) -> None:
        """Given some patients' newly closed hours and where each is now."""
        units = load_units(connection)
        present = {(one.patient_id, one.admission_id): one for own in occupants.values() for one in own}
        for alert in find_alerts(connection, _ALERT.patient_id.in_(occupants), IS_PENDING):
            self._follow(connection, alert, present.get((alert["patient_id"], alert["admission_id"])), units, now)
        for hour in sorted(closed, key=lambda hour: hour["time"]):
            occupant = present.get((hour["patient_id"], hour["admission_id"]))
            unit = units[occupant.unit if occupant else hour["unit"] or NO_UNIT]
            if hour["alert"]:
                alert = {
                    name: hour[name] for name in ("patient_id", "admission_id", "stay_id", "time", "risk", "reason")
                }
                alert |= {"uuid": str(uuid4()), "unit": unit.name, "model_id": self._model.model_id}
                alert["state"] = CLOSED if unit.is_live and not occupant else SHADOW
                alert["id"] = connection.scalar(alerts.insert().returning(_ALERT.id), alert)
                if occupant and unit.is_live:
                    self._raise(connection, alert, occupant, unit, now, "raised")
            elif occupant and unit.is_live and hour["status"] == "high" and not hour["suppressed"]:
                # An alert that nobody could answer must not keep a live unit silent through its snooze.
                for alert in self._of(connection, occupant)[-1:]:
                    if alert["state"] in (SHADOW, CLOSED):
                        self._raise(connection, alert, occupant, unit, now, "raised")

    def act_on_due(self, now: datetime) -> None:
        with self._database.reading() as connection:
            if not find_alerts(connection, _ALERT.due_at <= now):
                return
        with self._database.writing() as connection:
            self._ownership.check(connection)
            units = load_units(connection)
            for alert in find_alerts(connection, _ALERT.due_at <= now):
                occupant, unit = self._census.find(alert["patient_id"], alert["admission_id"]), units[alert["unit"]]
                if not unit.is_live or alert["patient_id"] not in self._census.by_patient:
                    end(connection, alert, SERVICE, "closed an alert that is no longer wanted", CLOSED)
                elif alert["state"] == ANSWERED:
                    self._raise(connection, alert, occupant, unit, now, "reminded")
                else:
                    change(connection, alert, SERVICE, "escalated an alert", escalated_at=now, due_at=None)
                    self._notices.of_alert(connection, "escalated", alert, occupant, unit)

    def _raise(
        self, connection: sa.Connection, alert: Alert, occupant: Occupant | None, unit: Unit, now: datetime, event: str
    ) -> None:
        is_sibling = (_ALERT.patient_id == alert["patient_id"]) & (_ALERT.admission_id == alert["admission_id"])
        afresh: dict[str, Any] = dict.fromkeys(["acknowledged_at", "acknowledged_by", "escalated_at"])
        afresh["due_at"] = now + timedelta(minutes=unit.escalation_minutes)
        for earlier in find_alerts(connection, is_sibling, IS_PENDING, _ALERT.id != alert["id"]):
            if earlier["state"] in OPEN:
                # A patient whom nobody has answered for does not go to the back of the line.
                afresh |= {"escalated_at": earlier["escalated_at"] and now, "due_at": earlier["due_at"]}
            end(connection, earlier, SERVICE, "replaced an alert with a later one", SUPERSEDED)
        action = "raised an alert" if event == "raised" else "raised an alert again"
        change(connection, alert, SERVICE, action, state=RAISED, unit=unit.name, raised_at=now, **afresh)
        self._notices.of_alert(connection, event, alert, occupant, unit)

    def _follow(
        self, connection: sa.Connection, alert: Alert, occupant: Occupant | None, units: Units, now: datetime
    ) -> None:
        if occupant is None:
            end(connection, alert, SERVICE, "closed an alert, since the patient has left", CLOSED)
            self._notices.of_alert(connection, "closed", alert, None, units[alert["unit"]])
        # If the new unit is in shadow mode, the alert stays with the team that was told.
        elif occupant.unit != alert["unit"] and units[occupant.unit].is_live:
            change(connection, alert, SERVICE, "moved an alert with its patient", unit=occupant.unit)
            if alert["state"] in OPEN:
                self._notices.of_alert(connection, "transferred", alert, occupant, units[occupant.unit])

    def _of(self, connection: sa.Connection, occupant: Occupant) -> list[Alert]:
        return find_alerts(
            connection, _ALERT.patient_id == occupant.patient_id, _ALERT.admission_id == occupant.admission_id
        )


def end(connection: sa.Connection, alert: Alert, actor: str, action: str, state: str) -> None:
    """One that was answered keeps its answer, and loses only its reminder."""
    change(connection, alert, actor, action, state=state if alert["state"] in OPEN else alert["state"], due_at=None)
