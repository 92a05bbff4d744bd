"""What people do to alerts and units. Each step is one transaction, with its line in the audit trail."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from tocsin.audit.card import Card
from tocsin.errors import InputError, log
from tocsin.models import Model
from tocsin.service.alerts import units
from tocsin.service.alerts.life_cycle import IS_PENDING, Alert, change, end, find_alerts
from tocsin.service.alerts.notices import Notices
from tocsin.service.alerts.states import ACKNOWLEDGED, ANSWERED, ANSWERS, CLOSED, OPEN, RAISED, SHADOW, Answer
from tocsin.service.alerts.units import Unit, UnitSettings, load_units
from tocsin.service.census import Census
from tocsin.service.clock import ServiceClock
from tocsin.service.trail import SERVICE
from tocsin.store.database import Database
from tocsin.store.tables import alerts


class NoSuchAlert(InputError):
    """Or it was only recorded in shadow mode."""


class NotOpen(InputError):
    """Somebody else was first, or the alert has been replaced or closed."""


class Actions:
    def __init__(
        self,
        database: Database,
        clock: ServiceClock,
        model: Model,
        census: Census,
        notices: Notices,
        rescore: Callable[[str], None],
    ) -> None:
        self._database, self._clock, self._model = database, clock, model
        self._census, self._notices, self._rescore = census, notices, rescore

    def acknowledge(self, uuid: str, actor: str) -> Alert:
        """It says that somebody is on the way. Only an answer stops the escalation."""
        with self._alert(uuid) as (connection, alert):
            _check_open(alert)
            if alert["state"] == RAISED:
                seen = {"acknowledged_at": self._clock.now(), "acknowledged_by": actor}
                change(connection, alert, actor, "acknowledged an alert", state=ACKNOWLEDGED, **seen)
                self._tell(connection, "acknowledged", alert)
        return alert

    def answer(self, uuid: str, answer: Answer, actor: str) -> Alert:
        with self._alert(uuid) as (connection, alert):
            _check_open(alert)
            now = self._clock.now()
            until = now + ANSWERS[answer].pause
            said = {"answer": answer, "answered_at": now, "answered_by": actor, "paused_until": until}
            due_at = until if answer == "remind_me_later" else None
            change(
                connection,
                alert,
                actor,
                f"answered an alert: {ANSWERS[answer].words}",
                state=ANSWERED,
                due_at=due_at,
                **said,
            )
            self._tell(connection, "answered", alert)
        self._rescore(alert["patient_id"])
        return alert

    def take_back(self, uuid: str, actor: str) -> Alert:
        """Undo an answer while its pause lasts, as after a slip of the finger. The alert is open again."""
        with self._alert(uuid) as (connection, alert):
            now = self._clock.now()
            is_later = (alerts.c.patient_id == alert["patient_id"]) & (alerts.c.id > alert["id"])
            if alert["state"] != ANSWERED or alert["paused_until"] <= now or find_alerts(connection, is_later):
                raise NotOpen("This answer no longer holds any alert back.")
            # Due at once, it is raised again as a reminder is.
            change(connection, alert, actor, "took back an answer", paused_until=now, due_at=now)
        self._rescore(alert["patient_id"])
        return alert

    def configure(self, name: str, settings: UnitSettings, actor: str) -> Unit:
        with self._database.writing() as connection:
            return units.configure(connection, name, settings, actor)

    def go_live(self, name: str, card: Card, actor: str, override: str | None = None) -> Unit:
        with self._database.writing() as connection:
            return units.go_live(connection, name, card, self._model, actor, override)

    def go_shadow(self, name: str, actor: str, why: str = "an administrator's decision") -> Unit:
        with self._database.writing() as connection:
            if (unit := load_units(connection)[name]).is_live:
                for alert in find_alerts(connection, alerts.c.unit == name, IS_PENDING):
                    end(connection, alert, actor, "closed an alert, since its unit is in shadow mode", CLOSED)
                self._notices.of_shadow(connection, unit, why)
                return units.go_shadow(connection, name, actor, why)
        return unit

    def shadow_unapproved(self) -> None:
        """An approval is for one model at one threshold."""
        with self._database.reading() as connection:
            approvals = {unit.name: unit.approval for unit in load_units(connection).values() if unit.approval}
        for name, approval in approvals.items():
            if (approval.model_id, approval.threshold) != (self._model.model_id, self._model.policy.threshold):
                why = f"it was approved for {approval.model_id}, and the service now runs {self._model.model_id}"
                self.go_shadow(name, SERVICE, why)
                log.warning('Unit "%s" is back in shadow mode and gets NO ALERTS: %s.', name, why)

    @contextmanager
    def _alert(self, uuid: str) -> Iterator[tuple[sa.Connection, Alert]]:
        with self._database.writing() as connection:
            found = find_alerts(connection, alerts.c.uuid == uuid, alerts.c.state != SHADOW)
            if not found:
                raise NoSuchAlert("There is no such alert.")
            yield connection, found[0]

    def _tell(self, connection: sa.Connection, event: str, alert: Alert) -> None:
        occupant = self._census.find(alert["patient_id"], alert["admission_id"])
        self._notices.of_alert(connection, event, alert, occupant, load_units(connection)[alert["unit"]])


def _check_open(alert: Alert) -> None:
    if alert["state"] == ANSWERED:
        raise NotOpen(f'{alert["answered_by"]} has already answered "{ANSWERS[alert["answer"]].words}".')
    if alert["state"] not in OPEN:
        raise NotOpen("This alert has been closed, or replaced by a later one.")
