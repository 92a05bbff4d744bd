"""What every request passes through. The caller is found here, before any of the body is read."""

import asyncio

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tocsin.service.access.callers import Caller
from tocsin.service.access.rates import Allowance
from tocsin.service.access.sessions import signed_in_as
from tocsin.service.access.tokens import Holders
from tocsin.service.failures import log_failure
from tocsin.service.intake.parsing import MAX_MESSAGE_BYTES
from tocsin.service.options import Options
from tocsin.service.web.addresses import check_host, client_address
from tocsin.service.web.connections import MAX_HEAD_BYTES
from tocsin.service.web.cookies import get_cookie, is_encrypted
from tocsin.service.web.errors import error_response, is_under
from tocsin.service.web.needs import SAFE_METHODS, unknown_caller
from tocsin.store.database import Database

MAX_CARD_BYTES = 20_000_000
MAX_HOOK_BYTES = 1_000_000  # A health record may send resources along with a hook.
MAX_FORM_BYTES = 64_000

# Requests at once, and then in each second.
TOKEN_RATE = (20_000, 10_000)
SESSION_RATE = (500, 100)
STRANGER_RATE = (500, 100)

_HEADERS = {
    b"content-security-policy": b"default-src 'self'; base-uri 'none'; object-src 'none'; form-action 'self'; "
    b"frame-ancestors 'none'",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}
_HSTS = {b"strict-transport-security": b"max-age=31536000"}


class Guards:
    def __init__(self, app: ASGIApp, database: Database, options: Options) -> None:
        self._app, self._database, self._options, self._holders = app, database, options, Holders(database)
        self._headers = _HEADERS | (_HSTS if is_encrypted(options) else {})
        self._tokens, self._sessions = Allowance(*TOKEN_RATE), Allowance(*SESSION_RATE)
        self._strangers = Allowance(*STRANGER_RATE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, has_begun = Request(scope), False

        async def send_with_headers(message: Message) -> None:
            nonlocal has_begun
            if message["type"] == "http.response.start":
                has_begun = True
                own = [header for header in message.get("headers", ()) if header[0] not in self._headers]
                message["headers"] = [*own, *self._headers.items()]
            await send(message)

        try:
            await self._admit(request)
            await self._app(scope, _limited(request, receive), send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            # Nothing may reach uvicorn, which would log the exception's message.
            if has_begun:
                log_failure("A response", error)
            else:
                await error_response(request, error)(scope, receive, send_with_headers)

    async def _admit(self, request: Request) -> None:
        scope, path = request.scope, request.scope["path"]
        request.state.address = address = client_address(request, self._options)
        target = len(scope["raw_path"]) + len(scope["query_string"])
        if target + sum(len(name) + len(value) for name, value in scope["headers"]) > MAX_HEAD_BYTES:
            raise HTTPException(431, f"The address and headers are over the limit of {MAX_HEAD_BYTES:,} bytes.")
        check_host(request, self._options)
        # These must answer while the database is down.
        is_open = is_under(path, "/static", "/healthz")
        request.state.caller = caller = None if is_open else await self._caller(request)
        if caller is None:
            wait = self._strangers.take(address)
        else:
            wait = self._sessions.take(caller.csrf) if caller.csrf else self._tokens.take(caller.name)
        if wait:
            raise HTTPException(429, "Too many requests. Try again in a moment.", {"Retry-After": str(wait)})
        if caller is None and request.method not in SAFE_METHODS and path not in ("/sign-in", "/sign-out"):
            raise unknown_caller()
        if "\0" in path or b"%00" in scope["query_string"]:
            raise HTTPException(400, "An address cannot hold a NUL character.")

    async def _caller(self, request: Request) -> Caller | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return await self._holders.of(token.strip())
        secret = get_cookie(request, "session")
        return await asyncio.to_thread(signed_in_as, self._database, secret) if secret else None


def _most_bytes(request: Request) -> int:
    path, caller = request.scope["path"], request.state.caller
    if caller is None or request.method not in ("POST", "PUT"):
        return MAX_FORM_BYTES
    if is_under(path, "/fhir"):
        return MAX_MESSAGE_BYTES
    if is_under(path, "/cds-services"):
        return MAX_HOOK_BYTES
    return MAX_CARD_BYTES if is_under(path, "/admin", "/api/units") else MAX_FORM_BYTES


def _limited(request: Request, receive: Receive) -> Receive:
    most, received = _most_bytes(request), 0

    def check(size: int) -> None:
        if size > most:
            raise HTTPException(413, f"The body is over the limit of {most:,} bytes.")

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    check(int(request.headers.get("content-length", 0)))
    return receive_within_limit
