"""An alert's reason: the findings that raised its risk most, in a clinician's words."""

import numpy as np

from tocsin.arrays import Floats
from tocsin.dictionary import VARIABLES, Variable
from tocsin.models.boosted.features import FEATURES, ROW, SUMMARIES

_MAX_FINDINGS = 3

# A change is worth a word once it is this share of the normal range's width.
_MARKED_CHANGE = 0.25

# A nurse can act on an abnormal value. So that a test was ordered, or a normal value that adds to the pattern,
# comes ahead of one only if it raised the risk several times as much.
_WEIGHTS = {"abnormal": 1.0, "peak": 0.8, "trough": 0.8, "trend": 0.4, "repeated": 0.2, "normal": 0.05}

# A finding with less than this share of the first one's weight is noise.
_MIN_SHARE = 0.1

_VARIABLES = [VARIABLES[name] for name in SUMMARIES]
_LOW, _HIGH = np.array([variable.normal for variable in _VARIABLES], np.float32).T[:, :, None]
_IS_VITAL = np.array([[variable.kind == "vital"] for variable in _VARIABLES])
_DECIMALS = 10.0 ** np.array([[variable.decimals] for variable in _VARIABLES])

# Each feature's contribution is shared equally among the variables behind it.
_SHARES = {
    aspect: np.array(
        [[(f.aspect == aspect and name in f.about) / max(len(f.about), 1) for f in FEATURES] for name in SUMMARIES]
    )
    for aspect in ("level", "charting")
}


def explain(features: Floats, contributions: Floats) -> list[str]:
    """A reason for each column."""

    def summary(*names: str) -> Floats:
        """For each variable, the first of these summaries that it has."""
        rows = [next(ROW[key] for name in names if (key := f"{variable}.{name}") in ROW) for variable in SUMMARIES]
        return features[rows]

    value, peak, trough = (
        (np.round(summary(name, "value") * _DECIMALS) / _DECIMALS).astype(np.float32)
        for name in ("value", "max_24h", "min_24h")
    )
    change, age = summary("change_6h", "change"), summary("age")
    trend = np.sign(np.nan_to_num(change)) * (np.abs(change) >= _MARKED_CHANGE * (_HIGH - _LOW))
    level, charting = (np.einsum("vf,fn->vn", shares, contributions) for shares in _SHARES.values())

    # What a variable adds by being abnormal, or by being there at all, as FiO2 does.
    whole = level + np.where(_IS_VITAL, 0, charting.clip(0))
    raised_by = {
        "abnormal": whole * ((value < _LOW) | (value > _HIGH)),
        "peak": level * (peak > _HIGH) * (value >= _LOW),
        "trough": level * (trough < _LOW) * (value <= _HIGH),
        "trend": level * (trend != 0),
        "repeated": charting * ~_IS_VITAL,
        "normal": level,
    }
    weights = np.array([raised * _WEIGHTS[kind] for kind, raised in raised_by.items()]) * ~np.isnan(value)
    kinds, weight = weights.argmax(axis=0), weights.max(axis=0)

    ranked = np.argsort(-weight, axis=0, kind="stable")[:_MAX_FINDINGS]
    shown = np.choose(kinds, [value, peak, trough, value, value, value])
    columns = (
        ranked,
        *(np.take_along_axis(table, ranked, 0) for table in (weight, kinds, shown, trend, age)),
    )
    names = list(raised_by)
    reasons = []
    for findings in zip(*(column.T.tolist() for column in columns), strict=True):
        least = max(findings[1][0] * _MIN_SHARE, 0)
        phrases = [
            _phrase(_VARIABLES[variable], names[kind], number, direction, hours)
            for variable, heft, kind, number, direction, hours in zip(*findings, strict=True)
            if heft > least
        ]
        reasons.append("; ".join(phrases) or "no single finding stands out; risk comes from the patient's background")
    return reasons


def _phrase(variable: Variable, kind: str, number: float, trend: float, age: float) -> str:
    shown = f"{number * 100:.0f}%" if variable.unit == "fraction" else f"{number:.{variable.decimals}f}"
    if kind in ("peak", "trough"):
        return f"{variable.label} {'up' if kind == 'peak' else 'down'} to {shown} in the last 24 h"
    when = f"{age:.0f} h ago" if age else "this hour"
    if kind == "repeated":
        return f"{variable.label} checked {when} ({shown})"
    moving = {1: " and rising", -1: " and falling", 0: ""}[int(trend)]
    return f"{variable.label} {shown}{moving}" + (f" ({when})" if age >= 6 else "")
