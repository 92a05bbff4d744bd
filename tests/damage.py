"""Ways to damage a shard's charts, from some hour on. What is changed goes through the dictionary again."""

from dataclasses import replace

import numpy as np
import polars as pl

from tocsin.cohort.hours import hour_of
from tocsin.cohort.tables import EVENTS, conform
from tocsin.cohort.values import check_mixed_values
from tocsin.models.abstention.signs import SIGNS

NAME, VALUE, HOUR = pl.col("variable"), pl.col("number"), pl.col("hour")
PRESSURES, SERIES = ("sbp", "map", "dbp"), ("admission_id", "variable")


def moved(**to):
    return lambda rows: rows.with_columns(NAME.replace(to))


def swapped(one, other):
    return moved(**{one: other, other: one})


def changed(**values):
    cases = [pl.when(name == NAME).then(value) for name, value in values.items()]
    return lambda rows: rows.with_columns(number=pl.coalesce(*cases, VALUE))


def every(names, value):
    return changed(**dict.fromkeys(names, value))


def stopped(*names):
    return lambda rows: rows.filter(~NAME.is_in(names))


def frozen(*names):
    return every(names, VALUE.first().over(SERIES))


def noisy(rows):
    noise = pl.Series(np.random.default_rng(0).normal(size=rows.height))
    return every(SIGNS, (VALUE + 1.5 * VALUE.std().over(NAME) * noise).round(1))(rows)


AS_A_CHILD = changed(heart_rate=VALUE + 45, resp_rate=VALUE + 14, **dict.fromkeys(PRESSURES, VALUE * 0.75))
DAMAGE = {
    "Swapped: pulse, systolic": swapped("heart_rate", "sbp"),
    "Swapped: pulse, SpO2": swapped("heart_rate", "spo2"),
    "Swapped: pulse, respiratory rate": swapped("heart_rate", "resp_rate"),
    "Swapped: pulse, temperature": swapped("heart_rate", "temperature"),
    "Swapped: pulse, mean": swapped("heart_rate", "map"),
    "Swapped: systolic, diastolic": swapped("sbp", "dbp"),
    "Swapped: systolic, mean": swapped("sbp", "map"),
    "Swapped: mean, diastolic": swapped("map", "dbp"),
    "Swapped: respiratory rate, temperature": swapped("resp_rate", "temperature"),
    "Vital signs shifted by a column": moved(**dict(zip(SIGNS, (*SIGNS[1:], "etco2"), strict=True))),
    "Pulse x 2": changed(heart_rate=VALUE * 2),
    "Pulse x 0.5": changed(heart_rate=VALUE / 2),
    "Pulse x 10": changed(heart_rate=VALUE * 10),
    "Respiratory rate x 2": changed(resp_rate=VALUE * 2),
    "Respiratory rate x 0.1": changed(resp_rate=VALUE / 10),
    "Systolic x 2": changed(sbp=VALUE * 2),
    "Pressures in kPa": every(PRESSURES, VALUE / 7.5),
    "Systolic + 40": changed(sbp=VALUE + 40),
    "Temperature - 3": changed(temperature=VALUE - 3),
    "SpO2 all zeros": changed(spo2=pl.lit(0.0)),
    "Frozen: all": frozen(*SIGNS),
    "Frozen: pulse": frozen("heart_rate"),
    "Frozen: pressures": frozen(*PRESSURES),
    "Frozen: respiratory rate": frozen("resp_rate"),
    "Frozen: SpO2": frozen("spo2"),
    "Frozen: temperature": frozen("temperature"),
    "Looped: all": every(SIGNS, VALUE.gather(pl.int_range(pl.len()) % 4).over(SERIES)),
    "Stopped: all": stopped(*SIGNS),
    "Stopped: pulse": stopped("heart_rate"),
    "Stopped: pressures": stopped(*PRESSURES),
    "Stopped: respiratory rate": stopped("resp_rate"),
    "Stopped: temperature": stopped("temperature"),
    "Stopped: all but pulse": stopped(*SIGNS[1:]),
    "Noise of 1.5 SD": noisy,
    "Other patients' values": every(SIGNS, VALUE.shuffle(0).over(NAME)),
    "Shuffled in time": every(SIGNS, VALUE.shuffle(0).over(SERIES)),
    "Swapped: urea, creatinine": swapped("bun", "creatinine"),
    "Swapped: white cells, platelets": swapped("wbc", "platelets"),
    "Swapped: potassium, lactate": swapped("potassium", "lactate"),
    "Creatinine in µmol/L": changed(creatinine=VALUE * 88.4),
    "Laboratory in SI units": changed(
        creatinine=VALUE * 88.4, glucose=VALUE / 18, bilirubin=VALUE * 17.1, hemoglobin=VALUE * 10, bun=VALUE / 2.8
    ),
}


def damaged(shard, change, start=1, end=10**6):
    """From the hour `start`, and until just before `end`."""
    rows = shard.events.join(shard.stays.select("admission_id", "time_zero"), on="admission_id").sort("time")
    rows = rows.with_columns(hour=hour_of(pl.col("time")))
    is_hit = HOUR.is_between(start, end, closed="left") & pl.col("value").is_not_null()
    hit = change(rows.filter(is_hit).with_columns(NAME.cast(pl.String), number="value", unit=pl.lit(None, pl.String)))
    parts = rows.filter(~is_hit), check_mixed_values(hit)
    return replace(shard, events=pl.concat(conform(part, EVENTS) for part in parts))


def aged(shard, age):
    return replace(shard, stays=shard.stays.with_columns(age=pl.lit(age, pl.Float64)))


def on_rounds(shard, hours):
    """No damage: vital signs as a ward would chart them, with no mean pressure."""
    events = shard.events.join(shard.stays.select("admission_id", "time_zero"), on="admission_id")
    is_kept = ~NAME.is_in(SIGNS) | ((hour_of(pl.col("time")) % hours == 2) & (NAME != "map"))
    return replace(shard, events=events.filter(is_kept).drop("time_zero"))
