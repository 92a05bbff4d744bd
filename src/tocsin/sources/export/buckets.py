"""An export's rows regrouped by patient, in buckets that are small enough to work on whole."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched
from typing import NamedTuple

import polars as pl

from tocsin.sources.export.layout import IDS
from tocsin.sources.export.links import Scheme, by_ids, find_owners
from tocsin.sources.export.parts import Spooled, total_sizes
from tocsin.sources.export.rows import Part
from tocsin.sources.pieces import Piece, Shelf

BUCKET_SIZE = 1_000_000  # In rows of a long table, or cells of a wide one.
_SIZE_OF_A_STAY = 20  # Its facts take as much room as this many rows.

# Rows in order of time go to every bucket, and would make a great many small files if split a piece at a time.
_PIECES_AT_ONCE = 8

_PATIENT = pl.coalesce(reversed(IDS))


class Bucket(NamedTuple):
    """Every table has a part in each bucket, even if it has no rows there."""

    owners: pl.DataFrame  # As `find_owners` gives them.
    scheme: Scheme
    parts: list[Part]


class Buckets:
    def __init__(self, tables: Sequence[Spooled], name: str) -> None:
        """The tables give up their pieces, so that the disk holds each row only once or twice."""
        sizes = total_sizes([table.sizes for table in tables])
        owners = find_owners(sizes.cast({pl.Categorical: pl.String}), name)
        totals = owners.group_by(patient=_PATIENT).agg((pl.col("size") + _SIZE_OF_A_STAY).sum()).sort("patient")
        before = pl.col("size").cum_sum() - pl.col("size")
        numbers = totals.select("patient", bucket=(before // BUCKET_SIZE).rank("dense") - 1)
        owners = owners.with_columns(patient=_PATIENT).join(numbers, on="patient", maintain_order="left")
        bucket_of = sizes.select(IDS).with_columns(owners["bucket"])

        self._owners = owners.select(*IDS, "bucket").unique().sort("bucket")
        self._scheme = _scheme(tables, self._owners)
        self._parts = [table.part for table in tables]
        self._pieces: list[list[list[Piece]]] = [[[] for _ in tables] for _ in range(numbers["bucket"].n_unique())]
        shelf = Shelf()
        for position, table in enumerate(tables):
            for pieces in batched(table.pieces, _PIECES_AT_ONCE, strict=False):
                rows = pl.concat(piece.read() for piece in pieces)
                rows = rows.with_columns(by_ids(rows, bucket_of))
                for (number,), its_rows in rows.partition_by("bucket", as_dict=True, include_key=False).items():
                    self._pieces[number][position].append(shelf.put(its_rows))
            table.pieces.clear()

    def __len__(self) -> int:
        return len(self._pieces)

    def __iter__(self) -> Iterator[Bucket]:
        for number, of_tables in enumerate(self._pieces):
            parts = [
                replace(part, rows=pl.concat([part.rows, *(piece.read() for piece in pieces)], rechunk=True))
                for part, pieces in zip(self._parts, of_tables, strict=True)
            ]
            yield Bucket(self._owners.filter(bucket=number).drop("bucket"), self._scheme, parts)


def _scheme(tables: Sequence[Spooled], owners: pl.DataFrame) -> Scheme:
    ids = pl.concat(table.sizes for table in tables if table.part.layout.kind in ("stays", "measurements"))
    # The finest id among these tables tells the stays apart.
    level = next(key for key in IDS if ids[key].count())
    return Scheme(
        level, bool(owners.join(ids.cast({pl.Categorical: pl.String}), on=level, how="semi")["admission_id"].count())
    )
