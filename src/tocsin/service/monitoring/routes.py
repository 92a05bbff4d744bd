"""All of monitoring's routes."""

from fastapi import APIRouter

from tocsin.service.monitoring import metrics, pages, unit_pages, units_api

router = APIRouter()
for part in (metrics, pages, unit_pages, units_api):
    router.include_router(part.router)
