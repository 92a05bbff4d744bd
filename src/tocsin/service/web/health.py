"""GET /healthz, which anyone may ask."""

from datetime import timedelta

import sqlalchemy as sa
from fastapi import APIRouter
from fastapi.responses import JSONResponse

from tocsin.service.clock import wall_time
from tocsin.service.web.needs import TheService
from tocsin.store.database import UNAVAILABLE

router = APIRouter()

_STALLED_AFTER = timedelta(minutes=5)


@router.get("/healthz")
def health(service: TheService) -> JSONResponse:
    """While it is starting it already takes messages."""
    status = "ok" if service.census.is_complete else "starting"
    if wall_time() - service.scorer.last_round_at > _STALLED_AFTER:
        status = "scoring has stopped"
    try:
        with service.database.reading() as connection:
            connection.execute(sa.select(1))
    except UNAVAILABLE:
        status = "no database"
    body = {"status": status, "mode": "replay" if service.clock.is_replay else "live"}
    return JSONResponse(body, 200 if status in ("ok", "starting") else 503)
