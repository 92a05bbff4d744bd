"""Signing in through the hospital's OpenID Connect provider."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, unquote

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from tocsin.service.access.accounts import STRANGER
from tocsin.service.access.callers import Caller
from tocsin.service.access.digests import derived, matches, new_secret
from tocsin.service.access.oidc import Provider
from tocsin.service.access.sessions import start_session
from tocsin.service.failures import log_failure
from tocsin.service.trail import note
from tocsin.service.web.cookies import get_cookie, is_encrypted, set_cookie
from tocsin.service.web.sign_in import own_page, sign_in_page, welcome

router = APIRouter()

_CALLBACK = "/sign-in/oidc/callback"
_FAILED = "Signing in with {} did not work. Try again, or use a local account."


@router.get("/sign-in/oidc")
async def begin(request: Request, next: str = "/") -> Response:
    provider, secret = _provider(request), new_secret()
    with _logging_failure():
        response = RedirectResponse(await provider.sign_in_url(secret, _callback(request)), 303)
        set_cookie(request, response, "oidc", f"{secret}.{quote(own_page(next), safe='')}")
        return response
    return sign_in_page(request, next, 502, _FAILED.format(provider.settings.label))


@router.get(_CALLBACK)
async def finish(request: Request, state: str = "", code: str = "") -> Response:
    provider, claims = _provider(request), None
    secret, _, target = get_cookie(request, "oidc").partition(".")
    if not secret or not matches(state, derived(secret, "state")):
        return sign_in_page(request, "/", 401, "That sign-in was not begun in this browser, or is out of date.")
    by_address, address = request.app.state.attempts.by_address, request.state.address
    if wait := by_address.take(address):
        raise HTTPException(429, f"Too many attempts. Try again in {wait} s.", {"Retry-After": str(wait)})
    if code:
        with _logging_failure():
            claims = await provider.claims(secret, _callback(request), code)
            by_address.give_back(address)
    response = await asyncio.to_thread(_let_in_or_refuse, request, provider, claims, unquote(target))
    set_cookie(request, response, "oidc", "")
    return response


def _let_in_or_refuse(request: Request, provider: Provider, claims: Mapping[str, Any] | None, target: str) -> Response:
    detail, name, role = {"by": "OpenID Connect", "address": request.state.address}, STRANGER, None
    if claims:
        # People may be able to change their name at the provider, but not their subject.
        name, role, detail["subject"] = provider.name_in(claims), provider.role_in(claims), str(claims["sub"])
    with request.app.state.service.database.writing() as connection:
        if role:
            session = start_session(connection, Caller(name, role), **detail)
        else:
            note(connection, name, "failed to sign in", None, **detail)
    if role:
        return welcome(request, session, target)
    if claims:
        return sign_in_page(request, target, 403, "Your account has no role here. Ask an admin for one.")
    return sign_in_page(request, target, 401, _FAILED.format(provider.settings.label))


@contextmanager
def _logging_failure() -> Iterator[None]:
    """A provider can be down or wrong in many ways, and each means the same: nobody is let in."""
    try:
        yield
    except Exception as error:
        log_failure("Signing in with OpenID Connect", error)


def _provider(request: Request) -> Provider:
    provider: Provider | None = request.app.state.provider
    if provider is None:
        raise HTTPException(404, "OpenID Connect is not set up.")
    return provider


def _callback(request: Request) -> str:
    options = request.app.state.options
    own = f"{'https' if is_encrypted(options) else 'http'}://{request.url.netloc}"
    return f"{(options.public_url or own).rstrip('/')}{_CALLBACK}"
