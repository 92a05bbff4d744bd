"""The web application."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from tocsin.service.board import answering, routes
from tocsin.service.core import Service
from tocsin.service.ehr import fhir_api, hooks
from tocsin.service.monitoring import routes as monitoring
from tocsin.service.options import Options
from tocsin.service.web import feed, health, stays
from tocsin.service.web.pages import STATIC
from tocsin.service.web.protection import protect


def make_app(service: Service, options: Options) -> FastAPI:
    # FastAPI's own pages of documentation would load scripts from another host.
    app = FastAPI(title="tocsin", docs_url=None, redoc_url=None, openapi_url=None)
    app.state.service, app.state.options = service, options
    app.include_router(feed.router)
    app.include_router(health.router)
    app.include_router(stays.router)
    app.include_router(hooks.router)
    app.include_router(fhir_api.router)
    app.include_router(monitoring.router)
    app.include_router(routes.router)
    app.include_router(answering.router)
    protect(app, service.database, options)
    app.mount("/static", StaticFiles(directory=STATIC))
    return app
