"""What a clinician did with an alert's card, as the EHR reports it."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Literal, cast

import sqlalchemy as sa
from pydantic import BaseModel, Field, StringConstraints

from tocsin.service.alerts.actions import NotOpen
from tocsin.service.alerts.life_cycle import find_alerts
from tocsin.service.alerts.states import ANSWERS, SHADOW, Answer
from tocsin.service.core import Service
from tocsin.service.ehr.cards import ANSWER_SYSTEM, SUGGESTED, suggestion_id
from tocsin.service.lookup import keys_of
from tocsin.service.trail import note
from tocsin.store.tables import alerts, trail

Id = Annotated[str, StringConstraints(min_length=1, max_length=300, pattern=r"^[^\x00-\x1f]*$")]

SHOWN, _REPORTED = "was shown cards in the EHR", "gave feedback on a card in the EHR"


class _Accepted(BaseModel):
    id: Id


class _Coding(BaseModel):
    code: Id | None = None
    system: Id | None = None


class _Override(BaseModel):
    reason: _Coding = _Coding()
    comment: str = Field(default="", alias="userComment")


class Feedback(BaseModel):
    card: Id
    outcome: Literal["accepted", "overridden"]
    accepted: list[_Accepted] = Field(default=[], alias="acceptedSuggestions", max_length=10)
    override: _Override = Field(default=_Override(), alias="overrideReason")
    at: datetime = Field(alias="outcomeTimestamp")


def actor_name(token: str, users: Iterable[str]) -> str:
    names = sorted(users)
    return f"{token} for {'one of ' if names[1:] else ''}{', '.join(names)}" if names else token


def take_feedback(service: Service, feedback: Feedback, token: str) -> str:
    """What came of it, in words."""
    # Under the lock, two copies that arrive together are still taken one after the other.
    with service.database.write_lock:
        with service.database.reading() as connection:
            found = find_alerts(connection, alerts.c.uuid == feedback.card, alerts.c.state != SHADOW)
            if not found:
                return "no such alert"
            patient_id = found[0]["patient_id"]
            shown, reported = (_details(connection, patient_id, action) for action in (SHOWN, _REPORTED))
        answer = _answer(feedback)
        said = {"alert": feedback.card, "outcome": feedback.outcome, "answer": answer, "at": feedback.at.isoformat()}
        # A reminder opens the same alert again, and a copy of the old feedback must not answer that too.
        if any(said.items() <= earlier.items() for earlier in reported):
            return "already received"
        # Feedback names no user, so it is put down to whoever was shown the card under this token.
        actor = actor_name(token, {d["user"] for d in shown if d["token"] == token and feedback.card in d["alerts"]})
        result = "recorded; it is not an answer, so the alert is unchanged"
        if answer:
            try:
                service.actions.answer(feedback.card, answer, actor)
                result = "answered"
            except NotOpen:
                result = "recorded; the alert was no longer open"
        with service.database.writing() as connection:
            comment = feedback.override.comment[:2000].replace("\0", "")
            note(connection, actor, _REPORTED, patient_id, **said, comment=comment, result=result)
    return result


def _answer(feedback: Feedback) -> Answer | None:
    """None for a card that was only dismissed, or with a reason of the EHR's own: neither may pause alerts."""
    if feedback.outcome == "accepted":
        chosen = {suggestion.id for suggestion in feedback.accepted}
        code = next((code for code in SUGGESTED if chosen == {suggestion_id(feedback.card, code)}), None)
    else:
        reason = feedback.override.reason
        code = reason.code if reason.system in (None, ANSWER_SYSTEM) else None
    return cast(Answer, code) if code in ANSWERS else None


def _details(connection: sa.Connection, patient_id: str, action: str) -> list[dict[str, Any]]:
    """Those from before a merge too."""
    former = keys_of(connection, patient_id)
    query = sa.select(trail.c.detail).where(trail.c.patient_id.in_([patient_id, *former]), trail.c.action == action)
    return list(connection.scalars(query))
