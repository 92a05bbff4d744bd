"""A cohort: shards that are loaded one at a time, and where they came from."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import polars as pl

from tocsin.cluster import RefusedOnWorker, map_on_cluster
from tocsin.cohort.lookup import Lookup
from tocsin.cohort.tables import TIME, Shard
from tocsin.errors import InputError
from tocsin.progress import track

Clock = Literal["utc", "as written", "offsets"]
type Loader = Callable[[], Shard]
type Change = Callable[[Shard], Shard]

# Each thread holds a shard and its features, so this bounds memory on a machine with many cores.
_MAX_THREADS = 6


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
    loaders: Sequence[Loader]
    cluster: str | None = None  # The address of a Dask scheduler. Without one, stages run in threads.
    watchers: tuple[tuple[Callable[[Shard], Any], Callable[[Any], object]], ...] = ()

    def map[Result](self, stage: Callable[[Shard], Result], description: str) -> Iterator[Result]:
        """Run a stage on every shard, a few at a time, and yield the results in order.

        A stage may run on another machine, so it must have no effect but its result.
        """
        job = partial(_run, [stage, *(measure for measure, _ in self.watchers)])
        results = _on_cluster(self.cluster, job, self.loaders) if self.cluster else _in_threads(job, self.loaders)
        with closing(results):
            for result, *measured in track(results, description, len(self.loaders)):
                for (_, receive), value in zip(self.watchers, measured, strict=True):
                    receive(value)
                yield result

    def watched[Value](self, measure: Callable[[Shard], Value], receive: Callable[[Value], object]) -> Cohort:
        """The cohort, with each shard that `map` loads also measured. `receive` is called on this machine."""
        return replace(self, watchers=(*self.watchers, (measure, receive)))

    def then(self, change: Change) -> Cohort:
        """The cohort with a change made to each shard as it is loaded."""
        return replace(self, loaders=[_Changed(load, change) for load in self.loaders])

    def only(self, patients: pl.Series) -> Cohort:
        return self.then(partial(_only, Lookup(patients.cast(pl.String).unique().to_frame("patient_id"))))

    def with_zone[Frame: (pl.DataFrame, pl.LazyFrame)](self, frame: Frame) -> Frame:
        """The frame with its times marked as UTC, if that is what they are."""
        if self.provenance.clock != "utc":
            return frame
        return frame.with_columns(pl.col(TIME).dt.replace_time_zone("UTC"))


@dataclass(frozen=True)
class _Changed:
    load: Loader
    change: Change

    def __call__(self) -> Shard:
        return self.change(self.load())


def _only(patients: Lookup, shard: Shard) -> Shard:
    return shard.only(patients.rows(shard.stays["patient_id"]).to_series())


def _run(stages: list[Callable[[Shard], Any]], load: Loader) -> list[Any]:
    shard = load()
    return [stage(shard) for stage in stages]


def _in_threads[Result](job: Callable[[Loader], Result], loaders: Sequence[Loader]) -> Generator[Result]:
    # One more than the cores, since one is often waiting for the interpreter.
    threads = min((os.process_cpu_count() or 1) + 1, _MAX_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(job, loaders, buffersize=threads)


def _on_cluster[Result](address: str, job: Callable[[Loader], Result], loaders: Sequence[Loader]) -> Generator[Result]:
    # A change may hold every stay's label, so one that all shards share goes with the job, which is sent once.
    changed = [load for load in loaders if isinstance(load, _Changed)]
    if len(changed) == len(loaders) and len({id(load.change) for load in changed}) == 1:
        change = changed[0].change
        yield from _on_cluster(address, lambda load: job(_Changed(load, change)), [each.load for each in changed])
        return

    done = 0
    try:
        for result in map_on_cluster(address, job, loaders):
            yield result
            done += 1
    except RefusedOnWorker as refusal:
        job(loaders[done])  # If the data is at fault, this raises just what it would without a cluster.
        raise InputError(
            f"--cluster {address}: a worker cannot read what this machine can. Every worker must see the data, and "
            f"the folder in TMPDIR, at the same paths. It said: {refusal}"
        ) from refusal
