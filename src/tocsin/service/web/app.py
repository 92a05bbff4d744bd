"""The web application."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from tocsin.service.board import answering, routes
from tocsin.service.core import Service
from tocsin.service.ehr import fhir_api, hooks
from tocsin.service.monitoring import metrics, pages, unit_pages, units_api
from tocsin.service.options import Options
from tocsin.service.web import feed, health, stays
from tocsin.service.web.pages import STATIC
from tocsin.service.web.protection import protect

_ROUTES = (feed, health, stays, hooks, fhir_api, metrics, pages, unit_pages, units_api, routes, answering)


def make_app(service: Service, options: Options) -> FastAPI:
    # FastAPI's own pages of documentation would load scripts from another host.
    app = FastAPI(title="tocsin", docs_url=None, redoc_url=None, openapi_url=None)
    app.state.service, app.state.options = service, options
    for part in _ROUTES:
        app.include_router(part.router)
    protect(app, service.database, options)
    app.mount("/static", StaticFiles(directory=STATIC))
    return app
