"""What each threshold would mean for a unit: the alerts that it raises, and the septic stays that it catches."""

import numpy as np
import polars as pl

from tocsin.alerting import ONCE_A_SHIFT, PLAIN_SNOOZE, Repeats
from tocsin.arrays import Floats, Integers
from tocsin.evaluation.burden import Walk, alertable, cheapest_point, per_100_days, walk_to_onset
from tocsin.evaluation.resampling import Row, estimates, several

USUAL_BEDS = 20

_SURELY_KEPT = 0.8
_SHARES_CAUGHT = np.linspace(0.05, 1, 39)
_FIGURES = ("caught", "alerts_per_100_days", "false_alerts_per_100_days", "alerts_per_stay_caught")


def workload(hours: pl.DataFrame, walk: Walk, curve: pl.DataFrame, own: float | None, seed: int) -> list[Row]:
    """By rising threshold. `own` is a threshold that must be among them."""
    best, patients = cheapest_point(curve), hours["patient"].n_unique()
    spread = [curve.filter(pl.col("caught") >= share)["threshold"].max() for share in _SHARES_CAUGHT]
    thresholds = np.unique(
        [each for each in (*spread, best and best["threshold"], own, curve["threshold"][-1]) if each is not None]
    )

    # With no onset to stop at, every alert of every hour is counted.
    whole = walk_to_onset(hours.with_columns(onset_hour=pl.lit(None, pl.Float64)))
    repeats = _own_repeats(whole, own)
    _, all_hours, alerts, _ = whole.by_patient(thresholds, patients, repeats)
    sums = np.column_stack([all_hours, *walk.by_patient(thresholds, patients, repeats), alerts]).T.astype(np.float32)

    def figures(weights: Integers) -> Floats:
        all_hours, septic, walked, *by_threshold = sums @ weights.astype(np.float32)
        false_alerts, caught, alerts = np.split(np.array(by_threshold), 3)
        with np.errstate(invalid="ignore", divide="ignore"):
            to_evaluate = np.where(caught > 0, (false_alerts + caught) / caught, np.nan)
            rates = caught / septic, per_100_days(alerts, all_hours), per_100_days(false_alerts, walked)
        return np.concatenate([*rates, to_evaluate])

    found = estimates(
        several([f"{at}.{name}" for name in _FIGURES for at in range(len(thresholds))], figures), patients, seed
    )
    rows: list[Row] = [{"threshold": threshold} for threshold in thresholds.tolist()]
    for key, value in found.items():
        at, name = key.split(".")
        rows[int(at)][name] = value
    return rows


def _own_repeats(whole: Walk, own: float | None) -> Repeats:
    """The default model's policy if it gives the table's alerts, but for a few that treatment paused."""
    if own is None or "alert" not in whole.rows:
        return PLAIN_SNOOZE
    together = np.zeros(len(whole.septic), np.int64)
    plain, once = (
        whole.count(alertable(whole), np.array([own]), together, 1, repeats)[0].item()
        for repeats in (PLAIN_SNOOZE, ONCE_A_SHIFT)
    )
    alerts = int(whole.rows["alert"].sum())
    return ONCE_A_SHIFT if abs(alerts - once) < abs(alerts - plain) and alerts >= _SURELY_KEPT * once else PLAIN_SNOOZE
