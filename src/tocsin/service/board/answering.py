"""/api/alerts: listing alerts, and what a clinician can do to one."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query

from tocsin.service.alerts.actions import NoSuchAlert, NotOpen
from tocsin.service.alerts.life_cycle import Alert, find_alerts
from tocsin.service.alerts.states import OPEN, Answer
from tocsin.service.board.sightings import TheSightings, sights_of
from tocsin.service.clock import iso
from tocsin.service.core import Service
from tocsin.service.web.needs import Clinician, TheService
from tocsin.store.tables import alerts

router = APIRouter(prefix="/api/alerts")

_RESCORING_SECONDS = 2


@router.get("")
def open_alerts(
    service: TheService, caller: Clinician, sightings: TheSightings, unit: Annotated[str | None, Query()] = None
) -> list[dict[str, Any]]:
    """Those that wait for an answer, oldest first. An alert in shadow mode never does."""
    with service.database.reading() as connection:
        found = [one for one in find_alerts(connection, alerts.c.state.in_(OPEN)) if unit in (None, one["unit"])]
    sightings.record(caller.name, sights_of(found))
    return [_described(service, alert) for alert in found]


@router.post("/{id}/acknowledge")
def acknowledge(id: str, service: TheService, caller: Clinician) -> dict[str, Any]:
    return _act(service, id, lambda: service.actions.acknowledge(id, caller.name))


@router.post("/{id}/answer")
def answer(
    id: str, answer: Annotated[Answer, Body(embed=True)], service: TheService, caller: Clinician
) -> dict[str, Any]:
    return _act(service, id, lambda: service.actions.answer(id, answer, caller.name))


@router.post("/{id}/take-back")
def take_back(id: str, service: TheService, caller: Clinician) -> dict[str, Any]:
    return _act(service, id, lambda: service.actions.take_back(id, caller.name))


def _act(service: Service, uuid: str, action: Callable[[], Alert]) -> dict[str, Any]:
    if not uuid.isprintable():
        raise HTTPException(404, "There is no such alert.")
    try:
        action()
    except (NoSuchAlert, NotOpen) as error:
        raise HTTPException(404 if isinstance(error, NoSuchAlert) else 409, str(error)) from error
    # It is the scorer that starts a pause or raises an alert again, and the caller is about to look for that.
    service.scorer.wait_until_current(_RESCORING_SECONDS)
    with service.database.reading() as connection:
        return _described(service, find_alerts(connection, alerts.c.uuid == uuid)[0])


def _described(service: Service, alert: Alert) -> dict[str, Any]:
    occupant = service.census.find(alert["patient_id"], alert["admission_id"])
    fields = {name: iso(value) if isinstance(value, datetime) else value for name, value in alert.items()}
    fields["id"] = fields.pop("uuid")
    return fields | {name: occupant and getattr(occupant, name) for name in ("name", "record_number", "bed")}
