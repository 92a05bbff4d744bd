"""Threshold, snooze and suppression: risk and an abstain flag in, status and alerts out."""

from tocsin.alerting.policy import SNOOZE_HOURS, AlertPolicy
from tocsin.alerting.walk import alerts_among, snooze_step

__all__ = ["SNOOZE_HOURS", "AlertPolicy", "alerts_among", "snooze_step"]
