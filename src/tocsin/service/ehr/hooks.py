"""The routes of CDS Hooks. `fhirServer` and `prefetch` are never read."""

from typing import Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field

from tocsin.service.alerts.life_cycle import find_alerts
from tocsin.service.alerts.states import OPEN
from tocsin.service.ehr.cards import cards_for
from tocsin.service.ehr.feedback import SHOWN, Feedback, Id, actor_name, take_feedback
from tocsin.service.lookup import patient_id_of
from tocsin.service.trail import note
from tocsin.service.visibility import Visibility
from tocsin.service.web.needs import Clinician, TheService
from tocsin.store.tables import alerts

router = APIRouter()

_ID = "tocsin-sepsis"

# A chart is waiting to open. `Census.standing` says so if the scores are far behind.
_PATIENCE_SECONDS = 0.5


class _Context(BaseModel):
    user: Id = Field(alias="userId")
    patient: Id = Field(alias="patientId")


class _Call(BaseModel):
    hook: Literal["patient-view"]
    instance: Id = Field(alias="hookInstance")
    context: _Context


class _Feedbacks(BaseModel):
    feedback: list[Feedback] = Field(max_length=100)


@router.get("/cds-services")
def discovery(_: Clinician) -> dict[str, Any]:
    description = "Shows an open sepsis alert, a high risk, or that the risk is not known. It needs no prefetch."
    return {"services": [{"id": _ID, "hook": "patient-view", "title": "Sepsis warning", "description": description}]}


@router.post(f"/cds-services/{_ID}")
def patient_view(call: _Call, request: Request, service: TheService, caller: Clinician) -> dict[str, Any]:
    service.scorer.wait_until_current(_PATIENCE_SECONDS)
    patient_id = patient_id_of(service, call.context.patient.removeprefix("Patient/"))
    if not service.census.is_complete and patient_id not in service.census.by_patient:
        # No cards would be taken for a low risk.
        raise HTTPException(503, "The charts are being loaded. Try again.", {"Retry-After": "5"})
    if patient_id is None:
        return {"cards": []}
    with service.database.reading() as connection:
        open_alerts = find_alerts(connection, alerts.c.patient_id == patient_id, alerts.c.state.in_(OPEN))
        cards = list(cards_for(service, patient_id, open_alerts, Visibility(connection, caller)))
    if cards:
        user, summaries = call.context.user, [card["summary"] for card in cards]
        shown = {"token": caller.name, "user": user, "cards": summaries, "alerts": [one["uuid"] for one in open_alerts]}
        with service.database.writing() as connection:
            note(connection, actor_name(caller.name, [user]), SHOWN, patient_id, **shown)
    page = f"{base_url(request)}/patient?id={quote(patient_id, safe='')}"
    links = [{"label": "Vital signs, results and alerts", "url": page, "type": "absolute"}]
    return {"cards": [card | {"links": links} for card in cards]}


@router.post(f"/cds-services/{_ID}/feedback")
def feedback(given: _Feedbacks, service: TheService, caller: Clinician) -> dict[str, Any]:
    results = [{"card": one.card, "result": take_feedback(service, one, caller.name)} for one in given.feedback]
    return {"feedback": results}


def base_url(request: Request) -> str:
    return str(request.app.state.options.public_url or request.base_url).rstrip("/")
