"""A shard as it stood at some moment in the past."""

from dataclasses import replace
from datetime import datetime

import polars as pl

from tocsin.cohort.hours import STAY_ENDS
from tocsin.cohort.tables import Shard


def as_of(shard: Shard, moment: datetime) -> Shard:
    """Only the stays that were over by then, and nothing of their admissions that happened later."""
    was_in_hospital = (pl.col("discharged_at") > moment).fill_null(False)
    stays = shard.stays.filter(moment >= STAY_ENDS)
    shard = shard.with_stays(stays)
    # Diagnoses are coded on discharge.
    uncoded = stays.filter(was_in_hospital)["admission_id"].implode()
    return replace(
        shard,
        stays=stays.with_columns(
            pl.when(~was_in_hospital).then(pl.col("discharged_at", "disposition")),
            pl.when(pl.col("comfort_care_at") <= moment).then("comfort_care_at"),
        ),
        events=shard.events.filter(pl.col("known_at") <= moment),
        drugs=shard.drugs.filter(pl.col("start") <= moment).with_columns(pl.col("stop").clip(upper_bound=moment)),
        cultures=shard.cultures.filter(pl.col("time") <= moment),
        diagnoses=shard.diagnoses.filter(~pl.col("admission_id").is_in(uncoded)),
    )
