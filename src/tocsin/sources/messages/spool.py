"""A stream of records, written to disk in batches and then split by patient, so that memory stays bounded."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from tocsin.scratch import Scratch, needing_room
from tocsin.sources.staging import Staged
from tocsin.wire.frames import SCHEMAS, frame_of
from tocsin.wire.records import Bed, Name, NotUnderstood, Person, Record

BATCH_ROWS = 50_000
RECORDS_PER_SHARD = 100_000

# Past this, the codes are ids or damage, and no longer a list that anyone would map.
MAX_LISTED = 20_000

# A cohort has no use for names and beds, so they are never written.
_SCHEMAS = {kind: schema for kind, schema in SCHEMAS.items() if kind not in (Person, Bed)}

Batch = tuple[type, pl.DataFrame]


def batches_of(records: Iterable[Record], unread: Counter[tuple[str, str]]) -> Iterator[Batch]:
    """What was not understood is counted in `unread`, by what it was and why."""
    waiting: dict[type, list[Record]] = defaultdict(list)
    for record in records:
        if isinstance(record, NotUnderstood):
            is_listed = record[:2] in unread or len(unread) < MAX_LISTED
            unread[record.what if is_listed else "others", record.reason] += 1
            continue
        waiting[kind := type(record)].append(record)
        if len(waiting[kind]) >= BATCH_ROWS:
            yield kind, frame_of(kind, waiting.pop(kind))
    yield from ((kind, frame_of(kind, rest)) for kind, rest in waiting.items())


class Spool:
    """The files are removed once nothing refers to this any more."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self._folder = Scratch()
        self.sizes: Counter[str] = Counter()  # Records for each patient key.
        with needing_room(), ExitStack() as stack:
            writers = {
                kind: stack.enter_context(pq.ParquetWriter(self._path(kind), schema.to_frame().to_arrow().schema))
                for kind, schema in _SCHEMAS.items()
            }
            for kind, rows in batches:
                if kind in writers:
                    writers[kind].write_table(rows.to_arrow())
                if kind in writers and kind is not Name:
                    self.sizes.update(dict(rows["patient"].value_counts().iter_rows()))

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

    def _path(self, kind: type) -> Path:
        return Path(self._folder.path, f"{kind.__name__}.parquet")
