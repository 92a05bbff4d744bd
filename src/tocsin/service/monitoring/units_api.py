"""Units as JSON, for scripts. A name may hold a slash, so what follows it is told apart by the method."""

from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException
from pydantic import BaseModel, ValidationError

from tocsin.audit.card import Card
from tocsin.errors import InputError
from tocsin.service.alerts.units import Unit, Units, UnitSettings, load_units
from tocsin.service.core import Service
from tocsin.service.web.needs import Admin, TheService

router = APIRouter()


class _GoingLive(BaseModel, extra="forbid"):
    card: Card
    override: str | None = None


def _checked(name: str) -> str:
    try:
        if Unit(name=name).name == name:
            return name
    except ValidationError:
        pass
    raise InputError("A unit's name is one line of 1 to 300 characters, with no space at either end.")


UnitName = Annotated[str, Depends(_checked)]


def known_units(service: Service) -> Units:
    """Those that were set up, and those that have a patient."""
    with service.database.reading() as connection:
        units = load_units(connection)
    return Units({name: units[name] for name in sorted({*units, *(one.unit for one in service.census.occupants())})})


@router.get("/api/units")
def every_unit(service: TheService, _: Admin) -> list[dict[str, Any]]:
    return [_as_json(unit) for unit in known_units(service).values()]


@router.get("/api/units/{name:path}")
def one_unit(_: Admin, name: UnitName, service: TheService) -> dict[str, Any]:
    if name not in (units := known_units(service)):
        raise HTTPException(404, "No unit of this name has been set up, or has a patient.")
    return _as_json(units[name])


@router.put("/api/units/{name:path}/settings")
def configure(caller: Admin, name: UnitName, settings: UnitSettings, service: TheService) -> dict[str, Any]:
    return _as_json(service.actions.configure(name, settings, caller.name))


@router.post("/api/units/{name:path}/live")
def go_live(caller: Admin, name: UnitName, step: _GoingLive, service: TheService) -> dict[str, Any]:
    return _as_json(service.actions.go_live(name, step.card, caller.name, step.override))


@router.delete("/api/units/{name:path}/live")
def go_shadow(caller: Admin, name: UnitName, service: TheService) -> dict[str, Any]:
    return _as_json(service.actions.go_shadow(name, caller.name))


def _as_json(unit: Unit) -> dict[str, Any]:
    return unit.model_dump(mode="json") | {"live": unit.is_live, "lapsed": unit.has_lapsed(date.today())}
