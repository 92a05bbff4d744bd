"""A score table's figures, with their intervals and baselines."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import polars as pl
from pydantic import BaseModel

from tocsin.clinical.other_conditions import find_conditions
from tocsin.cohort import Cohort
from tocsin.errors import InputError
from tocsin.evaluation import figures
from tocsin.evaluation.baselines import NEWS2, Figures, baselines, scored_by
from tocsin.evaluation.burden import EARLY_HOURS, TARGET_CAUGHT, Walk
from tocsin.evaluation.comparison import Comparison, align, compare
from tocsin.evaluation.counts import EARLY_WARNING_HOURS, RATES, counts_by_patient, rate_statistics, total_counts
from tocsin.evaluation.false_alarms import FalseAlarms, false_alarms
from tocsin.evaluation.lead_time import LeadTimes, lead_times
from tocsin.evaluation.operating_point import OperatingPoint, at_threshold, operating_point
from tocsin.evaluation.resampling import Statistic, intervals, point
from tocsin.evaluation.score_table import read_scores
from tocsin.evaluation.snoozed import PROTOCOLS


class Evaluation(BaseModel, frozen=True):
    """docs/evaluation.md defines each figure. One that is None has its reason in `not_estimable`."""

    auroc: float | None
    auprc: float | None
    early_auroc: float | None
    snoozed_auroc: float | None
    specificity_at_80_sensitivity: float | None
    sensitivity_at_80_specificity: float | None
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
    operating_point: OperatingPoint | None
    by_hour: dict[str, int | float | None] | None
    snoozed: dict[str, int | float | None] | None
    lead_time: LeadTimes | None
    false_alarms: FalseAlarms | None
    comparisons: dict[str, Comparison]
    intervals: dict[str, tuple[float, float]]
    not_estimable: dict[str, str]
    baselines: dict[str, Figures]
    notes: list[str]
    curves: dict[str, list[dict[str, float]]]


_NO_ONSET = "no septic stay has a known onset"
_ONE_CLASS = "it needs both positive and negative hours"
_NO_OPERATING_POINT = "there is no status column, no --threshold, and no positive hour to set one by"
_EMPTY_CELL = "it would divide by a count of 0"
_WHY_NO_RATE = {
    "caught_early": f"no stay has a known onset and room for a true alarm {EARLY_WARNING_HOURS} hours before it"
}

# Why a figure can come out empty although its columns are there.
_WHY_EMPTY = {
    "auroc": _ONE_CLASS,
    "auprc": _ONE_CLASS,
    "early_auroc": f"{_ONE_CLASS} up to hour {EARLY_HOURS}",
    "snoozed_auroc": "it needs a positive hour and an hour far from any onset, neither of them indeterminate",
    "specificity_at_80_sensitivity": _ONE_CLASS,
    "sensitivity_at_80_specificity": _ONE_CLASS,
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


def evaluate_scores(
    source: Any,
    label_lead: float | None = None,
    seed: int = 0,
    *,
    threshold: float | None = None,
    against: Mapping[str, Any] | None = None,
    cohort: Cohort | None = None,
) -> Evaluation:
    """`against` holds other score tables by name, and `cohort` is the data that was scored."""
    if label_lead is not None and not 0 <= label_lead <= 1000:
        raise InputError(f"--label-lead must be 0 to 1,000 hours, not {label_lead:g}.")
    if threshold is not None and not math.isfinite(threshold):
        raise InputError(f"--threshold must be a finite number, not {threshold:g}.")
    hours, notes = read_scores(source, label_lead)
    patients = hours["patient"].n_unique()
    chosen = operating_point(hours, threshold)
    decided = at_threshold(hours, chosen.threshold) if chosen else None
    if chosen and threshold is None and "status" not in hours:
        notes.append(
            f"There is no status column and no --threshold, so the threshold is {chosen.threshold:.6g}: {chosen.rule}. "
            "Choosing it on these same hours flatters the figures at it."
        )
    comparisons = _comparisons(hours if decided is None else decided, against or {}, label_lead, seed, notes)
    conditions = find_conditions(cohort) if cohort else None
    followed = None if decided is None else false_alarms(decided, conditions)
    if followed and followed.stays_not_in_cohort:
        notes.append(f"{followed.stays_not_in_cohort:,} scored stays are not in --cohort.")

    curves = figures.burden_curves(hours)
    statistics, why = _statistics(hours, curves, patients)
    tallies = {} if decided is None else {name: counts_by_patient(judge(decided)) for name, judge in PROTOCOLS.items()}
    for protocol, by_patient in tallies.items():
        statistics |= {f"{protocol}.{rate}": of for rate, of in rate_statistics(by_patient).items()}
        why |= {f"{protocol}.{rate}": _WHY_NO_RATE.get(rate, _EMPTY_CELL) for rate in RATES}

    values = dict.fromkeys(_WHY_EMPTY) | {name: point(of, patients) for name, of in statistics.items()}
    estimable = {name: of for name, of in statistics.items() if values[name] is not None}
    not_estimable = {name: why[name] for name, value in values.items() if value is None}
    if chosen is None:
        not_estimable |= dict.fromkeys([*PROTOCOLS, "lead_time", "false_alarms"], _NO_OPERATING_POINT)
    at_point = {
        protocol: {**total_counts(by_patient).totals(), **{rate: values[f"{protocol}.{rate}"] for rate in RATES}}
        for protocol, by_patient in tallies.items()
    }
    septic = hours.unique("stay").filter(pl.col("onset_hour").is_not_null())
    with ThreadPoolExecutor(1) as pool:
        # The two slowest steps, side by side. Their loops release the GIL.
        resampled = pool.submit(intervals, estimable, patients, seed)
        to_beat = baselines(hours, patients, seed)
    return Evaluation(
        **{name: values[name] for name in _WHY_EMPTY},
        patients=patients,
        stays=hours["stay"].n_unique(),
        septic_stays=septic.height,
        known_onsets=int(septic["onset_known"].sum()),
        hours=hours.height,
        operating_point=chosen,
        by_hour=at_point.get("by_hour"),
        snoozed=at_point.get("snoozed"),
        lead_time=None if decided is None else lead_times(decided),
        false_alarms=followed,
        comparisons=comparisons,
        intervals=resampled.result(),
        not_estimable=not_estimable,
        baselines=to_beat,
        notes=notes,
        curves={name: curve.to_dicts() for name, (_, curve) in curves.items()},
    )


def _statistics(
    hours: pl.DataFrame, curves: dict[str, tuple[Walk, pl.DataFrame]], patients: int
) -> tuple[dict[str, Statistic], dict[str, str]]:
    """The top-level figures that the table's columns allow, and why each figure may be empty."""
    statistics, why = figures.ranking_figures(hours) | figures.status_figures(hours, patients), dict(_WHY_EMPTY)
    for name, (walk, curve) in curves.items():
        why[name] = f"no threshold catches {TARGET_CAUGHT:.0%} of septic stays"
        if statistic := figures.burden_statistic(walk, curve, patients):
            statistics[name] = statistic
    if "status" not in hours:
        why |= dict.fromkeys(["utility", "indeterminate"], "there is no status column")
    if "alert" in hours:
        statistics |= figures.alert_figures(hours, patients)
    else:
        from_alerts = ["caught", "late_onsets_caught", "false_alerts_per_100_days", "alerts_per_100_days"]
        why |= dict.fromkeys(from_alerts, "there is no alert column")
    if hours["risk"].is_between(0, 1).all():
        statistics |= figures.calibration_figures(hours, patients)
    return statistics, why


def _comparisons(
    hours: pl.DataFrame, against: Mapping[str, Any], label_lead: float | None, seed: int, notes: list[str]
) -> dict[str, Comparison]:
    found = {}
    for name, source in against.items():
        other, its_notes = read_scores(source, label_lead, needs_outcome=False)
        first, second = align(hours, other, name)
        notes += [f"{name}: {note}" for note in its_notes if note not in notes]
        if first.height < max(hours.height, other.height):
            notes.append(
                f"{name} is compared on {first.height:,} shared hours. Not shared: {hours.height - first.height:,} "
                f"of the first table's and {other.height - first.height:,} of its own."
            )
        found[name] = compare(first, second, seed)
    if "news2" in hours:
        found["news2"] = compare(hours, scored_by(hours, NEWS2), seed)
    return found
