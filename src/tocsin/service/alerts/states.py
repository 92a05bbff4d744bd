"""What an alert can be, and what can be said to it."""

from datetime import timedelta
from typing import Literal, NamedTuple

SHADOW = "shadow"  # Recorded, and shown to no clinician.
RAISED, ACKNOWLEDGED, ANSWERED = "raised", "acknowledged", "answered"
SUPERSEDED = "superseded"  # By a later alert, before anyone answered.
CLOSED = "closed"  # The patient left, or the unit went back to shadow mode.

# Escalation is no state of its own: an escalated alert is still waiting for its answer.
OPEN = (RAISED, ACKNOWLEDGED)

Answer = Literal["treating", "not_sepsis", "comfort_care", "remind_me_later"]


class Meaning(NamedTuple):
    words: str
    pause: timedelta


ANSWERS: dict[str, Meaning] = {
    "treating": Meaning("treating", timedelta(hours=24)),
    "not_sepsis": Meaning("not sepsis", timedelta(hours=12)),
    "comfort_care": Meaning("comfort care", timedelta(hours=72)),
    "remind_me_later": Meaning("remind me later", timedelta(hours=1)),
}
