"""A cohort: shards that are loaded one at a time, and where they came from."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import polars as pl

from tocsin.cohort.tables import TIME, Shard
from tocsin.progress import track

Clock = Literal["utc", "as written", "offsets"]

# Each worker holds a shard and its features, so this bounds memory on a machine with many cores.
_MAX_WORKERS = 6


@dataclass(frozen=True)
class Provenance:
    source: str  # The format that was read.
    name: str  # The file or folder, without its path.
    clock: Clock
    definition: str | None = None  # What the labels mean, if there are any.
    notes: tuple[str, ...] = ()  # What the reader decided or assumed.
    # For "cultures", "drugs", "diagnoses" and so on: the source's file that is missing and would hold them.
    missing: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Cohort:
    provenance: Provenance
    loaders: Sequence[Callable[[], Shard]]

    def map[Result](self, stage: Callable[[Shard], Result], description: str) -> Iterator[Result]:
        """Run a stage on every shard, a few at a time, and yield the results in order."""
        return track(self._map(stage), description, len(self.loaders))

    def _map[Result](self, stage: Callable[[Shard], Result]) -> Iterator[Result]:
        workers = min(os.process_cpu_count() or 1, _MAX_WORKERS)
        with ThreadPoolExecutor(workers) as pool:
            yield from pool.map(partial(_run, stage), self.loaders, buffersize=workers)

    def then(self, change: Callable[[Shard], Shard]) -> Cohort:
        """The cohort with a change made to each shard as it is loaded."""
        return replace(self, loaders=[partial(_run, change, load) for load in self.loaders])

    def only(self, patients: pl.Series) -> Cohort:
        return self.then(partial(Shard.only, patients=patients))

    def with_zone(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The frame with its times marked as UTC, if that is what they are."""
        if self.provenance.clock != "utc":
            return frame
        return frame.with_columns(pl.col(TIME).dt.replace_time_zone("UTC"))


def _run[Result](stage: Callable[[Shard], Result], load: Callable[[], Shard]) -> Result:
    return stage(load())
