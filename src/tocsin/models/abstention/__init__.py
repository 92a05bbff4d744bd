"""Hours in which no model should answer. docs/abstention.md has the method and its figures."""

from tocsin.models.abstention.charting import UNOBSERVED, unobserved
from tocsin.models.abstention.check import Check, Doubts, doubts

__all__ = ["UNOBSERVED", "Check", "Doubts", "doubts", "unobserved"]
