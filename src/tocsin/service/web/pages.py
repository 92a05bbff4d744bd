"""Rendering a page."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2.runtime import Context

from tocsin.reports.evaluation import NOT_A_DEVICE
from tocsin.service.access.callers import Caller

STATIC = Path(__file__).with_name("static")


@jinja2.pass_context
def _time(context: Context, time: datetime, pattern: str = "%d %b %H:%M") -> str:
    """A time in UTC, as the hospital's clocks show it."""
    return time.replace(tzinfo=time.tzinfo or UTC).astimezone(context["zone"]).strftime(pattern)


def _duration(length: timedelta) -> str:
    hours, minutes = divmod(max(length // timedelta(minutes=1), 0), 60)
    if hours >= 48:
        return f"{hours // 24} days"
    if hours == 0:
        return f"{minutes} min"
    return f"{hours} h {minutes} min" if minutes and hours < 4 else f"{hours} h"


@jinja2.pass_context
def _age(context: Context, time: datetime, now: datetime | None = None) -> str:
    """By the service's clock. Give `now` for a time that goes by the wall clock."""
    length = (now or context["now"]) - time
    return "just now" if length < timedelta(minutes=1) else f"{_duration(length)} ago"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(time=_time, age=_age, duration=_duration)
_TEMPLATES.globals.update(not_a_device=NOT_A_DEVICE)


def render(
    request: Request, template: str, caller: Caller | None = None, status: int = 200, **context: Any
) -> HTMLResponse:
    """Every template also gets `caller`, `zone`, `now` by the service's clock, and `is_replay`."""
    service = request.app.state.service
    always = {"caller": caller, "zone": service.zone, "now": service.clock.now(), "is_replay": service.clock.is_replay}
    page = _TEMPLATES.get_template(template).render(always | context)
    # A ward's computer is shared, and Back must not bring up a patient after signing out.
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})
