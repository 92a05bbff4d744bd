"""Dividing some patients among shards of a usual size."""

from collections.abc import Iterator

import polars as pl

from tocsin.cohort import Shard
from tocsin.cohort.tables import PATIENT_TABLES

_HOURS_PER_SHARD = 40_000


def split_by_hours(whole: Shard) -> Iterator[Shard]:
    hours = pl.col("last_hour").cast(pl.Int64) - pl.col("first_hour") + 1
    stays = whole.stays.with_columns(shard=hours.cum_sum() // _HOURS_PER_SHARD)
    stays = stays.with_columns(pl.col("shard").min().over("patient_id"))
    parts = {}
    for table, key in PATIENT_TABLES.items():
        rows: pl.DataFrame = getattr(whole, table)
        numbers = stays.select(pl.col(key).cast(rows.schema[key]), "shard").unique()
        found = rows.select(key).join(numbers, on=key, how="left", maintain_order="left")
        parts[table] = rows.with_columns(found["shard"]).partition_by("shard", as_dict=True, include_key=False)
    for shard, part in stays.group_by("shard", maintain_order=True):
        tables = {table: parts[table].get(shard, getattr(whole, table).clear()) for table in PATIENT_TABLES}
        yield Shard(part.drop("shard"), **tables)
