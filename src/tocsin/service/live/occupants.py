"""From a chart and its running hour to what the census shows."""

from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from tocsin.service.census import NO_UNIT, Occupant
from tocsin.service.live.chart import Chart
from tocsin.service.live.vitals import last_vitals
from tocsin.wire.clock import CLOCKS_DIFFER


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
        _unit(chart, stay),
        reason=hour["drivers"],
        closes_at=hour["time"],
        vitals_at=last_vitals(chart.events, hour["admission"], now),
        has_future_results=_has_future_results(chart, now),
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


def _unit(chart: Chart, stay: dict[str, Any]) -> str:
    """Results that could not be tied to the patient's admission still concern its unit."""
    others = (admission.stays[-1]["unit"] for admission in reversed(chart.admissions) if admission.lasts)
    return stay["unit"] or next(filter(None, others), NO_UNIT)


def _has_future_results(chart: Chart, now: datetime) -> bool:
    """By as much as a wrong zone gives. A mistyped year says nothing of the other results."""
    ahead = chart.events["time"] - np.datetime64(now)
    return bool(((ahead > CLOCKS_DIFFER) & (ahead < np.timedelta64(26, "h"))).any())
