"""Who saw what, for the audit trail. A page that refreshes itself would otherwise write to it every few seconds."""

import threading
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Annotated, NamedTuple

from fastapi import Depends, Request

from tocsin.service.alerts.life_cycle import Alert
from tocsin.service.clock import wall_time
from tocsin.service.trail import note
from tocsin.store.database import Database

NOTED_AGAIN_AFTER = timedelta(minutes=15)


class Sight(NamedTuple):
    action: str
    patient_id: str | None = None
    unit: str | None = None
    alert: str | None = None
    raised_at: datetime | None = None  # An alert that is raised again is seen anew.


def sights_of(alerts: Iterable[Alert | None]) -> list[Sight]:
    return [
        Sight("saw an alert", alert["patient_id"], alert["unit"], alert["uuid"], alert["raised_at"])
        for alert in alerts
        if alert
    ]


class Sightings:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        self._noted: dict[tuple[str, Sight], datetime] = {}

    def record(self, actor: str, sights: Iterable[Sight]) -> None:
        """Call it before showing anything: what cannot be recorded is not shown."""
        now = wall_time()
        since = now - NOTED_AGAIN_AFTER
        with self._lock:
            if new := [one for one in dict.fromkeys(sights) if self._noted.get((actor, one), since) <= since]:
                with self._database.writing() as connection:
                    for one in new:
                        detail = {name: value for name, value in (("unit", one.unit), ("alert", one.alert)) if value}
                        note(connection, actor, one.action, one.patient_id, **detail)
                self._noted = {key: at for key, at in self._noted.items() if at > since}
                self._noted |= {(actor, one): now for one in new}


async def _sightings(request: Request) -> Sightings:
    """It runs on the event loop, so only one is ever made."""
    state = request.app.state
    if not hasattr(state, "sightings"):
        state.sightings = Sightings(state.service.database)
    sightings: Sightings = state.sightings
    return sightings


TheSightings = Annotated[Sightings, Depends(_sightings)]
