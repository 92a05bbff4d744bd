"""An alert's reason: the findings that raised its risk most on its paths through the trees."""

import numpy as np

from tocsin.arrays import Floats, offsets
from tocsin.dictionary import VARIABLES
from tocsin.models.boosted.features import FEATURES, ROW, SUMMARIES
from tocsin.models.findings import Findings

_FINDINGS = Findings([VARIABLES[name] for name in SUMMARIES])

# Each feature's contribution is shared equally among the variables behind it.
_BEHIND = [
    [row for row, feature in enumerate(FEATURES) if feature.aspect == aspect and name in feature.about]
    for aspect in ("level", "charting")
    for name in SUMMARIES
]
_ROWS, _STARTS = np.concatenate(_BEHIND), offsets(np.array([len(rows) for rows in _BEHIND]))[:-1]
_SHARES = np.array([[1 / len(FEATURES[row].about)] for row in _ROWS], np.float32)


def explain(features: Floats, contributions: Floats) -> list[str]:
    """A reason for each column."""

    def summary(*names: str) -> Floats:
        """For each variable, the first of these summaries that it has."""
        rows = [next(ROW[key] for name in names if (key := f"{variable}.{name}") in ROW) for variable in SUMMARIES]
        return features[rows]

    value, peak, trough = (_FINDINGS.as_shown(summary(name, "value")) for name in ("value", "max_24h", "min_24h"))
    low, high, is_vital = _FINDINGS.low, _FINDINGS.high, _FINDINGS.is_vital
    trend = _FINDINGS.trend(summary("change_6h", "change"))
    level, charting = np.split(np.add.reduceat(contributions[_ROWS] * _SHARES, _STARTS), 2)

    # What a variable adds by being abnormal, or by being there at all, as FiO2 does.
    whole = level + np.where(is_vital, 0, charting.clip(0))
    raised_by = {
        "abnormal": whole * ((value < low) | (value > high)),
        "peak": level * (peak > high) * (value >= low),
        "trough": level * (trough < low) * (value <= high),
        "trend": level * (trend != 0),
        "repeated": charting * ~is_vital,
        "normal": level,
    }
    shown = dict.fromkeys(raised_by, value) | {"peak": peak, "trough": trough}
    return _FINDINGS.reasons(raised_by, shown, trend, summary("age"))
