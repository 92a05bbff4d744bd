"""The admin's pages for units. A name goes in the query, where a browser leaves any character alone."""

from collections import Counter
from datetime import date
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request, Response, UploadFile
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from tocsin.audit.card import Card
from tocsin.errors import InputError, describe_faults
from tocsin.service.access.callers import Caller
from tocsin.service.alerts.units import UnitSettings
from tocsin.service.core import Service
from tocsin.service.monitoring.units_api import UnitName, known_units
from tocsin.service.web.needs import Admin, TheService
from tocsin.service.web.pages import render

router = APIRouter(prefix="/admin")

_Field = Annotated[str, Form()]


@router.get("/units")
def units(request: Request, service: TheService, caller: Admin) -> Response:
    return render(request, "admin_units.html", caller, **_context(service))


@router.get("/unit")
def unit(request: Request, caller: Admin, name: UnitName, service: TheService, saved: bool = False) -> Response:
    return _page(request, service, caller, name, saved=saved)


@router.post("/unit/settings")
def configure(
    request: Request,
    caller: Admin,
    name: UnitName,
    service: TheService,
    recipients: _Field = "",
    escalation_recipients: _Field = "",
    escalation_minutes: _Field = "",
    next_steps: _Field = "",
) -> Response:
    lists = {"recipients": recipients, "escalation_recipients": escalation_recipients, "next_steps": next_steps}
    typed: dict[str, Any] = {field: list(filter(str.strip, text.splitlines())) for field, text in lists.items()}
    typed["escalation_minutes"] = escalation_minutes
    try:
        settings = UnitSettings.model_validate(typed)
    except ValidationError as error:
        return _page(request, service, caller, name, f"Not saved. {describe_faults(error)[:500]}.", typed=typed)
    service.actions.configure(name, settings, caller.name)
    return _back_to(name)


@router.post("/unit/live")
def go_live(
    request: Request, caller: Admin, name: UnitName, service: TheService, card: UploadFile, override: _Field = ""
) -> Response:
    try:
        service.actions.go_live(name, _read_card(card), caller.name, override)
    except InputError as error:
        return _page(request, service, caller, name, f"Nothing has changed. {error}", override=override)
    return _back_to(name)


@router.post("/unit/shadow")
def go_shadow(caller: Admin, name: UnitName, service: TheService) -> Response:
    service.actions.go_shadow(name, caller.name)
    return _back_to(name)


def _read_card(upload: UploadFile) -> Card:
    try:
        return Card.model_validate_json(upload.file.read())
    except ValidationError as error:
        raise InputError("This file is not a card. Give the card.json that tocsin audit wrote.") from error


def _context(service: Service) -> dict[str, Any]:
    patients = Counter(occupant.unit for occupant in service.census.occupants())
    return {"units": known_units(service), "patients": patients, "today": date.today(), "model": service.model}


def _page(request: Request, service: Service, caller: Caller, name: str, refusal: str = "", **form: Any) -> Response:
    context = _context(service)
    unit = context["units"][name]
    context |= {"unit": unit, "refusal": refusal, "typed": dict(unit), "override": "", "saved": False} | form
    return render(request, "admin_unit.html", caller, 400 if refusal else 200, **context)


def _back_to(name: str) -> Response:
    return RedirectResponse(f"/admin/unit?{urlencode({'name': name, 'saved': 1})}", 303)
