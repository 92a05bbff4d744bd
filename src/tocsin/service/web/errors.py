"""Every error's answer: an OperationOutcome under /fhir, a page for a browser, and otherwise JSON."""

from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from tocsin.errors import InputError
from tocsin.service.failures import log_failure
from tocsin.service.web.outcomes import fhir_response, issue, outcome
from tocsin.service.web.pages import render
from tocsin.service.web.sign_in import sign_in_page
from tocsin.store.database import UNAVAILABLE

_MOST_FAULTS = 10
_ISSUE_CODES = {
    401: "login",
    403: "forbidden",
    404: "not-found",
    405: "not-supported",
    413: "too-long",
    429: "throttled",
    431: "too-long",
    500: "exception",
    503: "transient",
}


def is_under(path: str, *roots: str) -> bool:
    return any(path == root or path.startswith(f"{root}/") for root in roots)


def error_response(request: Request, error: Exception) -> Response:
    refusal = _as_refusal(error)
    status, cause, path = refusal.status_code, refusal.detail, request.scope["path"]
    if is_under(path, "/fhir"):
        response = fhir_response(outcome([issue("error", _ISSUE_CODES.get(status, "invalid"), cause)]), status)
    elif "text/html" not in request.headers.get("accept", ""):
        response = JSONResponse({"detail": cause}, status)
    elif status == 401 and request.method == "GET":
        target = b"?".join(filter(None, [request.scope["raw_path"], request.scope["query_string"]]))
        response = sign_in_page(request, target.decode("latin-1"), status)
    elif status == 401:
        response = sign_in_page(request, "/", status, "You were signed out, so that was not saved. Do it again.")
    else:
        caller = getattr(request.state, "caller", None)
        response = render(request, "error.html", caller, status, heading=HTTPStatus(status).phrase, cause=cause)
    response.headers.update(refusal.headers or {})
    return response


def _as_refusal(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, InputError):
        return HTTPException(400, str(error))
    if isinstance(error, RequestValidationError):
        return HTTPException(422, "; ".join(dict.fromkeys(map(_without_input, error.errors()[:_MOST_FAULTS]))))
    log_failure("A request", error)
    if isinstance(error, UNAVAILABLE):
        return HTTPException(503, "The database is not answering. Try again.", {"Retry-After": "5"})
    return HTTPException(500, "Something went wrong in the service. Its log says where.")


def _without_input(fault: dict[str, str]) -> str:
    """Pydantic's message may quote the value, and the last part of an unknown field's place is the sender's word."""
    place = fault["loc"][:-1] if fault["type"] == "extra_forbidden" else fault["loc"]
    is_plain = fault["type"] not in ("value_error", "assertion_error", "union_tag_invalid", "uuid_parsing")
    return f"{'.'.join(map(str, place))}: {fault['msg'] if is_plain else 'Input is not valid'}"
