"""Dividing a source's patients among shards."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from tocsin.cohort import Shard
from tocsin.cohort.tables import PATIENT_TABLES

_HOURS_PER_SHARD = 40_000


def shard_numbers(patients: pl.Series, per_shard: int) -> pl.DataFrame:
    """Each distinct patient, in order, with a `shard`."""
    return patients.unique().sort().to_frame().with_columns(shard=pl.int_range(pl.len()) // per_shard)


def held_in_memory(whole: Shard) -> list[Callable[[], Shard]]:
    """Loaders for a source that was read in one piece."""
    return [partial(_itself, shard) for shard in _split(whole)]


def _split(whole: Shard) -> Iterator[Shard]:
    hours = pl.col("last_hour").cast(pl.Int64) - pl.col("first_hour") + 1
    stays = whole.stays.with_columns(shard=hours.cum_sum() // _HOURS_PER_SHARD)
    stays = stays.with_columns(pl.col("shard").min().over("patient_id"))
    parts = {
        table: getattr(whole, table)
        .join(stays.select(key, "shard").unique(), on=key)
        .partition_by("shard", as_dict=True, include_key=False)
        for table, key in PATIENT_TABLES.items()
    }
    dropped = whole.dropped
    for shard, part in stays.group_by("shard", maintain_order=True):
        tables = {table: parts[table].get(shard, getattr(whole, table).clear()) for table in PATIENT_TABLES}
        yield Shard(part.drop("shard"), dropped=dropped, **tables)
        dropped = dropped.clear()  # The first shard carries the whole source's account.


def _itself(shard: Shard) -> Shard:
    return shard
