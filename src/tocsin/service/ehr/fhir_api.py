"""GET /fhir/RiskAssessment and /fhir/metadata."""

import re
from urllib.parse import urlencode

import polars as pl
from fastapi import APIRouter, HTTPException, Request, Response

from tocsin import __version__
from tocsin.cohort.tables import STAYS
from tocsin.service.access.callers import Caller
from tocsin.service.census import NO_UNIT
from tocsin.service.clock import wall_time
from tocsin.service.core import Service
from tocsin.service.ehr.assessments import Resource, assessments, patient_behind, place_of
from tocsin.service.ehr.hooks import base_url
from tocsin.service.lookup import PATIENCE_SECONDS, Selection, patient_id_of, stays_named, stays_of
from tocsin.service.trail import note
from tocsin.service.visibility import Visibility
from tocsin.service.web.needs import Clinician, TheService
from tocsin.service.web.outcomes import fhir_response

router = APIRouter()

PAGE, LARGEST_PAGE = 50, 500

_SEARCHES = {"patient": "Patient", "subject": "Patient", "encounter": "Encounter"}
_PARAMETERS = {*_SEARCHES, "_count", "_after", "_format", "_pretty"}


@router.get("/fhir/metadata")
def metadata(request: Request) -> Response:
    """FHIR asks that this be open, and it holds nothing about a patient."""
    offered = {
        "type": "RiskAssessment",
        "interaction": [{"code": "read"}, {"code": "search-type"}],
        "searchParam": [{"name": name, "type": "reference"} for name in _SEARCHES],
    }
    rest = {
        "mode": "server",
        "security": {"description": "A token from `tocsin token create`, sent as `Authorization: Bearer`."},
        "resource": [offered],
        "interaction": [{"code": "transaction"}, {"code": "batch"}],
    }
    return fhir_response(
        {
            "resourceType": "CapabilityStatement",
            "status": "active",
            "date": wall_time().date().isoformat(),
            "kind": "instance",
            "software": {"name": "tocsin", "version": __version__},
            "implementation": {"description": "Sepsis early warning", "url": f"{base_url(request)}/fhir"},
            "fhirVersion": "4.0.1",
            "format": ["json"],
            "rest": [rest],
        }
    )


@router.get("/fhir/RiskAssessment")
def search(request: Request, service: TheService, caller: Clinician) -> Response:
    return fhir_response(_search(request, service, caller))


@router.get("/fhir/RiskAssessment/{resource_id}")
def read(resource_id: str, service: TheService, caller: Clinician) -> Response:
    _wait_for_scores(service)
    patient_id = patient_behind(service, resource_id)
    found = _visible(service, caller, Selection.whole(stays_of(service, patient_id))) if patient_id else []
    if (place := place_of(resource_id, found)) is None:
        raise HTTPException(404, "No RiskAssessment has this id.")
    return fhir_response(found[place] | {"id": resource_id})


def _wait_for_scores(service: Service) -> None:
    if not service.scorer.wait_until_current(PATIENCE_SECONDS):
        raise HTTPException(503, "The scores are behind the feed. Try again.", {"Retry-After": "5"})


def _search(request: Request, service: Service, caller: Caller) -> Resource:
    asked = _parameters(request)
    _wait_for_scores(service)
    count, first = min(int(asked.get("_count", PAGE)), LARGEST_PAGE), 0
    (stays, among), *others = (_stays(service, kind, asked[name]) for name, kind in _SEARCHES.items() if name in asked)
    for other in others:
        stays = stays.join(other.stays, on=["patient_id", "stay_id"], how="semi", maintain_order="left")
    found = _visible(service, caller, Selection(stays, among))
    # Going on from an hour, and not from an offset, repeats nothing when new hours arrive between pages.
    if "_after" in asked:
        if (place := place_of(asked["_after"], found)) is None:
            raise HTTPException(400, "_after names none of the results. Start the search again.")
        first = place + 1
    page, address = found[first : first + count], f"{base_url(request)}/fhir/RiskAssessment"
    links = {"self": asked}
    if page and first + count < len(found):
        links["next"] = asked | {"_after": page[-1]["id"]}
    entries = [{"fullUrl": f"{address}/{one['id']}", "resource": one, "search": {"mode": "match"}} for one in page]
    return {
        "resourceType": "Bundle",
        "type": "searchset",
        "total": len(found),
        "link": [{"relation": relation, "url": f"{address}?{urlencode(query)}"} for relation, query in links.items()],
        **({"entry": entries} if entries else {}),
    }


def _parameters(request: Request) -> dict[str, str]:
    """A filter that was ignored would give hours that were not asked for, so it is refused."""
    given = [pair for pair in request.query_params.multi_items() if pair != ("_sort", "-date")]
    asked = dict(given)
    faults = {
        "The parameters are patient, subject, encounter and _count.": bool(asked.keys() - _PARAMETERS),
        "Give patient, subject or encounter.": asked.keys().isdisjoint(_SEARCHES),
        "Give each parameter once, with one value.": len(asked) < len(given)
        or not all(re.fullmatch(r"[^,\x00]+", value) for value in asked.values()),
        "_count takes a whole number.": not re.fullmatch("[0-9]{1,9}", asked.get("_count", "0")),
    }
    if fault := next((fault for fault, applies in faults.items() if applies), None):
        raise HTTPException(400, fault)
    return asked


def _stays(service: Service, kind: str, reference: str) -> Selection:
    name = reference.rpartition(f"{kind}/")[2]
    if kind == "Encounter":
        return stays_named(service, name)
    patient_id = patient_id_of(service, name)
    return Selection.whole(STAYS.to_frame() if patient_id is None else stays_of(service, patient_id))


def _visible(service: Service, caller: Caller, selection: Selection) -> list[Resource]:
    """Each admission goes by the last unit that it was in."""
    if (stays := selection.stays).is_empty():
        return []
    patient_id = stays["patient_id"][0]
    last_units = dict(stays.sort("time_zero").select("admission_id", "unit").rows())
    with service.database.writing() as connection:
        visibility = Visibility(connection, caller)
        allowed = [name for name, unit in last_units.items() if visibility.allows(patient_id, unit or NO_UNIT)]
        if not allowed:
            raise HTTPException(403, "This unit is in shadow mode, where only an admin sees scores.")
        note(connection, caller.name, "read risk assessments", patient_id)
    return assessments(service, selection._replace(stays=stays.filter(pl.col("admission_id").is_in(allowed))))
