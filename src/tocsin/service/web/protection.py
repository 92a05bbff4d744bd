"""Putting the guards, the errors and signing in on the application."""

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from tocsin.service.access.oidc import Provider
from tocsin.service.options import Options
from tocsin.service.web import sign_in, single_sign_on
from tocsin.service.web.errors import error_response
from tocsin.service.web.guards import Guards
from tocsin.store.database import Database


def protect(app: FastAPI, database: Database, options: Options) -> None:
    app.state.attempts = sign_in.Attempts()
    app.state.provider = options.config.oidc and Provider(options.config.oidc)
    app.add_middleware(Guards, database=database, options=options)
    # The guards catch all else.
    app.add_exception_handler(HTTPException, error_response)
    app.add_exception_handler(RequestValidationError, error_response)
    app.include_router(sign_in.router)
    app.include_router(single_sign_on.router)
