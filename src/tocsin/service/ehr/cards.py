"""The CDS Hooks cards for one patient."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from uuid import UUID, uuid5

from tocsin.service.alerts.life_cycle import Alert
from tocsin.service.alerts.states import ANSWERS
from tocsin.service.census import Occupant
from tocsin.service.core import Service
from tocsin.service.visibility import Visibility

Card = dict[str, Any]

ANSWER_SYSTEM = "urn:tocsin:answer"

# Every answer is also an override reason, since some EHRs show no suggestion that has no order attached.
SUGGESTED = ("treating", "remind_me_later")

_OLD = " (on old data: go by the chart)"


def suggestion_id(alert_uuid: str, answer: str) -> str:
    return str(uuid5(UUID(alert_uuid), answer))


def cards_for(service: Service, patient_id: str, open_alerts: list[Alert], visibility: Visibility) -> Iterator[Card]:
    """Most urgent first. A summary is plain text, and never quotes a message."""
    for alert in open_alerts:
        yield _of_alert(service, alert, visibility.units[alert["unit"]].next_steps)
    alerted = {alert["admission_id"] for alert in open_alerts}
    for occupant in service.census.by_patient.get(patient_id, []):
        is_due = occupant.admission_id not in alerted and visibility.is_live(patient_id, occupant.unit)
        if is_due and (card := _of_standing(service, occupant, visibility.units[occupant.unit].next_steps)):
            yield card


def _of_alert(service: Service, alert: Alert, next_steps: list[str]) -> Card:
    detail = [f"**Why, at {_local(service, alert['time'])}:** {_text(alert['reason'])}"]
    if occupant := service.census.find(alert["patient_id"], alert["admission_id"]):
        status, reason, is_stale = service.census.standing(occupant)
        now = f"{status} risk" if status in ("high", "low") else f"risk not known: {_text(reason)}"
        detail.append(f"**Now:** {now}{_OLD if is_stale and status == 'high' else ''}")
    if alert["acknowledged_by"]:
        detail.append(f"Acknowledged by {_text(alert['acknowledged_by'])}.")
    summary = f"Sepsis alert{', escalated' if alert['escalated_at'] else ''}: assess this patient now"
    return _card("critical", summary, *detail, *_steps(next_steps)) | {
        "uuid": alert["uuid"],
        "selectionBehavior": "at-most-one",
        "suggestions": [{"uuid": suggestion_id(alert["uuid"], code), "label": _label(code)} for code in SUGGESTED],
        "overrideReasons": [{"system": ANSWER_SYSTEM, "code": code, "display": _label(code)} for code in ANSWERS],
    }


def _of_standing(service: Service, occupant: Occupant, next_steps: list[str]) -> Card | None:
    status, reason, is_stale = service.census.standing(occupant)
    why = f"**Why:** {_text(reason)}"
    if status == "low":
        return None
    if status != "high":
        cause = "the data is out of date" if status == "stale" else "the model cannot tell"
        return _card("warning", f"Sepsis risk is not known: {cause}", why, "This does not mean that the risk is low.")
    why += _OLD if is_stale else ""
    if occupant.paused_for and occupant.paused_until:
        pause = f"**Paused** until {_local(service, occupant.paused_until)}: {_text(occupant.paused_for)}"
        return _card("info", "Sepsis risk is high, and alerts are paused", why, pause)
    return _card("warning", "Sepsis risk is high; no alert is open", why, *_steps(next_steps))


def _card(indicator: str, summary: str, *paragraphs: str) -> Card:
    detail = "\n\n".join(paragraphs)
    return {"summary": summary, "indicator": indicator, "detail": detail, "source": {"label": "tocsin sepsis warning"}}


def _steps(steps: list[str]) -> list[str]:
    numbered = "\n".join(f"{number}. {_text(step)}" for number, step in enumerate(steps, 1))
    return ["**Next steps**", numbered] if steps else []


def _label(answer: str) -> str:
    words, pause = ANSWERS[answer]
    return f"{words.capitalize()} (pauses alerts for {pause.total_seconds() / 3600:g} h)"


def _local(service: Service, time: datetime) -> str:
    return time.replace(tzinfo=UTC).astimezone(service.zone).strftime("%d %b %H:%M")


def _text(words: str | None) -> str:
    """On one line, and with a backslash before all ASCII punctuation, which Markdown then shows as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join((words or "no reason was recorded").split()))
