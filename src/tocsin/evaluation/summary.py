"""A score table's figures, with their intervals and baselines."""

from typing import Any

import polars as pl
from pydantic import BaseModel

from tocsin.errors import InputError
from tocsin.evaluation import figures
from tocsin.evaluation.baselines import Figures, baselines
from tocsin.evaluation.burden import EARLY_HOURS, TARGET_CAUGHT
from tocsin.evaluation.resampling import Statistic, intervals, point
from tocsin.evaluation.score_table import read_scores


class Evaluation(BaseModel, frozen=True):
    """docs/evaluation.md defines each figure. One that is None has its reason in `not_estimable`."""

    auroc: float | None
    auprc: float | None
    early_auroc: float | None
    utility: float | None
    burden: float | None
    early_burden: float | None
    caught: float | None
    late_onsets_caught: float | None
    false_alerts_per_100_days: float | None
    alerts_per_100_days: float | None
    indeterminate: float | None
    observed_over_expected: float | None
    patients: int
    stays: int
    septic_stays: int
    known_onsets: int
    hours: int
    intervals: dict[str, tuple[float, float]]
    not_estimable: dict[str, str]
    baselines: dict[str, Figures]
    notes: list[str]
    curves: dict[str, list[dict[str, float]]]


_NO_ONSET = "no septic stay has a known onset"

# Why a figure can come out empty although its columns are there.
_WHY_EMPTY = {
    "auroc": "it needs both positive and negative hours",
    "auprc": "it needs both positive and negative hours",
    "early_auroc": f"it needs both positive and negative hours up to hour {EARLY_HOURS}",
    "utility": "no stay is septic",
    "burden": _NO_ONSET,
    "early_burden": f"{_NO_ONSET} by hour {EARLY_HOURS + 1}",
    "caught": _NO_ONSET,
    "late_onsets_caught": f"{_NO_ONSET} after hour {EARLY_HOURS + 1}",
    "false_alerts_per_100_days": "every stay is positive from its first hour",
    "alerts_per_100_days": "there are no hours",
    "indeterminate": "there are no hours",
    "observed_over_expected": "risk is not a probability",
}


def evaluate_scores(source: Any, label_lead: float | None = None, seed: int = 0) -> Evaluation:
    if label_lead is not None and not 0 <= label_lead <= 1000:
        raise InputError(f"--label-lead must be 0 to 1,000 hours, not {label_lead:g}.")
    hours, notes = read_scores(source, label_lead)
    patients = hours["patient"].n_unique()
    statistics, why = figures.ranking_figures(hours), dict(_WHY_EMPTY)

    curves = figures.burden_curves(hours)
    for name, (walk, curve) in curves.items():
        why[name] = f"no threshold catches {TARGET_CAUGHT:.0%} of septic stays"
        if statistic := figures.burden_statistic(walk, curve, patients):
            statistics[name] = statistic
    if "status" in hours:
        statistics |= figures.status_figures(hours, patients)
    else:
        why |= dict.fromkeys(["utility", "indeterminate"], "there is no status column")
    if "alert" in hours:
        statistics |= figures.alert_figures(hours, patients)
    else:
        from_alerts = ["caught", "late_onsets_caught", "false_alerts_per_100_days", "alerts_per_100_days"]
        why |= dict.fromkeys(from_alerts, "there is no alert column")
    if hours["risk"].is_between(0, 1).all():
        statistics |= figures.calibration_figures(hours, patients)

    values = dict.fromkeys(_WHY_EMPTY) | {name: point(of, patients) for name, of in statistics.items()}
    estimable: dict[str, Statistic] = {name: of for name, of in statistics.items() if values[name] is not None}
    septic = hours.unique("stay").filter(pl.col("onset_hour").is_not_null())
    return Evaluation(
        **values,
        patients=patients,
        stays=hours["stay"].n_unique(),
        septic_stays=septic.height,
        known_onsets=int(septic["onset_known"].sum()),
        hours=hours.height,
        intervals=intervals(estimable, patients, seed),
        not_estimable={name: why[name] for name, value in values.items() if value is None},
        baselines=baselines(hours, patients, seed),
        notes=notes,
        curves={name: curve.to_dicts() for name, (_, curve) in curves.items()},
    )
