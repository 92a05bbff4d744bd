"""What each threshold would mean for a unit: the alerts that it raises, and the septic stays that it catches."""

import numpy as np
import polars as pl

from tocsin.alerting import Repeats
from tocsin.arrays import Floats, Integers
from tocsin.evaluation.burden import Walk, cheapest_point, per_100_days, walk_to_onset
from tocsin.evaluation.resampling import Row, estimates, several

USUAL_BEDS = 20

_SHARES_CAUGHT = np.linspace(0.05, 1, 39)
_FIGURES = ("caught", "alerts_per_100_days", "false_alerts_per_100_days", "alerts_per_stay_caught")


def workload(
    hours: pl.DataFrame, walk: Walk, curve: pl.DataFrame, own: float | None, repeats: Repeats, seed: int
) -> list[Row]:
    """By rising threshold. `own` is a threshold that must be among them."""
    best, patients = cheapest_point(curve), hours["patient"].n_unique()
    spread = [curve.filter(pl.col("caught") >= share)["threshold"].max() for share in _SHARES_CAUGHT]
    thresholds = np.unique(
        [each for each in (*spread, best and best["threshold"], own, curve["threshold"][-1]) if each is not None]
    )

    # With no onset to stop at, every alert of every hour is counted.
    whole = walk_to_onset(hours.with_columns(onset_hour=pl.lit(None, pl.Float64)))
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
