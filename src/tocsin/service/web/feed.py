"""POST /fhir."""

import asyncio
from collections import defaultdict
from typing import Any

from fastapi import APIRouter, Request, Response

from tocsin.service.intake.desk import TryAgain
from tocsin.service.intake.parsing import Fault, Incoming, Parsed
from tocsin.service.web.needs import Feed, TheService
from tocsin.service.web.outcomes import fhir_response, issue, outcome
from tocsin.wire.records import NotUnderstood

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
    issues = [*errors, *_warnings(parsed.unread)]
    return fhir_response(outcome(issues or [issue("information", "informational", "Stored.")]))


def _error(fault: Fault) -> dict[str, Any]:
    return issue("error", "not-supported" if fault.is_unsupported else "invalid", fault.cause, fault.entry)


def _warnings(unread: list[NotUnderstood]) -> list[dict[str, Any]]:
    unused = list(dict.fromkeys(unread))[:_MOST_ISSUES]
    return [issue("warning", "not-supported", f"{one.what}: {one.reason}") for one in unused]


def _entry_by_entry(parsed: Parsed) -> dict[str, Any]:
    errors = defaultdict(list)
    for fault in parsed.faults:
        errors[fault.entry].append(_error(fault))
    entries = []
    for number in range(parsed.entries):
        status = "400 Bad Request" if number in errors else "200 OK"
        issues = errors.get(number) or _warnings(parsed.unread_by_entry.get(number, []))
        entries.append({"response": {"status": status, **({"outcome": outcome(issues)} if issues else {})}})
    # FHIR allows no empty list.
    return {"resourceType": "Bundle", "type": f"{parsed.bundle}-response", **({"entry": entries} if entries else {})}
