"""What MIMIC and eICU have in common: a folder of tables, of which some list the stays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from tocsin.cohort import Cohort, Provenance, Shard
from tocsin.cohort.cohort import Clock
from tocsin.errors import InputError
from tocsin.sources.assemble import Loss
from tocsin.sources.staging import Columns, Staged, read_whole

_PATIENTS_PER_SHARD = 250

# Gives one shard's rows of a table.
TableReader = Callable[[str], pl.DataFrame]


@dataclass(frozen=True)
class Database:
    source: str
    clock: Clock
    notes: tuple[str, ...]
    tables: Mapping[str, Columns]
    lists: Sequence[str]  # The tables of stays, of which one will do.
    holds: Mapping[str, str]  # What is lost without each of the others.
    key: str  # The column that every table has.
    patient: str  # The column of the lists that tells patients apart.
    read_shard: Callable[
        [TableReader, list[Loss], str], Shard
    ]  # Also takes the losses so far, and a name for messages.

    def read(self, folder: Path, files: Mapping[str, Path]) -> Cohort:
        shards = self._shards(folder, files)
        staged = Staged(files, self.tables, shards)
        reason = "patient has no stay" if self.key == self.patient else "stay is not listed"
        unowned = [(table, reason, rows) for table, rows in staged.unowned.items()]
        missing = {holds: table for table, holds in self.holds.items() if table not in files}
        return Cohort(
            Provenance(self.source, folder.resolve().name, self.clock, notes=self.notes, missing=missing),
            # The first shard carries the whole source's account.
            [
                partial(self._load, staged, n, [] if n else unowned, str(folder))
                for n in shards["shard"].unique().sort()
            ],
        )

    def _load(self, staged: Staged, shard: int, unowned: list[Loss], name: str) -> Shard:
        return self.read_shard(partial(staged.read, shard=shard), list(unowned), name)

    def _shards(self, folder: Path, files: Mapping[str, Path]) -> pl.DataFrame:
        """Each `key` with its `shard`."""
        if not (lists := [table for table in self.lists if table in files]):
            raise InputError(
                f"{folder}: {self.source}'s {' or '.join(self.lists)} table is missing, so there are no stays to read."
            )
        ids = {column: self.tables[lists[0]][column] for column in (self.key, self.patient)}
        listed = [read_whole(files[table], ids) for table in lists]
        for table, rows in zip(lists, listed, strict=True):
            if any(rows.null_count().row(0)):
                raise InputError(f"{files[table]}: a row has no {' or no '.join(ids)}. The file may be cut off.")
        if (stays := pl.concat(listed).unique()).is_empty():
            raise InputError(f"{files[lists[0]]}: the table has no rows.")
        return stays.select(
            self.key, shard=(pl.col(self.patient).rank("dense").cast(pl.Int64) - 1) // _PATIENTS_PER_SHARD
        )
