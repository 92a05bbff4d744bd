"""An alert's reason from any model that can say how much each variable raised the risk."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from tocsin.arrays import Floats
from tocsin.dictionary import Variable

MAX_FINDINGS = 3

# A finding with less than this share of the first one's weight is noise.
_MIN_SHARE = 0.1

# A change is worth a word once it is this share of the normal range's width.
_MARKED_CHANGE = 0.25

# A nurse can act on an abnormal value. So that a test was ordered, or a normal value that adds to the pattern,
# comes ahead of one only if it raised the risk several times as much.
WEIGHTS = {"abnormal": 1.0, "peak": 0.8, "trough": 0.8, "trend": 0.4, "repeated": 0.2, "normal": 0.05}


class Findings:
    """Arrays have a row for each of the variables, and a column for each alert."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables = variables
        self.low, self.high = np.array([variable.normal for variable in variables], np.float32).T[:, :, None]
        self.is_vital = np.array([[variable.kind == "vital"] for variable in variables])

    def as_shown(self, values: Floats) -> Floats:
        scale = 10.0 ** np.array([[variable.decimals] for variable in self.variables])
        return np.asarray(np.round(values * scale) / scale, np.float32)

    def trend(self, change: Floats) -> Floats:
        return np.asarray(np.sign(np.nan_to_num(change)) * (np.abs(change) >= _MARKED_CHANGE * (self.high - self.low)))

    def by_relevance(self, relevance: Floats, value: Floats, change: Floats, age: Floats) -> list[str]:
        """Reasons from each variable's signed share of the risk, and its latest value."""
        value, trend = self.as_shown(value), self.trend(change)
        raised_by = {
            "abnormal": relevance * ((value < self.low) | (value > self.high)),
            "trend": relevance * (trend != 0),
            "repeated": relevance * ~self.is_vital,
            "normal": relevance,
        }
        return self.reasons(raised_by, dict.fromkeys(raised_by, value), trend, age)

    def reasons(self, raised_by: dict[str, Floats], shown: dict[str, Floats], trend: Floats, age: Floats) -> list[str]:
        """For each kind of finding in WEIGHTS: how much it raised the risk, and the number to show for it."""
        names = list(raised_by)
        weights = np.array([np.where(np.isnan(shown[kind]), 0, raised_by[kind] * WEIGHTS[kind]) for kind in names])
        weight = weights.max(axis=0)
        ranked = np.argsort(-weight, axis=0, kind="stable")[:MAX_FINDINGS]
        at = ranked, np.arange(ranked.shape[1])
        kinds, counts = weights[:, *at].argmax(axis=0), weight[at] > (weight[at][0] * _MIN_SHARE).clip(0)
        numbers = np.choose(kinds, [shown[kind][at] for kind in names])
        columns = (column.T[counts.T].tolist() for column in (ranked, kinds, numbers, trend[at], age[at]))
        phrases = (
            _phrase(self.variables[variable], names[kind], *rest)
            for variable, kind, *rest in zip(*columns, strict=True)
        )
        return [
            "; ".join(islice(phrases, count)) or "no single finding stands out" for count in counts.sum(axis=0).tolist()
        ]


def _phrase(variable: Variable, kind: str, number: float, trend: float, age: float) -> str:
    shown = f"{number * 100:.0f}%" if variable.unit == "fraction" else f"{number:.{variable.decimals}f}"
    if kind in ("peak", "trough"):
        return f"{variable.label} {'up' if kind == 'peak' else 'down'} to {shown} in the last 24 h"
    when = f"{age:.0f} h ago" if age else "this hour"
    if kind == "repeated":
        return f"{variable.label} checked {when} ({shown})"
    moving = {1: " and rising", -1: " and falling", 0: ""}[int(trend)]
    return f"{variable.label} {shown}{moving}" + (f" ({when})" if age >= 6 else "")
