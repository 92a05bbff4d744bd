"""From a chart and its running hour to what the census shows."""

from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from tocsin.dictionary import VARIABLES
from tocsin.service.census import NO_UNIT, Occupant
from tocsin.service.live.chart import Chart

_IS_VITAL = np.array([variable.kind == "vital" for variable in VARIABLES.values()])


def occupant_of(chart: Chart, hour: dict[str, Any], now: datetime) -> Occupant | None:
    """None for the last, unfinished hour of a stay that the patient has left."""
    admission = chart.admissions[hour["admission"]]
    stay = next(stay for stay in admission.stays if stay["stay_id"] == hour["stay_id"])
    if stay["ended_at"] and stay["ended_at"] <= now:
        return None
    return Occupant(
        chart.patient_id,
        admission.id,
        stay["stay_id"],
        stay["unit"] or NO_UNIT,
        reason=hour["drivers"],
        closes_at=hour["time"],
        vitals_at=_last_vitals(chart, hour["admission"], now),
        name=chart.name,
        record_number=chart.record_number,
        bed=admission.bed,
        **{name: hour[name] for name in ("status", "hour", "risk", "news2", "paused_for", "paused_until")},
        **{name: stay[name] for name in ("setting", "age", "sex")},
    )


def unscorable(chart: Chart, before: list[Occupant], now: datetime) -> list[Occupant]:
    """A patient whose records cannot be read stays in sight, where they were last known to be."""
    unknown = Occupant(chart.patient_id, chart.patient_id, chart.patient_id, NO_UNIT, "indeterminate", None, now)
    reason = "this patient's records cannot be read together; go by the chart, and tell an administrator"
    return [
        replace(one, status="indeterminate", reason=reason, hour=None, risk=None, news2=None)
        for one in before or [unknown]
    ]


def _last_vitals(chart: Chart, admission: int, now: datetime) -> datetime | None:
    events = chart.events
    is_void = np.isnan(events["value"])
    counts = _IS_VITAL[events["variable"]] & (events["admission"] == admission) & ~is_void
    if (withdrawn := is_void & events["has_versions"]).any():
        counts &= ~np.isin(events["result"], events["result"][withdrawn])
    times = events["time"][counts & (events["known_at"] <= np.datetime64(now))]
    return times.max().item() if len(times) else None
