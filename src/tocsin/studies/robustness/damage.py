"""Whether a model says that it does not know when the chart is damaged, and what it would have said otherwise."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from tocsin.cohort import Cohort, Shard
from tocsin.cohort.hours import end_of, hours_after
from tocsin.cohort.splits import draw
from tocsin.cohort.tables import EVENTS, PATIENT_TABLES, conform
from tocsin.cohort.values import check_mixed_values
from tocsin.dictionary import LABORATORY, VARIABLES
from tocsin.evaluation.resampling import Row, estimates, ratio
from tocsin.models import Model
from tocsin.models.scoring import score_shard
from tocsin.progress import track
from tocsin.studies.robustness.catalogue import CATALOGUE, VITAL_SIGNS
from tocsin.studies.robustness.faults import Fault

LASTED_HOURS = 12
MID_STAY_HOURS = 16
TARGET_INDETERMINATE = 0.9
MOST_INDETERMINATE_IF_CLEAN = 0.05

FIRST_HOUR, MID_STAY = "first hour", "mid-stay"

_RESULT = ["admission_id", "variable", "time", "known_at", "value"]


def sample_of(cohort: Cohort, stays: pl.DataFrame, size: int, seed: int) -> Shard:
    """The patients of so many of these stays, at random, in one shard."""
    patients = stays["patient_id"].gather(draw(stays["stay_id"], seed).arg_sort()[:size])
    shards = list(cohort.only(patients).map(lambda shard: shard, "Sampling"))
    return Shard(**{name: pl.concat(getattr(each, name) for each in shards) for name in ("stays", *PATIENT_TABLES)})


def damage_rows(model: Model, clean: Shard, seed: int) -> Iterator[Row]:
    before = _scores(model, clean)
    faults = [(family, name, fault) for family, kinds in CATALOGUE.items() for name, fault in kinds.items()]
    for family, name, fault in track(faults, "Damaging charts", len(faults)):
        # An age holds for the whole stay.
        for start in (FIRST_HOUR, MID_STAY) if fault.age is None else (FIRST_HOUR,):
            damaged, began = plant(fault, clean, start, seed)
            hours = _scores(model, damaged).with_columns(was_over=before["is_over"]).join(began, on="admission_id")
            lasting = hours.filter(pl.col("time") >= hours_after(pl.col("began"), pl.lit(LASTED_HOURS)))
            yield {"family": family, "damage": name, "start": start} | _figures(lasting, fault, seed)


def plant(fault: Fault, shard: Shard, start: str, seed: int) -> tuple[Shard, pl.DataFrame]:
    """The damaged shard, and when each admission's chart `began` to differ. Some never do."""
    opened = shard.stays.group_by("admission_id").agg(first_time=end_of(pl.col("first_hour") - 1).min())
    is_late = pl.col("time") > hours_after(pl.col("first_time"), pl.lit(MID_STAY_HOURS))
    events = shard.events.join(opened, on="admission_id", maintain_order="left").with_columns(
        is_read=pl.col("variable").is_in(list(fault.variables)) & pl.col("value").is_not_null(),
        is_hit=is_late if start == MID_STAY else True,
    )
    readings = events.filter("is_read").sort("admission_id", "time", "variable", "value")
    noise = np.random.default_rng(seed).standard_normal(readings.height)
    sent = fault.change(readings.with_columns(number="value", unit=pl.lit(None, pl.String), noise=noise))
    sent = sent.filter("is_hit")
    received = conform(check_mixed_values(sent) if sent.height else sent, EVENTS)
    spared = conform(events.filter(~(pl.col("is_read") & pl.col("is_hit"))), EVENTS)
    damaged = replace(shard, events=pl.concat([spared, received]))
    if fault.age is not None:
        stays = shard.stays.with_columns(age=float(fault.age), age_top_coded=False)
        return replace(damaged, stays=stays), opened.rename({"first_time": "began"})

    true, false = readings.filter("is_hit").select(_RESULT), received.select(_RESULT)
    differences = pl.concat([true.join(false, on=_RESULT, how="anti"), false.join(true, on=_RESULT, how="anti")])
    began = differences.group_by("admission_id").agg(pl.col("known_at").min()).join(opened, on="admission_id")
    return damaged, began.select("admission_id", began=pl.max_horizontal("known_at", "first_time"))


def _scores(model: Model, shard: Shard) -> pl.DataFrame:
    scores = score_shard(shard, model, model.horizon_hours)
    scores = scores.with_columns(is_over=scores["risk"].to_numpy() >= model.policy.thresholds(scores["setting"]))
    return scores.join(shard.stays.select("stay_id", "admission_id"), on="stay_id", maintain_order="left")


def _figures(hours: pl.DataFrame, fault: Fault, seed: int) -> Row:
    counts = {"stays": hours["stay_id"].n_unique(), "hours": hours.height}
    if hours.is_empty():
        return counts | dict.fromkeys(("indeterminate", "named", "flipped", "flipped_unnoticed"))
    owners, patients = (hours["patient_id"].rank("dense") - 1).to_numpy(), hours["patient_id"].n_unique()
    abstains, flips = (
        (hours["status"] == "indeterminate").to_numpy(),
        (hours["is_over"] != hours["was_over"]).to_numpy(),
    )
    names, every = hours["reason"].str.contains(naming(fault)).fill_null(False).to_numpy(), np.ones(hours.height)
    shares = {
        "indeterminate": (abstains, every),
        "named": (abstains & names, abstains),
        "flipped": (flips, every),
        "flipped_unnoticed": (flips & ~abstains, every),
    }
    return counts | estimates({name: ratio(*of, owners, patients) for name, of in shares.items()}, patients, seed)


def naming(fault: Fault) -> str:
    """A pattern for a reason that names a damaged variable; or their group, if all of it is damaged."""
    words = [VARIABLES[name].label for name in fault.variables] + ([] if fault.age is None else ["age", "aged"])
    groups = {"vital sign": VITAL_SIGNS, "laboratory": LABORATORY}
    words += [word for word, members in groups.items() if set(members) <= set(fault.variables)]
    return rf"(?i)\b({'|'.join(map(re.escape, words))})s?\b"
