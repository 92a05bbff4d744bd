"""Up to three days of one patient: risk, alerts, vital signs, results and treatment on one axis of time."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import polars as pl

from tocsin.service.alerts.life_cycle import Alert
from tocsin.service.board.charts import Hour, Span, Trend, trend_of, y_of
from tocsin.service.board.lanes import Lane, lanes_of, ticks_of, with_room
from tocsin.service.board.results import results_in
from tocsin.service.board.scale import Scale, scale_of
from tocsin.service.core import Service
from tocsin.service.lookup import Selection, chart_of, score_rows

WINDOW = timedelta(hours=72)

_SHORTEST = timedelta(hours=6)


class Timeline(NamedTuple):
    span: Span
    has_earlier: bool
    ticks: list[datetime]
    scale: Scale
    trend: Trend
    risks: list[tuple[float, float, str]]  # Where to write which, on the trend.
    alerts: list[Alert]
    lanes: list[Lane]
    drugs: list[dict[str, Any]]
    cultures: list[dict[str, Any]]
    log: list[tuple[datetime, dict[str, list[Any]]]]  # All of it by kind at each time, the latest first.


def timeline_of(
    service: Service, stays: pl.DataFrame, alerts: Sequence[Alert], end: datetime, now: datetime
) -> Timeline:
    patient_id, first = stays["patient_id"][0], stays["time_zero"][0]
    chart = chart_of(service, patient_id, end - WINDOW)
    results = [one for one in results_in(chart.events) if end - WINDOW <= one.time <= end]
    earliest = min([first, end - _SHORTEST, *(one.time for one in results[:1])])
    span = Span(max(earliest, end - WINDOW), end)

    scale = scale_of(service.model, stays["setting"][-1])
    scored = score_rows(service, Selection.whole(stays))
    for hour in scored:
        hour["time"] = min(hour["time"], now)  # The running hour has yet to close.
    hours = sorted(scored, key=lambda hour: hour["time"])
    hours = [
        hour for hour in hours if span.holds(hour["time"]) and (service.census.is_complete or not hour["provisional"])
    ]
    trend = [Hour(hour["time"], hour["risk"], hour["status"]) for hour in hours]
    known = [(time, risk) for time, risk, status in trend if risk is not None and status != "indeterminate"]
    written = [known[place] for place in with_room([time for time, _ in known], span)]
    is_in_span = (pl.col("start") <= end) & (pl.coalesce("stop", "start") >= span.start)
    drugs = chart.drugs.filter(is_in_span).sort("start").rows(named=True)
    cultures = chart.cultures.filter(pl.col("time").is_between(*span)).rows(named=True)
    shown = [alert for alert in alerts if span.holds(alert["time"])]

    log: dict[datetime, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    doubts = [
        hour
        for before, hour in zip([None, *hours], hours, strict=False)
        if hour["status"] == "indeterminate" and hour["reason"] != (before and before["reason"])
    ]
    timed: dict[str, list[tuple[datetime, Any]]] = {
        "results": [(one.time, one) for one in results],
        "alerts": [(one["time"], one) for one in shown],
        "doubts": [(one["time"], one) for one in doubts],
        "drugs": [(one["start"], one) for one in drugs],
        "cultures": [(one["time"], one) for one in cultures],
        "stays": [(one["time_zero"], one) for one in stays.rows(named=True) if span.holds(one["time_zero"])],
    }
    for kind, items in timed.items():
        for time, item in items:
            log[time.replace(second=0, microsecond=0)][kind].append(item)

    return Timeline(
        span,
        first < span.start,
        ticks_of(span, service.zone),
        scale,
        trend_of(trend, scale, span),
        [(span.x(time), y_of(scale.height(risk)), scale.amount(risk)) for time, risk in written],
        shown,
        lanes_of(results, span),
        drugs,
        cultures,
        sorted(log.items(), reverse=True),
    )
