"""What the audit counts: stays, hours, or the rows of a table that has one for each stay."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from tocsin.arrays import Flags, Floats
from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.errors import InputError
from tocsin.evaluation.burden import IS_IN_TIME, Walk, alertable, walk_to_onset
from tocsin.evaluation.calibration import is_probability
from tocsin.evaluation.operating_point import IS_HIGH

Unit = Literal["stay", "hour"]

_RISK, _IS_SEPTIC = pl.col("risk"), pl.col("onset_hour").is_not_null()
_REACH = pl.when("abstain").then(-np.inf).otherwise(_RISK)

# An alert counts for a septic stay only if it is in time, and against any other stay whenever it comes.
_COUNTS = IS_IN_TIME | ~_IS_SEPTIC


@dataclass(frozen=True)
class Cases:
    """`stay` is a position in `stays`. `rows` has `label`, `risk`, and `reach`: the highest risk that could alert."""

    unit: Unit
    is_hourly: bool
    stays: pl.DataFrame
    rows: pl.DataFrame
    hours: pl.DataFrame  # A risk is a probability for its hour, so calibration goes by these whatever the unit.
    walk: Walk | None  # Where a case is a stay of many hours, those before onset.

    @cached_property
    def is_audited(self) -> Flags:
        """For each stay, whether it gives a case."""
        return np.bincount(self.rows["stay"].to_numpy(), minlength=self.stays.height) > 0

    @property
    def has_probabilities(self) -> bool:
        return is_probability(self.hours)

    def alerts_at(self, threshold: float) -> Flags:
        if self.walk is None:
            return np.asarray(self.rows["reach"].to_numpy() >= threshold)
        return _snoozed(self.walk, alertable(self.walk), threshold)

    def own_alerts(self) -> Flags | None:
        """By the table's `status` or `alert`. None if it has neither."""
        alert = pl.col("alert").fill_null(False) & ~pl.col("abstain")
        if not {"status", "alert"} & set(self.hours.columns):
            return None
        if self.walk is None:
            return self.rows.select(IS_HIGH if "status" in self.rows else alert).to_series().to_numpy()
        if "alert" in self.hours:
            return self.walk.rows.group_by("stay", maintain_order=True).agg((alert & _COUNTS).any())["alert"].to_numpy()
        return _snoozed(self.walk, self.walk.rows.select(IS_HIGH.cast(pl.Float64)).to_series().to_numpy(), 1)


def select_cases(hours: pl.DataFrame, stays: pl.DataFrame, unit: Unit) -> Cases:
    """From a score table's hours and stays."""
    kept = [
        name
        for name in ("hour", "risk", "label", "onset_hour", "onset_known", "abstain", "status", "alert")
        if name in hours
    ]
    # Where onsets are stated, even a single score must come in time.
    has_onsets = "own_label" in hours and hours["own_label"].has_nulls() and (hours["hour"] != 1).any()
    is_plain = hours.height == stays.height and not has_onsets
    hours = hours.select(*kept, stay=pl.col("stay").rle_id())
    if is_plain:
        rows = hours.with_columns(label=stays["septic"], reach=_REACH)
        return Cases("stay", False, stays, rows, rows, None)

    counted = hours.filter(IS_COUNTED)
    walk = walk_to_onset(hours) if unit == "stay" else None
    if counted.is_empty():
        raise InputError(
            "Every score comes over 3 hours after its stay's onset, so none can be judged. Check the times."
        )
    if walk and walk.rows.is_empty():
        raise InputError("Every stay is septic from its first hour, so no alert could be in time. Try --unit hour.")
    if walk is None:
        return Cases(unit, True, stays, counted.with_columns(reach=_REACH), counted, None)
    rows = walk.rows.group_by("stay", maintain_order=True).agg(
        label=_IS_SEPTIC.first(), risk=_RISK.filter(_COUNTS).max(), reach=_REACH.filter(_COUNTS).max()
    )
    # A septic stay that was not scored in the hours before onset is a miss.
    return Cases(unit, True, stays, rows.with_columns(pl.col("risk", "reach").fill_null(-np.inf)), counted, walk)


def _snoozed(walk: Walk, score: Floats, threshold: float) -> Flags:
    stays = len(walk.septic)
    false_alerts, caught = walk.count(np.array(score), np.array([threshold], np.float64), np.arange(stays), stays)
    return np.asarray(np.where(walk.septic, caught[:, 0], false_alerts[:, 0]) > 0)
