"""From a stay's onset to each hour's label."""

from datetime import timedelta

import polars as pl

from tocsin.cohort.cohort import Cohort
from tocsin.cohort.hours import hour_of
from tocsin.cohort.tables import Shard
from tocsin.cohort.versions import final
from tocsin.errors import InputError

HORIZON_HOURS = 6

# Later hours are scored, but never trained on or counted: by then sepsis is no longer news.
COUNTED_HOURS_AFTER_ONSET = 3

EPISODE = ("suspicion_hour", "culture_hour", "antibiotic_hour", "lactate_hour")

# An episode's lactate is the first within this long of suspicion; or of onset, where the source has only that.
_LACTATE_WITHIN = timedelta(hours=12)

_HOUR, _ONSET = pl.col("hour"), pl.col("onset_hour")

IS_COUNTED = (_HOUR <= _ONSET + COUNTED_HOURS_AFTER_ONSET).fill_null(True)


def is_positive(horizon_hours: float | pl.Expr, hour: pl.Expr = _HOUR) -> pl.Expr:
    return (hour >= _ONSET - horizon_hours).fill_null(False)


def is_onset_known(horizon_hours: int) -> pl.Expr:
    """False for a stay that is positive from its first row, by this horizon or by the source's own."""
    return ~is_positive(horizon_hours, pl.col("first_hour")) & pl.col("onset_known").fill_null(True)


def stay_outcomes(shard: Shard) -> pl.DataFrame:
    """The stays with `septic` and `onset_hour`.

    Both are null where the outcome is unknown, and for sepsis present on admission: that is no case for an early
    warning, and no control either.
    """
    stays = shard.stays.join(shard.labels, on="stay_id", how="left", maintain_order="left")
    septic = pl.when(~pl.col("present_on_admission").fill_null(False)).then("septic")
    return stays.with_columns(septic=septic, onset_hour=pl.when(septic).then(hour_of(pl.col("onset"))))


def with_episode_hours(shard: Shard) -> pl.DataFrame:
    """`stay_outcomes`, with the hours in which clinicians acted."""
    stays = stay_outcomes(shard)
    episodes = stays.select("stay_id", "admission_id", centre=pl.coalesce("suspicion_time", "onset")).drop_nulls()
    lactates = final(shard.events.filter(pl.col("variable") == "lactate") if episodes.height else shard.events.clear())
    near = episodes.join(lactates, on="admission_id").filter(
        (pl.col("time") - pl.col("centre")).abs() <= _LACTATE_WITHIN
    )
    first = near.group_by("stay_id").agg(lactate_time=pl.col("time").min())
    return stays.join(first, on="stay_id", how="left", maintain_order="left").with_columns(
        hour_of(pl.col(column.replace("_hour", "_time"))).alias(column) for column in EPISODE
    )


def labelled_stays(cohorts: list[Cohort]) -> pl.DataFrame:
    """The stays of several sources that can be learned from: those whose outcome is known.

    `source` is the position of each one's cohort.
    """
    tables = []
    for position, cohort in enumerate(cohorts):
        stays = pl.concat(cohort.map(stay_outcomes, "Reading")).drop_nulls("septic")
        if stays.is_empty():
            raise InputError(f"{cohort.provenance.name}: no stay has a known outcome to learn from.")
        tables.append(stays.with_columns(source=position))
    stays = pl.concat(tables)
    if len(twice := stays["stay_id"].filter(stays["stay_id"].is_duplicated())):
        raise InputError(
            f'Stay "{twice[0]}" is in more than one source. Give each source once, and give different '
            "hospitals' stays different ids."
        )
    return stays
