"""The hours of InSight's cohort, and the one hour of each stay that its paper scores."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from tocsin.arrays import Flags, Floats, Integers
from tocsin.clinical.bedside import BEDSIDE_SCORES
from tocsin.clinical.sofa import sofa_as_known
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.grid import build_grid
from tocsin.cohort.splits import draw
from tocsin.models.eligibility import screen
from tocsin.models.insight.cohort import RULES
from tocsin.models.insight.features import compute_features
from tocsin.models.insight.trees import Examples

COMPARATORS = {"sirs": "SIRS", "mews": "MEWS", "sofa": "SOFA", "qsofa": "qSOFA"}
HORIZONS = range(5)

_ONSET = pl.col("onset_hour")
_RULES = {
    **RULES,
    # Each case is scored at its very onset, and up to 4 hours before.
    "with any onset known to the hour, and on record": pl.col("onset_known").fill_null(True)
    & _ONSET.is_between(pl.col("first_hour") + HORIZONS[-1], "last_hour").fill_null(True),
}


def screen_stays(cohort: Cohort) -> pl.DataFrame:
    return screen([cohort], _RULES)


@dataclass(frozen=True)
class Charts:
    """`stays` has each one's `first_row` among the hours, and its `anchor`: the onset, or a control's drawn hour."""

    stays: pl.DataFrame
    hours: pl.DataFrame  # `stay_id`, `hour`, and the comparators.
    features: Floats  # A row for each hour.

    @cached_property
    def septic(self) -> Flags:
        return self.stays["septic"].to_numpy()

    def rows(self, hours_before: int) -> Integers:
        """Each stay's row that long before its anchor, or its first."""
        into_stay = (pl.col("anchor") - hours_before - pl.col("first_hour")).clip(0)
        return self.stays.select(pl.col("first_row") + into_stay).to_series().to_numpy()

    def examples(self, hours_before: int) -> Examples:
        return self.features[self.rows(hours_before)], self.septic

    def only(self, is_kept: Flags) -> Charts:
        return Charts(self.stays.filter(is_kept), self.hours, self.features)

    def of(self, patients: pl.Series) -> Charts:
        return self.only(self.stays["patient_id"].is_in(patients.implode()).to_numpy())


def read_charts(cohort: Cohort, screened: pl.DataFrame, seed: int) -> Charts:
    stays = _with_anchors(screened.filter(pl.col("fails").is_null()).sort("stay_id"), seed)
    return charts_of(cohort, stays, with_comparators=True)


def charts_of(cohort: Cohort, stays: pl.DataFrame, with_comparators: bool) -> Charts:
    stage = partial(_shard_hours, stays.select("stay_id", "onset_hour"), with_comparators)
    frames, features = zip(*cohort.only(stays["patient_id"]).map(stage, "Reading charts"), strict=True)
    hours = pl.concat(frames)
    first_rows = hours.with_row_index("first_row").group_by("stay_id").agg(pl.col("first_row").min().cast(pl.Int64))
    stays = stays.drop("first_row", strict=False).join(first_rows, on="stay_id", maintain_order="left")
    return Charts(stays, hours, np.concatenate(features))


def _shard_hours(onsets: pl.DataFrame, with_comparators: bool, shard: Shard) -> tuple[pl.DataFrame, Floats]:
    grid = build_grid(shard)
    hours = grid.frame().with_row_index("row")
    if with_comparators:
        for name in COMPARATORS.keys() & BEDSIDE_SCORES.keys():
            hours = hours.with_columns(BEDSIDE_SCORES[name].points(grid).select(BEDSIDE_SCORES[name].total.alias(name)))
        sofa = sofa_as_known(shard).select("stay_id", "hour", pl.col("sofa").fill_null(0))
        hours = hours.join(sofa, on=["stay_id", "hour"], maintain_order="left")
    hours = hours.join(onsets, on="stay_id", maintain_order="left").filter((pl.col("hour") <= _ONSET).fill_null(True))
    return hours.drop("row"), compute_features(grid).T[hours["row"].to_numpy()]


def _with_anchors(stays: pl.DataFrame, seed: int) -> pl.DataFrame:
    """A control's hour is drawn from its own stay, by the rate at which sepsis sets in at each hour."""
    ends = stays.select(pl.coalesce("onset_hour", "last_hour")).to_series().to_numpy()
    on_record = np.bincount(ends)[::-1].cumsum()[::-1]
    total = np.cumsum(np.bincount(stays["onset_hour"].drop_nulls(), minlength=len(on_record)) / on_record)
    before = total[np.minimum(stays["first_hour"].to_numpy() + HORIZONS[-1] - 1, ends)]
    chance = draw(stays["stay_id"], seed).to_numpy() % 10**6 / 10**6
    drawn = np.searchsorted(total, before + chance * (total[ends] - before), "right")
    return stays.with_columns(anchor=_ONSET.fill_null(pl.Series(np.minimum(drawn, ends))))
