"""Choosing a threshold from the out-of-fold risks of training patients."""

import numpy as np
import polars as pl

from tocsin.alerting import PLAIN_SNOOZE, Repeats
from tocsin.errors import InputError
from tocsin.evaluation.burden import burden_curve, cheapest_point, walk_to_onset
from tocsin.evaluation.utility import alarm_gain

# A model that cannot reach the target is kept, and says how far it got, unless it would miss most sepsis.
_LEAST_CAUGHT = 0.5

_MIN_ONSETS_FOR_A_SETTING = 20


def threshold_for_sensitivity(hours: pl.DataFrame, repeats: Repeats = PLAIN_SNOOZE) -> tuple[float, str]:
    """The threshold, and its rule in words."""
    walk = walk_to_onset(hours)
    curve = burden_curve(walk, repeats)
    if curve.is_empty():
        raise InputError("The training stays have no abnormal findings before onset, so no alert could ever be raised.")
    best = cheapest_point(curve) or curve.top_k(1, by=["caught", "threshold"]).row(0, named=True)
    if best["caught"] < _LEAST_CAUGHT:
        raise InputError(
            f"No threshold catches over {best['caught']:.0%} of the septic training stays, so nothing was saved. "
            "Most have no vital signs, or only normal ones, in the hours before onset: see `tocsin inspect`."
        )
    return best["threshold"], f"which catches {best['caught']:.0%} of septic training stays, out of fold"


def thresholds_by_setting(hours: pl.DataFrame) -> dict[str, float]:
    """For each care setting that has enough septic stays of its own. The others share the overall threshold."""
    found = {}
    for (setting,), rows in (
        hours.drop_nulls("setting").sort("setting", maintain_order=True).group_by("setting", maintain_order=True)
    ):
        walk = walk_to_onset(rows)
        if walk.septic.sum() >= _MIN_ONSETS_FOR_A_SETTING and (best := cheapest_point(burden_curve(walk))):
            found[setting] = best["threshold"]
    return found


def threshold_for_utility(hours: pl.DataFrame) -> tuple[float, str]:
    ranked = hours.sort("risk", descending=True, maintain_order=True)
    gain = alarm_gain((ranked["hour"] - ranked["onset_hour"]).to_numpy())
    earned = np.cumsum(gain * ~ranked["abstain"].to_numpy())
    # The peak is flat and noisy, and its middle carries over to new patients better than its highest point.
    plateau = np.flatnonzero(earned >= earned.max() - 0.01 * abs(earned.max()))
    return ranked["risk"][int(np.median(plateau))], "which gives the best Challenge utility, out of fold"
