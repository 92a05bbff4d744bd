"""A score table's figures, with their intervals and baselines."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

import polars as pl

from tocsin.alerting import Repeats
from tocsin.clinical.other_conditions import find_conditions
from tocsin.errors import InputError
from tocsin.evaluation import figures
from tocsin.evaluation.baselines import NEWS2, baselines, scored_by
from tocsin.evaluation.burden import EARLY_HOURS, TARGET_CAUGHT, Walk
from tocsin.evaluation.calibration import NOT_A_PROBABILITY, is_probability
from tocsin.evaluation.comparison import align, compare
from tocsin.evaluation.counts import EARLY_WARNING_HOURS, RATES, counts_by_patient, rate_statistics, total_counts
from tocsin.evaluation.details import NO_ONSET, details
from tocsin.evaluation.differences import differences
from tocsin.evaluation.false_alarms import false_alarms
from tocsin.evaluation.lead_time import lead_times
from tocsin.evaluation.operating_point import OperatingPoint, at_threshold, operating_point
from tocsin.evaluation.reading.notes import Caution
from tocsin.evaluation.repeats import describe_repeats, repeats_of, with_alerts
from tocsin.evaluation.resampling import Statistic, intervals, point
from tocsin.evaluation.result import Evaluation
from tocsin.evaluation.score_table import ScoreOptions, ScoreTable, read_together
from tocsin.evaluation.snoozed import PROTOCOLS

# A report needs the details. Its example stays have their ids only on request.
Detail = Literal["none", "anonymous", "with ids"]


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
    "burden": NO_ONSET,
    "early_burden": f"{NO_ONSET} by hour {EARLY_HOURS + 1}",
    "caught": NO_ONSET,
    "late_onsets_caught": f"{NO_ONSET} after hour {EARLY_HOURS + 1}",
    "false_alerts_per_100_days": "every stay is positive from its first hour",
    "alerts_per_100_days": "there are no hours",
    "alerts_per_stay_caught": "no septic stay is caught",
    "indeterminate": "there are no hours",
    "observed_over_expected": NOT_A_PROBABILITY,
}


def evaluate_scores(
    source: Any,
    label_lead: float | None = None,
    seed: int = 0,
    *,
    threshold: float | None = None,
    against: Mapping[str, Any] | None = None,
    options: ScoreOptions | None = None,
    detail: Detail = "none",
) -> Evaluation:
    """`against` holds other score tables by name."""
    if threshold is not None and not math.isfinite(threshold):
        raise InputError(f"--threshold must be a finite number, not {threshold:g}.")
    against, options = against or {}, options or ScoreOptions()
    table, *others = read_together([source, *against.values()], label_lead, options)
    hours, notes, patients = table.hours, table.notes, table.stays["patient"].n_unique()
    chosen, repeats = operating_point(hours, threshold), repeats_of(hours)
    decided = _decided(hours, chosen, threshold, repeats, notes) if chosen else None
    hours = hours if decided is None else decided
    pairs = _pairs(table, hours, dict(zip(against, others, strict=True)), notes)
    conditions = find_conditions(options.cohort) if options.cohort else None
    followed = None if decided is None else false_alarms(decided, conditions)
    if followed and followed.stays_not_in_cohort:
        notes.append(f"{followed.stays_not_in_cohort:,} scored stays are not in --cohort.")

    curves = figures.burden_curves(hours)
    # A threshold that was chosen here on these hours is not the score's own, so it earns no utility.
    is_own = threshold is not None or "status" in table.hours
    statistics, why = _statistics(hours if is_own else hours.drop("status", strict=False), curves, patients)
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
    paired = {name: pair for name, pair in pairs.items() if name in against or detail != "none"}
    rivals = {name: second for name, (_, second) in pairs.items() if name in against}
    in_detail = (hours, table.stays, curves.get("burden"), rivals, chosen.threshold if chosen else None, repeats, seed)
    with ThreadPoolExecutor(2) as pool:
        # The slow steps, side by side. Their loops release the GIL.
        detailed = None if detail == "none" else pool.submit(details, *in_detail, detail == "with ids")
        resampled = pool.submit(intervals, estimable, patients, seed)
        to_beat = pool.submit(baselines, hours, patients, seed)
        compared = {name: pool.submit(compare, *pair, seed) for name, pair in pairs.items()}
        differing = {name: pool.submit(differences, *pair, seed) for name, pair in paired.items()}
    model_ids = table.stays.get_column("model_id", default=pl.Series([None])).unique()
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
        comparisons={name: each.result() for name, each in compared.items()},
        differences={name: each.result() for name, each in differing.items()},
        intervals=resampled.result(),
        not_estimable=not_estimable,
        baselines=to_beat.result(),
        details=detailed.result() if detailed else None,
        flow=table.flow,
        label_lead=table.label_lead,
        model_id=model_ids[0] if len(model_ids) == 1 else None,
        notes=notes,
        cautions=[note for note in notes if isinstance(note, Caution)],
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
        from_alerts = [
            "caught",
            "alerts_per_stay_caught",
            "late_onsets_caught",
            "false_alerts_per_100_days",
            "alerts_per_100_days",
        ]
        why |= dict.fromkeys(from_alerts, _NO_OPERATING_POINT)
    if is_probability(hours):
        statistics |= figures.calibration_figures(hours, patients)
    return statistics, why


def _decided(
    hours: pl.DataFrame, chosen: OperatingPoint, given: float | None, repeats: Repeats, notes: list[str]
) -> pl.DataFrame:
    """The hours with `status` and `alert` at the operating point."""
    if chosen.is_fitted:
        notes.append(
            Caution(
                f"There is no status column and no --threshold, so the threshold is {chosen.threshold:.6g}: "
                f"{chosen.rule}. Choosing it on these same hours flatters the figures at it."
            )
        )
    hours = at_threshold(hours, chosen.threshold)
    if given is None and "alert" in hours:
        return hours
    if "alert" in hours:
        notes.append("--threshold sets aside the table's own alerts, and any pauses in them.")
    notes.append(describe_repeats(repeats))
    return with_alerts(hours, repeats)


def _pairs(
    table: ScoreTable, hours: pl.DataFrame, others: dict[str, ScoreTable], notes: list[str]
) -> dict[str, tuple[pl.DataFrame, pl.DataFrame]]:
    """The table beside each other one, and beside NEWS2, on the hours that they share."""
    pairs = {}
    for name, other in others.items():
        # Outcomes that were asked for by an option replace every table's own.
        theirs = (
            other.hours.drop("label", strict=False) if table.reference and table.reference.outcomes else other.hours
        )
        first, _ = pairs[name] = align(hours, theirs, name)
        notes += [f"{name}: {note}" for note in other.notes if note not in notes]
        if first.height < max(hours.height, theirs.height):
            notes.append(
                f"{name} is compared on {first.height:,} shared hours. Not shared: {hours.height - first.height:,} "
                f"of the first table's and {theirs.height - first.height:,} of its own."
            )
    return pairs | ({"news2": (hours, scored_by(hours, NEWS2))} if "news2" in hours else {})
