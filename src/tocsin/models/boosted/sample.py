"""The hours that the trees learn from."""

from functools import partial

import numpy as np
import polars as pl

from tocsin.cohort.grid import Grid
from tocsin.evaluation.utility import alarm_gain
from tocsin.models.boosted.features import FEATURES, compute_features
from tocsin.models.development import Development, Sample, is_thinned_in

_THINNING = 8

# A patient who will be septic tomorrow is not like one who never will. Calling both 0 teaches the trees noise.
_BREWING_HOURS, _GOAL_WHILE_BREWING = 54, 0.3

# Exports often lack age, sex, unit or admission time. Trees handle a blank well only if they have met one.
_BLANKED_ONE_IN = 10


def draw_sample(development: Development, last_hour: int | None, for_utility: bool) -> Sample:
    """Its hours have a `weight` too, and the `goal` that the trees are fitted to."""
    one_in = development.thinning(_THINNING)
    return development.sample(partial(_shard_sample, last_hour=last_hour, for_utility=for_utility, one_in=one_in))


def _shard_sample(grid: Grid, hours: pl.DataFrame, last_hour: int | None, for_utility: bool, one_in: int) -> Sample:
    if for_utility:
        gain = alarm_gain((hours["hour"] - hours["onset_hour"]).to_numpy())
        hours = hours.with_columns(target=gain > 0, goal=gain > 0, weight=np.abs(gain))
    else:
        is_brewing = pl.col("onset_hour") - pl.col("hour") <= _BREWING_HOURS
        goal = pl.when("label").then(1.0).when(is_brewing).then(_GOAL_WHILE_BREWING).otherwise(0.0)
        hours = hours.with_columns(target="label", goal=goal, weight=pl.when("label").then(1).otherwise(1 / _THINNING))
    if last_hour is not None:
        hours = hours.filter(pl.col("hour") <= last_hour)
    hours = hours.filter(is_thinned_in(one_in))
    hours = hours.with_columns(weight=pl.col("weight") * pl.when("target").then(1).otherwise(one_in))

    features = compute_features(grid)[:, hours["row"].to_numpy()]
    chance = hours["draw"].to_numpy() // 1000
    for row, feature in enumerate(FEATURES):
        if feature.aspect == "patient":
            chance = chance // _BLANKED_ONE_IN
            features[row, chance % _BLANKED_ONE_IN == 0] = np.nan
    return Sample(features.T, hours.select("stay", "hour", "fold", "target", "goal", "weight"))
