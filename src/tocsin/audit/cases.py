"""What the audit counts: stays, hours, or the rows of a table that has one for each stay."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from tocsin.alerting import Repeats
from tocsin.arrays import Flags
from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.errors import InputError
from tocsin.evaluation.batches import EVERY_HOUR, by_stay, holds_throughout
from tocsin.evaluation.burden import IS_BEFORE_ONSET, IS_IN_TIME
from tocsin.evaluation.calibration import is_probability
from tocsin.evaluation.operating_point import IS_HIGH, at_threshold
from tocsin.evaluation.repeats import repeats_of, with_alerts

Unit = Literal["stay", "hour"]

_RISK, _IS_SEPTIC = pl.col("risk"), pl.col("onset_hour").is_not_null()
_ALERTS = pl.col("alert").fill_null(False) & ~pl.col("abstain")
_REACH = pl.when("abstain").then(-np.inf).otherwise(_RISK)

# An alert counts for a septic stay only if it is in time, and against any other stay whenever it comes.
_COUNTS = IS_IN_TIME | ~_IS_SEPTIC


@dataclass(frozen=True)
class Cases:
    """`stay` is a position in `stays`. The cases are the `rows` that meet `is_case`, each with `label` and `risk`."""

    unit: Unit
    is_hourly: bool
    stays: pl.DataFrame
    rows: pl.DataFrame
    is_case: pl.Expr
    reach: pl.Expr  # The highest risk of a case that could alert.
    hours: pl.DataFrame  # A risk is a probability for its hour, so calibration goes by these whatever the unit.
    is_counted: pl.Expr  # Which of the hours.

    @property
    def are_walked(self) -> bool:
        """Whether a case is a stay of many hours, so that one alert can silence another."""
        return self.is_hourly and self.unit == "stay"

    @cached_property
    def sizes(self) -> pl.DataFrame:
        """For each stay that gives any, its `cases` and how many are `septic`."""
        return by_stay(self.rows, self.is_case, cases=pl.len(), septic=pl.col("label").sum())

    @cached_property
    def is_audited(self) -> Flags:
        """For each stay, whether it gives a case."""
        return np.bincount(self.sizes["stay"].to_numpy(), minlength=self.stays.height) > 0

    @property
    def are_all_septic(self) -> bool:
        return bool((self.sizes["septic"] == self.sizes["cases"]).all())

    @cached_property
    def has_probabilities(self) -> bool:
        return is_probability(self.hours, self.is_counted)

    @cached_property
    def repeats(self) -> Repeats:
        return repeats_of(self.hours)

    def alerts_at(self, threshold: float) -> pl.Expr:
        """Whether each of the rows alerts."""
        if not self.are_walked:
            return self.reach >= threshold
        return _in_time_or_false(with_alerts(at_threshold(self.hours, threshold), self.repeats))

    def own_alerts(self) -> pl.Expr | None:
        """By the table's `status` or `alert`. None if it has neither."""
        if not {"status", "alert"} & set(self.hours.columns):
            return None
        if not self.are_walked:
            return IS_HIGH if "status" in self.rows else _ALERTS
        return _in_time_or_false(self.hours if "alert" in self.hours else with_alerts(self.hours, self.repeats))


def select_cases(hours: pl.DataFrame, stays: pl.DataFrame, unit: Unit) -> Cases:
    """From a score table's hours and stays."""
    # Where onsets are stated, even a single score must come in time.
    has_onsets = "own_label" in hours and hours["own_label"].has_nulls() and (hours["hour"] != 1).any()
    if hours.height == stays.height and not has_onsets:
        rows = hours.with_columns(stays["patient"], label=stays["septic"])
        return Cases("stay", False, stays, rows, EVERY_HOUR, _REACH, rows, EVERY_HOUR)

    if holds_throughout(hours, EVERY_HOUR, ~IS_COUNTED):
        raise InputError(
            "Every score comes over 3 hours after its stay's onset, so none can be judged. Check the times."
        )
    if unit == "hour":
        return Cases(unit, True, stays, hours, IS_COUNTED, _REACH, hours, IS_COUNTED)
    # A septic stay that was not scored in the hours before onset is a miss.
    risk, reach = (pl.when(_COUNTS).then(each).otherwise(-np.inf).max() for each in (_RISK, _REACH))
    rows = by_stay(
        hours, IS_BEFORE_ONSET, patient=pl.first("patient"), label=_IS_SEPTIC.first(), risk=risk, reach=reach
    )
    if rows.is_empty():
        raise InputError("Every stay is septic from its first hour, so no alert could be in time. Try --unit hour.")
    return Cases(unit, True, stays, rows, EVERY_HOUR, pl.col("reach"), hours, IS_COUNTED)


def _in_time_or_false(hours: pl.DataFrame) -> pl.Expr:
    alerted = by_stay(hours, IS_BEFORE_ONSET & _ALERTS & _COUNTS, alerts=pl.len())
    return pl.col("stay").is_in(alerted["stay"].implode())
