"""Each bucket of an export's rows becomes shards, which are put aside until they are asked for."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial

import polars as pl

from tocsin.cohort import Shard
from tocsin.cohort.tables import OUTCOMES, SCHEMAS, STAYS, conform
from tocsin.sources.assemble import Loss, as_dropped
from tocsin.sources.export.buckets import Bucket
from tocsin.sources.export.cultures import read_cultures
from tocsin.sources.export.diagnoses import read_diagnoses
from tocsin.sources.export.drugs import read_drugs
from tocsin.sources.export.events import read_results
from tocsin.sources.export.facts import gather_facts
from tocsin.sources.export.links import Links
from tocsin.sources.export.rows import Part, Reading
from tocsin.sources.export.sharding import split_by_hours
from tocsin.sources.export.stays import finish_stays, settle_ids
from tocsin.sources.export.versions import as_events
from tocsin.sources.pieces import Piece, Shelf
from tocsin.sources.settings import ReadSettings


class Shards:
    def __init__(self, reading: Reading, name: str) -> None:
        self.found: Counter[str] = Counter()  # Rows of measurements, antibiotics, cultures, diagnoses and labels.
        self._reading, self._name = reading, name
        self._shelf = Shelf()
        self._shards: list[dict[str, Piece]] = []

    def add(self, bucket: Bucket) -> None:
        # Until a shard is asked for, its `events` are results with their admission.
        for shard in split_by_hours(self._whole(bucket)):
            self._shards.append(
                {table: self._shelf.put(getattr(shard, table)) for table in SCHEMAS.keys() - {"dropped"}}
            )
        self._reading.add_up_losses()

    def loaders(self) -> list[Callable[[], Shard]]:
        # The first shard carries the whole source's account.
        return [
            partial(_load, pieces, [] if number else self._reading.losses, self._reading.settings, self._name)
            for number, pieces in enumerate(self._shards)
        ]

    def _whole(self, bucket: Bucket) -> Shard:
        reading, name = self._reading, self._name

        def of(kind: str) -> list[Part]:
            return [part for part in bucket.parts if part.layout.kind == kind]

        by_part = [read_results(part, reading) for part in of("measurements")]
        results, rates = (pl.concat(frames) for frames in zip(*by_part, strict=True))
        self.found["measurements"] += results.height
        facts = gather_facts(of("stays") + of("measurements"), bucket.owners, bucket.scheme.level, reading, name)
        facts = settle_ids(facts, reading)
        links = Links(facts, bucket.owners, bucket.scheme, reading, name)
        results = links.place(results, "measurements", "time")
        stays = finish_stays(facts, results, reading, name)
        others = {
            "drugs": read_drugs(of("drugs"), rates, links, reading),
            "cultures": read_cultures(of("cultures"), links, reading),
            "diagnoses": read_diagnoses(of("diagnoses"), links, reading),
        }
        for what, rows in others.items():
            strays = rows.join(stays, on="admission_id", how="anti")
            reading.losses.append((what, "outside every admission that has a stay", strays.height))
            self.found[what] += rows.height
        self.found["antibiotics"] += int(others["drugs"]["drug_class"].str.starts_with("anti").sum())
        self.found["labels"] += stays["septic"].count()
        return Shard(
            conform(stays, STAYS),
            results.drop("stay_id", "patient_id"),
            labels=conform(stays.drop_nulls("septic"), OUTCOMES),
            **others,
        )


def _load(pieces: Mapping[str, Piece], losses: list[Loss], settings: ReadSettings, name: str) -> Shard:
    tables = {table: piece.read() for table, piece in pieces.items()}
    tables["events"], repeats = as_events(tables["events"], settings, name)
    return Shard(**tables, dropped=as_dropped(losses + repeats))
