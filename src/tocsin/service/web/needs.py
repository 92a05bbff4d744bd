"""What a route can ask for as a parameter: the service, and a caller with a role."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from tocsin.service.access.callers import Caller, Role
from tocsin.service.access.tokens import holder_of
from tocsin.service.core import Service


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def _caller_with(role: Role) -> Callable[[Request], Caller]:
    def caller(request: Request) -> Caller:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        found = holder_of(request.app.state.service.database, token.strip()) if scheme.lower() == "bearer" else None
        if found is None:
            raise HTTPException(401, "This needs a valid token.", {"WWW-Authenticate": "Bearer"})
        if found.role not in (role, "admin"):
            raise HTTPException(403, f"This needs the role {role}.")
        return found

    return caller


TheService = Annotated[Service, Depends(_service)]
Feed = Annotated[Caller, Depends(_caller_with("feed"))]
Clinician = Annotated[Caller, Depends(_caller_with("clinician"))]
Admin = Annotated[Caller, Depends(_caller_with("admin"))]
