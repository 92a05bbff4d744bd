"""A stream of records, written to disk in batches and then split by patient, so that memory stays bounded."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Any, get_args, get_type_hints

import polars as pl
import pyarrow.parquet as pq

from tocsin.cohort.tables import TIME
from tocsin.sources.assemble import Loss
from tocsin.sources.staging import Staged
from tocsin.wire.records import Name, NotUnderstood, Record

BATCH_ROWS = 50_000
RECORDS_PER_SHARD = 100_000

# Past this, the codes are ids or damage, and no longer a list that anyone would map.
_MAX_LISTED = 20_000

_TYPES: dict[type, Any] = {str: pl.String, float: pl.Float64, int: pl.Int64, bool: pl.Boolean, datetime: TIME}


def _schema(kind: type) -> pl.Schema:
    return pl.Schema({name: _TYPES[(*get_args(hint), hint)[0]] for name, hint in get_type_hints(kind).items()})


_SCHEMAS = {kind: _schema(kind) for kind in get_args(Record) if kind is not NotUnderstood}


class Spool:
    """The files are removed once nothing refers to this any more."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="tocsin-")
        self.sizes: Counter[str] = Counter()  # Records for each patient key.
        self._unread: Counter[NotUnderstood] = Counter()
        batches: dict[type, list[Record]] = {kind: [] for kind in _SCHEMAS}
        with ExitStack() as stack:
            writers = {
                kind: stack.enter_context(pq.ParquetWriter(self._path(kind), schema.to_frame().to_arrow().schema))
                for kind, schema in _SCHEMAS.items()
            }

            def flush(kind: type) -> None:
                rows = pl.DataFrame(list(map(tuple, batches[kind])), _SCHEMAS[kind], orient="row")
                writers[kind].write_table(rows.to_arrow())
                if kind is not Name:
                    self.sizes.update(dict(rows["patient"].value_counts().iter_rows()))
                batches[kind].clear()

            for record in records:
                if isinstance(record, NotUnderstood):
                    is_listed = record in self._unread or len(self._unread) < _MAX_LISTED
                    self._unread[record if is_listed else record._replace(what="others")] += 1
                    continue
                batches[type(record)].append(record)
                if len(batches[type(record)]) >= BATCH_ROWS:
                    flush(type(record))
            for kind in batches:
                flush(kind)

    @property
    def losses(self) -> list[Loss]:
        return sorted((what, reason, count) for (what, reason, _), count in self._unread.items())

    def scan(self, kind: type) -> pl.LazyFrame:
        return pl.scan_parquet(self._path(kind), glob=False)

    def split(self, owners: pl.DataFrame) -> int:
        """`owners` has each `patient` key with its `patient_id`. Returns the number of shards."""
        sizes = pl.DataFrame(list(self.sizes.items()), {"patient": pl.String, "size": pl.Int64}, orient="row")
        totals = sizes.join(owners, on="patient").group_by("patient_id").agg(pl.col("size").sum()).sort("patient_id")
        before = pl.col("size").cum_sum() - pl.col("size")
        shards = totals.select("patient_id", shard=(before // RECORDS_PER_SHARD).rank("dense") - 1)
        kinds = [kind for kind in _SCHEMAS if kind is not Name]
        self._staged = Staged(
            {kind.__name__: self._path(kind) for kind in kinds},
            {
                kind.__name__: {n: pl.Int64 if t == pl.Boolean else t for n, t in _SCHEMAS[kind].items()}
                for kind in kinds
            },
            owners.join(shards, on="patient_id").select("patient", "shard"),
        )
        return shards["shard"].n_unique()

    def read(self, kind: type, shard: int) -> pl.DataFrame:
        return self._staged.read(kind.__name__, shard).cast(_SCHEMAS[kind])

    def names(self, keys: pl.Series) -> pl.DataFrame:
        """Each `key` that has a name, with that name as `named`. A mixture is named by its ingredients."""

        def listed(wanted: pl.Series) -> pl.DataFrame:
            return self.scan(Name).filter(pl.col("key").is_in(wanted.drop_nulls().unique().implode())).collect()

        own = listed(keys)
        parts = listed(own["ingredient_key"]).select(ingredient_key="key", part="name")
        names = own.join(parts, on="ingredient_key", how="left").select("key", named=pl.coalesce("name", "part"))
        return names.drop_nulls().group_by("key").agg(pl.col("named").unique().sort().str.join(" + "))

    def _path(self, kind: type) -> Path:
        return Path(self._folder.name, f"{kind.__name__}.parquet")
