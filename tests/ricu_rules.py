"""ricu's choices within SOFA, each as a change to what our SOFA is given."""

from dataclasses import replace
from datetime import timedelta

import polars as pl

from tocsin.clinical.breathing import charted, with_latest
from tocsin.cohort.tables import VARIABLE

_VARIABLE, _TIME = pl.col("variable"), pl.col("time")

_MICROGRAMS_PER_ML = {"norepinephrine": 32, "epinephrine": 40, "dopamine": 1600, "dobutamine": 2000}


def _with_values(shard, rows, variable, value):
    added = rows.select("admission_id", "time", variable=pl.lit(variable, VARIABLE), value=value)
    return replace(shard, events=pl.concat([shard.events, added], how="diagonal"))


def without(shard, variable, *conditions):
    return replace(shard, events=shard.events.remove(pl.col("variable") == variable, *conditions))


def without_fractional_fio2(shard):
    return without(shard, "fio2", pl.col("converted").is_null())


def without_low_pao2(shard):
    return without(shard, "pao2", pl.col("value") < 40)


def with_room_air(shard):
    fio2 = charted(shard.events.drop_nulls("value"), "fio2")
    gases = with_latest(shard.events.filter(_VARIABLE == "pao2"), fio2, timedelta(hours=2))
    return _with_values(shard, gases.filter(pl.col("fio2").is_null()), "fio2", 0.21)


def with_no_urine_between_entries(shard):
    spans = shard.events.filter(_VARIABLE == "urine_output").group_by("admission_id")
    hours = spans.agg(first=_TIME.min(), last=_TIME.max()).with_columns(time=pl.datetime_ranges("first", "last", "1h"))
    return _with_values(shard, hours.explode("time"), "urine_output", 0.0)


def without_unitless_rates(shard):
    return replace(shard, drugs=shard.drugs.drop_nulls("dose_unit"))


def with_usual_concentrations(shard):
    strength = pl.col("ingredient").replace_strict(_MICROGRAMS_PER_ML, default=None)
    dose = pl.col("dose") * pl.when(pl.col("dose_unit") == "ml/hr").then(strength).otherwise(1)
    return replace(shard, drugs=shard.drugs.with_columns(dose, pl.col("dose_unit").replace("ml/hr", "mcg/hr")))


def without_brief_infusions(shard):
    """Runs of under an hour, where rates up to five hours apart are one run."""
    series, start = ["admission_id", "ingredient"], pl.col("start")
    is_new = (start - start.shift() > timedelta(hours=5)).fill_null(True).over(series)
    drugs = shard.drugs.remove("is_order").sort(*series, "start").with_columns(run=is_new.cum_sum())
    # A stop two hours on is only assumed.
    ends = pl.when(pl.col("stop") - start != timedelta(hours=2)).then("stop").otherwise(start)
    return replace(shard, drugs=drugs.filter((ends.max() - start.min()).over("run") >= timedelta(hours=1)).drop("run"))
