"""A score table's figures, with their intervals and baselines."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import polars as pl

from tocsin.alerting import Repeats
from tocsin.clinical.other_conditions import find_conditions
from tocsin.errors import InputError
from tocsin.evaluation import figures
from tocsin.evaluation.alignment import align
from tocsin.evaluation.baselines import baselines, by_news2
from tocsin.evaluation.burden import EARLY_HOURS, TARGET_CAUGHT
from tocsin.evaluation.calibration import NOT_A_PROBABILITY, is_probability
from tocsin.evaluation.comparison import compare
from tocsin.evaluation.counts import EARLY_WARNING_HOURS, RATES, counts_by_patient, rate_statistics, total_counts
from tocsin.evaluation.details import NO_ONSET, details
from tocsin.evaluation.differences import differences
from tocsin.evaluation.false_alarms import false_alarms
from tocsin.evaluation.figures import Score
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
    own = Score(hours, patients)
    pairs = _pairs(replace(table, hours=hours), dict(zip(against, others, strict=True)), notes)
    other_curves = {name: second.curves for name, (_, second) in pairs.items()} if detail != "none" else {}
    if news2 := by_news2(own):
        pairs["news2"] = own, news2
    conditions = find_conditions(options.cohort) if options.cohort else None
    followed = None if decided is None else false_alarms(decided, table.stays, conditions)
    if followed and followed.stays_not_in_cohort:
        notes.append(f"{followed.stays_not_in_cohort:,} scored stays are not in --cohort.")

    # A threshold that was chosen here on these hours is not the score's own, so it earns no utility.
    is_own = threshold is not None or "status" in table.hours
    statistics, why = _statistics(own, hours if is_own else hours.drop("status", strict=False))
    tallies = {} if decided is None else {name: counts_by_patient(decided, judge) for name, judge in PROTOCOLS.items()}
    for protocol, by_patient in tallies.items():
        statistics |= {f"{protocol}.{rate}": of for rate, of in rate_statistics(by_patient, patients).items()}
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
    septic = table.stays.filter("septic")
    paired = {name: pair for name, pair in pairs.items() if name in against or detail != "none"}
    to_beat, detailed = baselines(own, news2, seed), None
    if detail != "none":
        curves = {name: each["burden"][1] if each else pl.DataFrame() for name, each in other_curves.items()}
        at = chosen.threshold if chosen else None
        detailed = details(own, table.stays, curves | to_beat.curves, at, repeats, seed, detail == "with ids")
    model_ids = table.stays.get_column("model_id", default=pl.Series([None])).unique()
    return Evaluation(
        **{name: values[name] for name in _WHY_EMPTY},
        patients=patients,
        stays=table.stays.height,
        septic_stays=septic.height,
        known_onsets=int(septic["onset_known"].sum()),
        hours=hours.height,
        operating_point=chosen,
        by_hour=at_point.get("by_hour"),
        snoozed=at_point.get("snoozed"),
        lead_time=None if decided is None else lead_times(decided, table.stays),
        false_alarms=followed,
        comparisons={name: compare(*pair, seed) for name, pair in pairs.items()},
        differences={name: differences(*pair, seed) for name, pair in paired.items()},
        intervals=intervals(estimable, patients, seed),
        not_estimable=not_estimable,
        baselines=to_beat.figures,
        details=detailed,
        flow=table.flow,
        label_lead=table.label_lead,
        model_id=model_ids[0] if len(model_ids) == 1 else None,
        notes=notes,
        cautions=[note for note in notes if isinstance(note, Caution)],
        curves={name: curve.to_dicts() for name, (_, curve) in own.curves.items()},
    )


def _statistics(own: Score, hours: pl.DataFrame) -> tuple[dict[str, Statistic], dict[str, str]]:
    """The top-level figures that the columns of `hours` allow, and why each figure may be empty."""
    patients = own.patients
    statistics = own.ranking | figures.status_figures(hours, patients) | own.headline
    why = _WHY_EMPTY | dict.fromkeys(own.curves, f"no threshold catches {TARGET_CAUGHT:.0%} of septic stays")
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


def _pairs(table: ScoreTable, others: dict[str, ScoreTable], notes: list[str]) -> dict[str, tuple[Score, Score]]:
    """The table beside each other one, on the hours that they share."""
    pairs = {}
    for name, other in others.items():
        # Outcomes that were asked for by an option replace every table's own.
        if table.reference and table.reference.outcomes:
            other = replace(other, hours=other.hours.drop("label", strict=False))
        pairs[name] = align(table, other, name)
        notes += [f"{name}: {note}" for note in other.notes if note not in notes]
        shared, ours, theirs = (each.hours.height for each in (pairs[name][0], table, other))
        if shared < max(ours, theirs):
            notes.append(
                f"{name} is compared on {shared:,} shared hours. Not shared: {ours - shared:,} "
                f"of the first table's and {theirs - shared:,} of its own."
            )
    return pairs
