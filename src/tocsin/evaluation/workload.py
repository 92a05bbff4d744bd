"""What each threshold would mean for a unit: the alerts that it raises, and the septic stays that it catches."""

import numpy as np
import polars as pl

from tocsin.alerting import Repeats
from tocsin.arrays import Floats
from tocsin.evaluation.batches import EVERY_HOUR
from tocsin.evaluation.burden import Walk, cheapest_point, per_100_days
from tocsin.evaluation.resampling import Row, estimates, several, share

USUAL_BEDS = 20

_SHARES_CAUGHT = np.linspace(0.05, 1, 39)
_FIGURES = ("caught", "alerts_per_100_days", "false_alerts_per_100_days", "alerts_per_stay_caught")


def workload(
    walk: Walk, curve: pl.DataFrame, own: float | None, repeats: Repeats, patients: int, seed: int
) -> list[Row]:
    """By rising threshold. `own` is a threshold that must be among them."""
    best = cheapest_point(curve)
    spread = [curve.filter(pl.col("caught") >= least)["threshold"].max() for least in _SHARES_CAUGHT]
    thresholds = np.unique(
        [each for each in (*spread, best and best["threshold"], own, curve["threshold"][-1]) if each is not None]
    )

    _, all_hours, whole = Walk(walk.hours, EVERY_HOUR).by_block(thresholds, patients, repeats)
    septic, walked, swept = walk.by_block(thresholds, patients, repeats)
    counts = swept.false_alerts, swept.stays_caught, whole.true_alerts + whole.false_alerts
    sums = np.concatenate([all_hours, septic, walked, *counts])

    def figures(weights: Floats) -> Floats:
        all_hours, septic, walked, *by_threshold = sums @ weights
        false_alerts, caught, alerts = np.split(np.array(by_threshold), 3)
        with np.errstate(invalid="ignore", divide="ignore"):
            rates = caught / septic, per_100_days(alerts, all_hours), per_100_days(false_alerts, walked)
        return np.concatenate([*rates, share(false_alerts + caught, caught)])

    found = estimates(
        several([f"{at}.{name}" for name in _FIGURES for at in range(len(thresholds))], figures), patients, seed
    )
    rows: list[Row] = [{"threshold": threshold} for threshold in thresholds.tolist()]
    for key, value in found.items():
        at, name = key.split(".")
        rows[int(at)][name] = value
    return rows
