"""Charts that are thinner or later than those that a model was trained on, but still true."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial

import polars as pl

from tocsin.cohort import Shard
from tocsin.cohort.hours import hour_of
from tocsin.cohort.splits import draw
from tocsin.dictionary import LABORATORY, VARIABLES

_TIME, _VARIABLE = pl.col("time"), pl.col("variable")
_IS_LABORATORY = _VARIABLE.is_in(LABORATORY)

# Amounts, such as urine output, add up to the same however seldom they are charted.
_TAKEN_ON_ROUNDS = [name for name, each in VARIABLES.items() if each.kind != "laboratory" and not each.summed]


def charting_changes(seed: int) -> dict[str, dict[str, Callable[[Shard], Shard]]]:
    """By group, and then by name."""
    return {
        "Sparse charting": {f"Observations every {hours} hours": partial(on_rounds, hours) for hours in (4, 8, 12)},
        "Missing laboratory results": {
            "Half of the blood samples": partial(half_of_the_samples, seed),
            "No laboratory results": without_laboratory,
        },
        "Delays": {
            "Laboratory results 2 hours late": partial(delayed, LABORATORY, 2),
            "Laboratory results 6 hours late": partial(delayed, LABORATORY, 6),
            "All results 1 hour late": partial(delayed, list(VARIABLES), 1),
            "All results 4 hours late": partial(delayed, list(VARIABLES), 4),
        },
    }


def on_rounds(hours: int, shard: Shard) -> Shard:
    """Of each bedside observation, only the first in every so many hours."""
    arrivals = shard.stays.group_by("admission_id").agg(pl.col("time_zero").min())
    events = shard.events.join(arrivals, on="admission_id", maintain_order="left")
    events = events.with_columns(round=(hour_of(_TIME) - 1) // hours)
    is_first = _TIME.eq(_TIME.min().over("admission_id", "variable", "round"))
    return replace(
        shard, events=events.filter(is_first | ~_VARIABLE.is_in(_TAKEN_ON_ROUNDS)).drop("time_zero", "round")
    )


def half_of_the_samples(seed: int, shard: Shard) -> Shard:
    """Results of the same moment come from one sample, and are kept or lost together."""
    sample = pl.format("{} {}", "admission_id", "time")
    samples = shard.events.filter(_IS_LABORATORY).select(sample.unique()).to_series()
    lost = samples.filter(draw(samples, seed) % 2 == 0)
    return replace(shard, events=shard.events.filter(~(_IS_LABORATORY & sample.is_in(lost.implode()))))


def without_laboratory(shard: Shard) -> Shard:
    return replace(shard, events=shard.events.filter(~_IS_LABORATORY))


def delayed(variables: Sequence[str], hours: int, shard: Shard) -> Shard:
    later = pl.when(_VARIABLE.is_in(variables)).then(pl.col("known_at") + timedelta(hours=hours))
    return replace(shard, events=shard.events.with_columns(known_at=later.otherwise("known_at")))
