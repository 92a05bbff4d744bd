"""The hours that the trees learn from."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from tocsin.arrays import Floats
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.grid import Grid, build_grid
from tocsin.cohort.outcomes import COUNTED_HOURS_AFTER_ONSET, IS_COUNTED, is_positive
from tocsin.evaluation.utility import alarm_gain
from tocsin.models.boosted.features import FEATURES, compute_features

# Neighbouring negative hours say much the same, so one in this many is enough. Small cohorts keep more.
_THINNING = 8
_ENOUGH_HOURS = 100_000

# Exports often lack age, sex or admission time. Trees handle a blank well only if they have met one.
_BLANKED_ONE_IN = 10

# Training stops at the hour where the odds that a stay still on record is septic have grown this many times.
_MAX_ODDS_GROWTH = 5

_HOUR = pl.col("hour")


@dataclass(frozen=True)
class Sample:
    features: Floats  # A row for each hour, as LightGBM takes them.
    hours: pl.DataFrame  # With `fold`, `target` and `weight`.


def last_comparable_hour(stays: pl.DataFrame) -> int | None:
    """The last hour at which controls are still about as common as they were on arrival.

    Where the records of controls are cut short, as in PhysioNet 2019, nearly everyone left after that is septic.
    Those hours would teach that a long stay is sepsis.
    """
    ends = pl.min_horizontal("last_hour", pl.col("onset_hour") + COUNTED_HOURS_AFTER_ONSET)
    septic, controls = (np.sort(stays.filter(septic=flag).select(ends).to_numpy()[:, 0]) for flag in (True, False))
    hours = np.arange(1, septic[-1] + 1)
    septic_left, controls_left = (1 - np.searchsorted(last, hours) / len(last) for last in (septic, controls))
    lopsided = hours[septic_left > _MAX_ODDS_GROWTH * controls_left]
    return int(lopsided[0]) - 1 if len(lopsided) else None


def training_hours(shard: Shard, stays: pl.DataFrame) -> tuple[Grid, pl.DataFrame]:
    """A shard's grid, and those of its rows that count, each with its `row`, `label` and its stay's columns."""
    grid = build_grid(shard)
    rows = grid.frame().with_row_index("row").join(stays, on="stay_id", maintain_order="left")
    return grid, rows.filter(IS_COUNTED).with_columns(label=is_positive(pl.col("horizon")))


def draw_sample(cohorts: list[Cohort], stays: pl.DataFrame, last_hour: int | None, for_utility: bool) -> Sample:
    """`stays` has each one's `fold`, `onset_hour`, `horizon` and random `draw`."""
    total_hours = int((stays["last_hour"] - stays["first_hour"] + 1).sum())
    one_in = min(total_hours // _ENOUGH_HOURS + 1, _THINNING)
    stage = partial(_shard_sample, stays=stays, last_hour=last_hour, for_utility=for_utility, one_in=one_in)
    parts = [part for cohort in cohorts for part in cohort.map(stage, "Sampling hours")]
    hours = pl.concat(part.hours for part in parts)
    # In one order, so that the model does not depend on how the stays were split into shards.
    order = hours.select(pl.arg_sort_by("stay_id", "hour")).to_series().to_numpy()
    return Sample(np.concatenate([part.features for part in parts])[order], hours[order])


def _shard_sample(shard: Shard, stays: pl.DataFrame, last_hour: int | None, for_utility: bool, one_in: int) -> Sample:
    grid, hours = training_hours(shard, stays)
    if for_utility:
        gain = alarm_gain((hours["hour"] - hours["onset_hour"]).to_numpy())
        hours = hours.with_columns(target=gain > 0, weight=np.abs(gain))
    else:
        hours = hours.with_columns(target="label", weight=pl.when("label").then(1).otherwise(1 / _THINNING))
    if last_hour is not None:
        hours = hours.filter(last_hour >= _HOUR)
    hours = hours.filter(pl.col("target") | ((_HOUR + pl.col("draw")) % one_in == 0))
    hours = hours.with_columns(weight=pl.col("weight") * pl.when("target").then(1).otherwise(one_in))

    features = compute_features(grid)[:, hours["row"].to_numpy()]
    chance = hours["draw"].to_numpy() // 1000
    for row, feature in enumerate(FEATURES):
        if feature.aspect == "patient":
            chance = chance // _BLANKED_ONE_IN
            features[row, chance % _BLANKED_ONE_IN == 0] = np.nan
    return Sample(features.T, hours.select("stay_id", "hour", "fold", "target", "weight"))
