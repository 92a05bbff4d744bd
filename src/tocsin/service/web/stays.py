"""GET /api/stays/{id}."""

import orjson
from fastapi import APIRouter, HTTPException, Response

from tocsin.service.census import NO_UNIT
from tocsin.service.lookup import PATIENCE_SECONDS, score_rows, stays_named
from tocsin.service.trail import note
from tocsin.service.visibility import Visibility
from tocsin.service.web.needs import Clinician, TheService

router = APIRouter()


@router.get("/api/stays/{name:path}")
def stay(name: str, service: TheService, caller: Clinician) -> Response:
    if not service.scorer.wait_until_current(PATIENCE_SECONDS):
        raise HTTPException(503, "The scores are behind the feed. Try again.", {"Retry-After": "5"})
    selection = stays_named(service, name)
    if (stays := selection.stays).is_empty():
        raise HTTPException(404, "No one stay or encounter has this id.")
    patient_id = stays["patient_id"][0]
    with service.database.writing() as connection:
        if not Visibility(connection, caller).allows(patient_id, stays["unit"][-1] or NO_UNIT):
            raise HTTPException(403, "This unit is in shadow mode, where only an admin sees scores.")
        note(connection, caller.name, "read a stay's scores", patient_id)
    rows = score_rows(service, selection)
    return Response(orjson.dumps(rows, option=orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z), media_type="application/json")
