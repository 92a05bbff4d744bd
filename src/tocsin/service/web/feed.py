"""POST /fhir."""

import asyncio
from collections import defaultdict
from typing import Any

from fastapi import APIRouter, Request, Response

from tocsin.service.intake.desk import TryAgain
from tocsin.service.intake.parsing import Fault, Incoming, Parsed
from tocsin.service.web.needs import Feed, TheService
from tocsin.service.web.outcomes import fhir_response, issue, outcome

router = APIRouter()

_MOST_ISSUES = 100


@router.post("/fhir")
async def receive(request: Request, service: TheService, caller: Feed) -> Response:
    try:
        parsed = await asyncio.wrap_future(service.desk.submit(Incoming("fhir", caller.name, await request.body())))
    except TryAgain as cause:
        return fhir_response(outcome([issue("error", "transient", str(cause))]), 503, {"Retry-After": "1"})
    errors = [_error(fault) for fault in parsed.faults[:_MOST_ISSUES]]
    if parsed.is_refused:
        return fhir_response(outcome(errors), 422 if parsed.faults[0].is_unsupported else 400)
    if parsed.bundle in ("transaction", "batch"):
        return fhir_response(_entry_by_entry(parsed))
    unused = list(dict.fromkeys(parsed.unread))[:_MOST_ISSUES]
    warnings = [issue("warning", "not-supported", f"{one.what}: {one.reason}") for one in unused]
    return fhir_response(outcome([*errors, *warnings] or [issue("information", "informational", "Stored.")]))


def _error(fault: Fault) -> dict[str, Any]:
    return issue("error", "not-supported" if fault.is_unsupported else "invalid", fault.cause, fault.entry)


def _entry_by_entry(parsed: Parsed) -> dict[str, Any]:
    errors = defaultdict(list)
    for fault in parsed.faults:
        errors[fault.entry].append(_error(fault))
    entries = [
        {
            "response": {"status": "400 Bad Request", "outcome": outcome(errors[n])}
            if n in errors
            else {"status": "200 OK"}
        }
        for n in range(parsed.entries)
    ]
    # FHIR allows no empty list.
    return {"resourceType": "Bundle", "type": f"{parsed.bundle}-response", **({"entry": entries} if entries else {})}
