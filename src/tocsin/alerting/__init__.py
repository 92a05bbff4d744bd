"""Threshold, repeats and suppression: risk and an abstain flag in, status and alerts out."""

from tocsin.alerting.policy import AlertPolicy
from tocsin.alerting.repeats import (
    ONCE_A_SHIFT,
    PLAIN_SNOOZE,
    SNOOZE_HOURS,
    Repeats,
    alerts_among,
    may_repeat,
)

__all__ = [
    "ONCE_A_SHIFT",
    "PLAIN_SNOOZE",
    "SNOOZE_HOURS",
    "AlertPolicy",
    "Repeats",
    "alerts_among",
    "may_repeat",
]
