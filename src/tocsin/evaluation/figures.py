"""The figures that any score is judged by, each as a statistic that can be resampled."""

import numpy as np
import polars as pl

from tocsin.arrays import Floats, Integers
from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.evaluation.burden import (
    EARLY_HOURS,
    IS_IN_TIME,
    TARGET_CAUGHT,
    Walk,
    alertable,
    burden_curve,
    cheapest_point,
    per_100_days,
    walk_to_onset,
)
from tocsin.evaluation.ranking import curve_figures, ranking
from tocsin.evaluation.resampling import Statistic, ratio
from tocsin.evaluation.snoozed import snoozed_auroc
from tocsin.evaluation.utility import alarm_gain

_MAX_RESAMPLED_THRESHOLDS = 100
_HOUR, _ONSET = pl.col("hour"), pl.col("onset_hour")


def ranking_figures(hours: pl.DataFrame) -> dict[str, Statistic]:
    counted = hours.select("risk", "label", "patient", "hour", "onset_hour").filter(IS_COUNTED)
    whole, early = (
        [rows[column].to_numpy() for column in ("risk", "label", "patient")]
        for rows in (counted, counted.filter(_HOUR <= EARLY_HOURS))
    )
    return curve_figures(*whole) | {"early_auroc": ranking(*early)[0], "snoozed_auroc": snoozed_auroc(hours)}


def burden_statistic(walk: Walk, curve: pl.DataFrame, patients: int) -> Statistic | None:
    """Burden, with the best threshold found afresh in each resample."""
    best = cheapest_point(curve)
    if best is None:
        return None
    # No resample moves the share caught by over four standard errors, so other thresholds need no counting.
    reach = 4 * np.sqrt(TARGET_CAUGHT * (1 - TARGET_CAUGHT) / walk.septic.sum())
    near = curve.filter((pl.col("caught") - TARGET_CAUGHT).abs() <= reach)["threshold"]
    spaced = near.gather_every(len(near) // _MAX_RESAMPLED_THRESHOLDS + 1)
    widest = curve.top_k(1, by=["caught", "threshold"])["threshold"]
    thresholds = np.unique([*spaced, *widest, best["threshold"]])

    sums = np.column_stack(walk.by_patient(thresholds, patients)).T

    def statistic(weights: Integers) -> Floats:
        (septic,), (hours,), false_alerts, caught = np.split(sums @ weights, [1, 2, 2 + len(thresholds)])
        with np.errstate(invalid="ignore", divide="ignore"):
            costs = np.where(caught / septic >= TARGET_CAUGHT, per_100_days(false_alerts, hours), np.nan)
        return np.asarray(np.fmin.reduce(costs))

    return statistic


def headline_figures(hours: pl.DataFrame, patients: int) -> dict[str, Statistic]:
    """Those that need no operating point."""
    burdens = {name: burden_statistic(*curve, patients) for name, curve in burden_curves(hours).items()}
    return ranking_figures(hours) | {name: statistic for name, statistic in burdens.items() if statistic}


def status_figures(hours: pl.DataFrame, patients: int) -> dict[str, Statistic]:
    """Those that `status` gives. `accepted` or blank scores alone give the indeterminate hours."""
    owners, found = hours["patient"].to_numpy(), {}
    if "status" in hours:
        gain = alarm_gain((hours["hour"] - hours["onset_hour"]).to_numpy())
        found["utility"] = ratio(gain * (hours["status"] == "high").to_numpy(), gain.clip(0), owners, patients)
    if "status" in hours or "accepted" in hours or hours["abstain"].any():
        found["indeterminate"] = ratio(hours["abstain"].to_numpy(), np.ones(len(owners)), owners, patients)
    return found


def alert_figures(hours: pl.DataFrame, patients: int) -> dict[str, Statistic]:
    """What the table's own alerts come to."""
    alert = pl.col("alert").fill_null(False)

    def share(rows: pl.DataFrame, above: pl.Expr, below: pl.Expr) -> Statistic:
        stays = rows.group_by("stay").agg(above=above, below=below, patient=pl.col("patient").first())
        return ratio(stays["above"].to_numpy(), stays["below"].to_numpy(), stays["patient"].to_numpy(), patients)

    walked, hundreds_of_days = walk_to_onset(hours).rows, pl.len() / 2400
    caught, septic, late = (alert & IS_IN_TIME).any(), _ONSET.is_not_null().any(), _ONSET > EARLY_HOURS + 1
    return {
        "alerts_per_100_days": share(hours, alert.sum(), hundreds_of_days),
        "false_alerts_per_100_days": share(walked, (alert & ~IS_IN_TIME).sum(), hundreds_of_days),
        "caught": share(walked, caught, septic),
        "alerts_per_stay_caught": share(walked, (alert & ~IS_IN_TIME).sum() + caught, caught),
        "late_onsets_caught": share(walked.filter(late), caught, septic),
    }


def calibration_figures(hours: pl.DataFrame, patients: int) -> dict[str, Statistic]:
    risk, label, owners = hours.filter(IS_COUNTED).select("risk", "label", "patient")
    return {"observed_over_expected": ratio(label.to_numpy(), risk.to_numpy(), owners.to_numpy(), patients)}


def burden_curves(hours: pl.DataFrame) -> dict[str, tuple[Walk, pl.DataFrame]]:
    """The walk and the curve of each burden that has a septic stay to catch."""
    needed = hours.select("stay", "patient", "hour", "onset_hour", "onset_known", "risk", "abstain")
    walks = {"burden": walk_to_onset(needed), "early_burden": walk_to_onset(needed, early=True)}
    return {name: (walk, burden_curve(walk, alertable(walk))) for name, walk in walks.items() if walk.septic.any()}
