"""Spells in which a team already knows about a patient, so that another alert would tell it nothing."""

from datetime import timedelta

import polars as pl

from tocsin.clinical.sepsis.suspicion import antibiotics
from tocsin.cohort import Shard
from tocsin.cohort.tables import TIME

# Of an admission's pauses only the last to start counts, even if it is over.
PAUSES = pl.Schema({"admission_id": pl.String(), "paused_at": TIME, "paused_until": TIME, "paused_for": pl.String()})

TREATMENT = "culture and antibiotics"
TREATMENT_PAUSE = timedelta(hours=24)

# Sepsis-3's windows for an antibiotic around its culture.
_BEFORE_CULTURE, _AFTER_CULTURE = timedelta(hours=24), timedelta(hours=72)


def treatment_pauses(shard: Shard) -> pl.DataFrame:
    """One for each blood culture, from when both it and an intravenous antibiotic near it were known."""
    if shard.cultures.is_empty() or shard.drugs.is_empty():
        return PAUSES.to_frame()
    given = antibiotics(shard.drugs, "intravenous").filter(~pl.col("prophylactic"))
    taken = shard.cultures.filter(pl.col("specimen") == "blood", ~pl.col("cancelled")).select(
        "admission_id", "time", surely_by=pl.col("time") + pl.duration(days=pl.col("date_only").cast(pl.Int8))
    )
    pairs = taken.join(given, on="admission_id").filter(
        pl.col("start").is_between(pl.col("time") - _BEFORE_CULTURE, pl.col("time") + _AFTER_CULTURE)
    )
    both_known = pl.max_horizontal("surely_by", "start", "known_at").min()
    starts = pairs.group_by("admission_id", "surely_by").agg(paused_at=both_known)
    return starts.select(
        "admission_id", "paused_at", paused_until=pl.col("paused_at") + TREATMENT_PAUSE, paused_for=pl.lit(TREATMENT)
    ).unique()
