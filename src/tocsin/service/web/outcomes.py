"""Answers in FHIR."""

from collections.abc import Iterable, Mapping
from typing import Any

import orjson
from fastapi import Response


def fhir_response(resource: dict[str, Any], status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(orjson.dumps(resource), status, headers, "application/fhir+json")


def issue(severity: str, code: str, diagnostics: str, entry: int | None = None) -> dict[str, Any]:
    place = {} if entry is None else {"expression": [f"Bundle.entry[{entry}]"]}
    return {"severity": severity, "code": code, "diagnostics": diagnostics, **place}


def outcome(issues: Iterable[dict[str, Any]]) -> dict[str, Any]:
    return {"resourceType": "OperationOutcome", "issue": list(issues)}
