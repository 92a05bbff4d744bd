"""GET / and GET /patient. Names and ids go in the query, where a slash or a dot means nothing to a browser."""

from collections import Counter
from datetime import date, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response

from tocsin.service.alerts.life_cycle import find_alerts
from tocsin.service.alerts.states import ANSWERS, SHADOW
from tocsin.service.board.people import person_of
from tocsin.service.board.roster import URGENCIES, Roster, by_urgency
from tocsin.service.board.rows import TREND_HOURS, Row, rows_for
from tocsin.service.board.scale import scale_of
from tocsin.service.board.sightings import Sight, TheSightings, sights_of
from tocsin.service.board.timeline import WINDOW, timeline_of
from tocsin.service.census import NO_UNIT
from tocsin.service.core import Service
from tocsin.service.lookup import patient_id_of, stays_of
from tocsin.service.web.needs import Clinician, TheService
from tocsin.service.web.pages import render
from tocsin.store.tables import alerts

router = APIRouter()

ROWS_A_PAGE = 100

# PostgreSQL's text cannot hold a null character.
_Name = Query(max_length=1000, pattern=r"^[^\x00]*$")


@router.get("/")
def board(
    request: Request,
    service: TheService,
    caller: Clinician,
    sightings: TheSightings,
    unit: Annotated[str, _Name] = "",
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    """A unit's patients, or every unit's counts and those of its patients who are not at low risk."""
    _catch_up(service)
    with service.database.reading() as connection:
        roster = Roster(service, connection, caller)
        entries = roster.of_unit(unit) if unit else roster.everyone()
        listed = by_urgency(entry for entry in entries if unit or entry.urgency != "low")
        pages = max(-(-len(listed) // ROWS_A_PAGE), 1)
        page = min(page, pages)
        rows = rows_for(service, connection, listed[(page - 1) * ROWS_A_PAGE : page * ROWS_A_PAGE])
    seen = Sight("saw a unit's board", unit=unit) if unit else Sight("saw the board of all units")
    sightings.record(caller.name, [seen, *_alerts_in(rows)])
    return render(
        request,
        "board.html",
        caller,
        **_shared(service, roster, [unit] if unit else list(roster.units)),
        unit=unit,
        rows=rows,
        totals=Counter(entry.urgency for entry in entries if unit or entry.is_live),
        counts={} if unit else roster.counts(entries),
        page=page,
        pages=pages,
    )


@router.get("/patient")
def patient(
    request: Request,
    service: TheService,
    caller: Clinician,
    sightings: TheSightings,
    id: Annotated[str, _Name] = "",
    back: Annotated[int, Query(ge=0, le=10_000)] = 0,
) -> Response:
    """`back` counts windows of time before the latest."""
    _catch_up(service)
    # One patient's id could be a sender's key for another.
    patient_id = id if id in service.census.by_patient else patient_id_of(service, id)
    if patient_id is None or (stays := stays_of(service, patient_id).sort("time_zero")).is_empty():
        raise HTTPException(404, "No patient with a stay has this id.")
    last = stays.row(-1, named=True)
    with service.database.reading() as connection:
        roster = Roster(service, connection, caller)
        entries = by_urgency(roster.of_patient(patient_id))
        unit = entries[0].occupant.unit if entries else last["unit"] or NO_UNIT
        if not roster.visibility.allows(patient_id, unit):
            raise HTTPException(403, "This patient's unit is in shadow mode, where only an admin sees scores.")
        rows = rows_for(service, connection, entries)
        its_alerts = find_alerts(connection, alerts.c.patient_id == patient_id)
    now = service.clock.now()
    # The last hour of a stay closes after its end.
    end = now if rows or not last["ended_at"] else min(last["ended_at"] + timedelta(hours=1), now)
    told = [alert for alert in its_alerts if caller.is_admin or alert["state"] != SHADOW]
    timeline = timeline_of(service, stays, told, end - back * WINDOW, now)
    sights = [Sight("saw a patient's page", patient_id), *_alerts_in(rows), *sights_of(timeline.alerts)]
    sightings.record(caller.name, sights)
    return render(
        request,
        "patient.html",
        caller,
        **_shared(service, roster, [unit]),
        unit=unit,
        rows=rows,
        stay=last,
        person=entries[0].occupant if entries else person_of(service, patient_id),
        timeline=timeline,
        back=back,
    )


def _catch_up(service: Service) -> None:
    """In a replay the clock leaps, and until the scorer has followed it everyone looks stale."""
    if service.clock.is_replay:
        service.scorer.wait_until_current(1)


def _alerts_in(rows: list[Row]) -> list[Sight]:
    return sights_of(row.entry.alert or row.answered or row.shadow for row in rows)


def _shared(service: Service, roster: Roster, units: list[str]) -> dict[str, Any]:
    return {
        "roster": roster,
        "census": service.census,
        "lapsed": [roster.units[name] for name in units if roster.units[name].has_lapsed(date.today())],
        "scale": scale_of(service.model),
        "model": service.model,
        "answers": ANSWERS,
        "urgencies": URGENCIES,
        "trend_hours": TREND_HOURS,
    }
