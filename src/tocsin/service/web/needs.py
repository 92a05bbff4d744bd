"""What a route can ask for as a parameter: the service, and a caller with a role."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from tocsin.service.access.callers import Caller, Role
from tocsin.service.access.digests import matches
from tocsin.service.core import Service

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


def unknown_caller() -> HTTPException:
    return HTTPException(401, "This needs a valid token, or signing in.", {"WWW-Authenticate": "Bearer"})


async def check_csrf(request: Request, caller: Caller) -> None:
    """A browser sends its cookie whichever site asks it to, but only our own pages know the token."""
    if caller.csrf is None or request.method in SAFE_METHODS:
        return
    if not matches(request.headers.get("x-csrf-token") or (await request.form()).get("csrf"), caller.csrf):
        raise HTTPException(403, "Nothing was changed: the page was out of date. Reload it and try again.")


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def _caller_with(role: Role) -> Callable[[Request], Awaitable[Caller]]:
    async def caller(request: Request) -> Caller:
        found: Caller | None = request.state.caller  # The guards have looked.
        if found is None:
            raise unknown_caller()
        if found.role not in (role, "admin"):
            raise HTTPException(403, f"This needs the role {role}.")
        await check_csrf(request, found)
        return found

    return caller


TheService = Annotated[Service, Depends(_service)]
Feed = Annotated[Caller, Depends(_caller_with("feed"))]
Clinician = Annotated[Caller, Depends(_caller_with("clinician"))]
Admin = Annotated[Caller, Depends(_caller_with("admin"))]
