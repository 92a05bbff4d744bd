"""The figures that any score is judged by, each as a statistic that can be resampled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tocsin.arrays import Floats
from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.evaluation.batches import by_stay, gathered
from tocsin.evaluation.burden import (
    EARLY_HOURS,
    IS_BEFORE_ONSET,
    IS_IN_TIME,
    TARGET_CAUGHT,
    Walk,
    burden_curve,
    cheapest_point,
    per_100_days,
    walk_to_onset,
)
from tocsin.evaluation.operating_point import IS_HIGH
from tocsin.evaluation.ranking import auroc_statistic, curve_figures, scored_rows
from tocsin.evaluation.resampling import Statistic, ratio, share
from tocsin.evaluation.snoozed import snoozed_auroc
from tocsin.evaluation.utility import alarm_gain

_MAX_RESAMPLED_THRESHOLDS = 100
_HOUR, _ONSET, _PATIENT = pl.col("hour"), pl.col("onset_hour"), pl.col("patient")


@dataclass(frozen=True)
class Score:
    """A score's hours, and the figures that need no operating point. Each is worked out once, when first asked for."""

    hours: pl.DataFrame
    patients: int

    @cached_property
    def ranking(self) -> dict[str, Statistic]:
        return curve_figures(*scored_rows(self.hours, IS_COUNTED), self.patients) | {
            "early_auroc": early_auroc(self.hours, self.patients),
            "snoozed_auroc": snoozed_auroc(self.hours, self.patients),
        }

    @cached_property
    def curves(self) -> dict[str, tuple[Walk, pl.DataFrame]]:
        """The walk and the curve of each burden that has a septic stay to catch."""
        walks = {"burden": walk_to_onset(self.hours), "early_burden": walk_to_onset(self.hours, early=True)}
        return {name: (walk, burden_curve(walk)) for name, walk in walks.items() if walk.septic.any()}

    @cached_property
    def headline(self) -> dict[str, Statistic]:
        burdens = {name: burden_statistic(*curve, self.patients) for name, curve in self.curves.items()}
        return self.ranking | {name: statistic for name, statistic in burdens.items() if statistic}


def early_auroc(hours: pl.DataFrame, patients: int) -> Statistic:
    return auroc_statistic(*scored_rows(hours, IS_COUNTED & (_HOUR <= EARLY_HOURS)), patients)


def burden_statistic(walk: Walk, curve: pl.DataFrame, patients: int) -> Statistic | None:
    """Burden, with the best threshold found afresh in each resample."""
    best = cheapest_point(curve)
    if best is None:
        return None
    # No resample moves the share caught by over four standard errors, so other thresholds need no counting.
    reach = 4 * np.sqrt(TARGET_CAUGHT * (1 - TARGET_CAUGHT) / walk.septic.sum())
    near = curve.filter((pl.col("caught") - TARGET_CAUGHT).abs() <= reach)["threshold"]
    spaced = near.gather_every(len(near) // _MAX_RESAMPLED_THRESHOLDS + 1)
    # With many stays, one step of the curve can be over that reach.
    beyond = curve.filter(pl.col("caught") > TARGET_CAUGHT + reach)["threshold"].tail(1)
    widest = curve.top_k(1, by=["caught", "threshold"])["threshold"]
    thresholds = np.unique([*spaced, *beyond, *widest, best["threshold"]])

    septic, hours, swept = walk.by_block(thresholds, patients)
    sums = np.concatenate([septic, hours, swept.false_alerts, swept.stays_caught])

    def statistic(weights: Floats) -> Floats:
        (septic,), (hours,), false_alerts, caught = np.split(sums @ weights, [1, 2, 2 + len(thresholds)])
        with np.errstate(invalid="ignore", divide="ignore"):
            costs = np.where(share(caught, septic) >= TARGET_CAUGHT, per_100_days(false_alerts, hours), np.nan)
        return np.asarray(np.fmin.reduce(costs))

    return statistic


def status_figures(hours: pl.DataFrame, patients: int) -> dict[str, Statistic]:
    """Those that `status` gives. `accepted` or blank scores alone give the indeterminate hours."""
    found = {}
    if "status" in hours:
        # An hour that is neither high nor in a septic stay adds to neither sum.
        matters = IS_HIGH | _ONSET.is_not_null()
        since_onset, high, owners = gathered(hours, matters, (_HOUR - _ONSET).fill_null(np.nan), IS_HIGH, "patient")
        gain = alarm_gain(since_onset)
        found["utility"] = ratio(gain * high, gain.clip(0), owners, patients)
    if "status" in hours or "accepted" in hours or hours["abstain"].any():
        stays = by_stay(hours, patient=_PATIENT.first(), abstained=pl.col("abstain").sum(), hours=pl.len())
        found["indeterminate"] = stay_ratio(stays, pl.col("abstained"), pl.col("hours"), patients)
    return found


def alert_figures(hours: pl.DataFrame, patients: int) -> dict[str, Statistic]:
    """What the table's own alerts come to."""
    return alert_statistics(alert_counts(hours), patients)


def alert_counts(hours: pl.DataFrame) -> pl.DataFrame:
    """A row for each stay. Those that burden leaves out have no `walked` hours, and are not `septic`."""
    alert, is_walked = pl.col("alert").fill_null(False), IS_BEFORE_ONSET.fill_null(False)
    return by_stay(
        hours,
        patient=_PATIENT.first(),
        onset_hour=_ONSET.first(),
        hours=pl.len(),
        walked=is_walked.sum(),
        alerts=alert.sum(),
        false_alerts=(alert & is_walked & ~IS_IN_TIME).sum(),
        caught=(alert & is_walked & IS_IN_TIME).any(),
    ).with_columns(septic=_ONSET.is_not_null() & (pl.col("walked") > 0))


def alert_statistics(counts: pl.DataFrame, patients: int) -> dict[str, Statistic]:
    caught, septic, false_alerts = pl.col("caught"), pl.col("septic"), pl.col("false_alerts")
    is_late = (_ONSET > EARLY_HOURS + 1).fill_null(False)
    ratios = {
        "alerts_per_100_days": (pl.col("alerts"), pl.col("hours") / 2400),
        "false_alerts_per_100_days": (false_alerts, pl.col("walked") / 2400),
        "caught": (caught, septic),
        "alerts_per_stay_caught": (false_alerts + caught, caught),
        "late_onsets_caught": (caught & is_late, septic & is_late),
    }
    return {name: stay_ratio(counts, *parts, patients) for name, parts in ratios.items()}


def calibration_figures(hours: pl.DataFrame, patients: int) -> dict[str, Statistic]:
    label, risk = pl.col("label"), pl.col("risk")
    stays = by_stay(hours, IS_COUNTED, patient=_PATIENT.first(), label=label.sum(), risk=risk.sum())
    return {"observed_over_expected": stay_ratio(stays, label, risk, patients)}


def stay_ratio(stays: pl.DataFrame, above: pl.Expr, below: pl.Expr, patients: int) -> Statistic:
    numerators, denominators, owners = (each.to_numpy() for each in stays.select(a=above, b=below, owner="patient"))
    return ratio(numerators, denominators, owners, patients)
