"""The admin's pages of figures, unused input, refused messages and the audit trail."""

import zlib
from typing import Annotated, Any

import polars as pl
import sqlalchemy as sa
from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from fastapi.responses import RedirectResponse

from tocsin.dictionary import VARIABLES
from tocsin.errors import printable
from tocsin.service.alerts.states import ANSWERS
from tocsin.service.core import Service
from tocsin.service.lookup import keys_of, patient_id_of
from tocsin.service.monitoring.figures import figures
from tocsin.service.monitoring.periods import reset_baseline
from tocsin.service.trail import note
from tocsin.service.web.needs import Admin, TheService
from tocsin.service.web.pages import render
from tocsin.sources.export.names import UNKNOWN_VARIABLE
from tocsin.sources.export.starter_map import starter_map
from tocsin.store.tables import messages, trail, unread

router = APIRouter(prefix="/admin")

ROWS_A_PAGE, SHOWN_BYTES = 100, 200_000

_LAST_ID = 2**63 - 1
_Before = Annotated[int, Query(ge=0, le=_LAST_ID)]
_Words = Annotated[str, Query(max_length=300, pattern=r"^[^\x00]*$")]


@router.get("")
def overview(request: Request, service: TheService, caller: Admin) -> Response:
    found = figures(service)
    if found.feed.unscorable:
        with service.database.writing() as connection:
            note(connection, caller.name, "saw which patients cannot be scored")
    return render(request, "admin.html", caller, figures=found, variables=VARIABLES, answers=ANSWERS)


@router.post("/baseline")
def new_baseline(service: TheService, caller: Admin) -> Response:
    with service.database.writing() as connection:
        reset_baseline(connection, service.clock.now().date(), caller.name)
    return RedirectResponse("/admin#drift", 303)


@router.get("/unread")
def unused(request: Request, service: TheService, caller: Admin) -> Response:
    rows = _unread(service)
    unmapped = [row for row in rows if row["reason"] == UNKNOWN_VARIABLE]
    rejected = [row for row in rows if row["reason"] != UNKNOWN_VARIABLE]
    return render(request, "admin_unread.html", caller, unmapped=unmapped, rejected=rejected)


@router.get("/unread/map.yaml")
def map_file(service: TheService, _: Admin) -> Response:
    text = starter_map(pl.DataFrame(_unread(service), {"what": pl.String, "reason": pl.String, "count": pl.Int64}))
    if text is None:
        raise HTTPException(404, "Every code has been recognised.")
    return Response(text, 200, {"Content-Disposition": 'attachment; filename="map.yaml"'}, "application/yaml")


@router.get("/refused")
def refused(request: Request, service: TheService, caller: Admin, before: _Before = _LAST_ID) -> Response:
    query = sa.select(*messages.c["id", "received_at", "channel", "sender", "fault"])
    with service.database.reading() as connection:
        page = _page(connection, query.where(messages.c.fault.is_not(None)), before)
    return render(request, "admin_refused.html", caller, **page)


@router.get("/refused/{number}")
def message(
    number: Annotated[int, Path(ge=0, le=_LAST_ID)], request: Request, service: TheService, caller: Admin
) -> Response:
    with service.database.writing() as connection:
        row = connection.execute(
            messages.select().where(messages.c.id == number, messages.c.fault.is_not(None))
        ).first()
        if row is None:
            raise HTTPException(404, "No refused message has this number. Only the latest are kept.")
        note(connection, caller.name, "read a refused message", message=number)
    body = zlib.decompressobj().decompress(row.body, SHOWN_BYTES + 1)
    # HL7 v2 ends a segment with a carriage return.
    text = printable("\n".join(body[:SHOWN_BYTES].decode(errors="backslashreplace").splitlines()))
    return render(request, "admin_message.html", caller, message=row, text=text, is_cut=len(body) > SHOWN_BYTES)


@router.get("/trail")
def audit_trail(
    request: Request,
    service: TheService,
    caller: Admin,
    patient: _Words = "",
    actor: _Words = "",
    before: _Before = _LAST_ID,
) -> Response:
    query, patient, actor = trail.select(), patient.strip(), actor.strip()
    patient_id = (patient_id_of(service, patient) or patient) if patient else None
    if actor:
        query = query.where(trail.c.actor.icontains(actor, autoescape=True))
    with service.database.reading() as connection:
        if patient_id:
            # What was done before a merge stands under the id that the patient had then.
            query = query.where(trail.c.patient_id.in_([patient, patient_id, *keys_of(connection, patient_id)]))
        page = _page(connection, query, before)
    with service.database.writing() as connection:
        note(connection, caller.name, "read the audit trail", patient_id)
    return render(request, "admin_trail.html", caller, patient=patient, actor=actor, **page)


def _unread(service: Service) -> list[dict[str, Any]]:
    count, last_at = sa.func.sum(unread.c.count).cast(sa.BigInteger), sa.func.max(unread.c.last_at)
    kind = unread.c.what, unread.c.reason
    query = sa.select(*kind, count.label("count"), last_at.label("last_at")).group_by(*kind)
    with service.database.reading() as connection:
        return [dict(row) for row in connection.execute(query.order_by(count.desc(), *kind)).mappings()]


def _page(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]], before: int) -> dict[str, Any]:
    """Newest first. `older` is the next page's `before`."""
    number = query.selected_columns.id
    rows = connection.execute(query.where(number < before).order_by(number.desc()).limit(ROWS_A_PAGE + 1)).all()
    return {"rows": rows[:ROWS_A_PAGE], "older": rows[ROWS_A_PAGE - 1].id if rows[ROWS_A_PAGE:] else None}
