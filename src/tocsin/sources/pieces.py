"""Frames put aside for later: the first few in memory, and the rest in a private temporary folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Protocol

import polars as pl

from tocsin.scratch import Scratch, needing_room

# A usual file stays under this, and so never touches the disk.
HELD_BYTES = 200_000_000


class Piece(Protocol):
    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame: ...


@dataclass(frozen=True)
class Held:
    rows: pl.DataFrame

    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        return self.rows if columns is None else self.rows[list(columns)]


@dataclass(frozen=True)
class _Filed:
    folder: Scratch
    name: str

    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        # As an open file, since Polars takes a path for a pattern.
        with (self.folder.path / self.name).open("rb") as file:
            return pl.read_ipc(file, columns=None if columns is None else list(columns))


class Shelf:
    """Its files are removed once nothing refers to it or to any of its pieces."""

    def __init__(self) -> None:
        self._bytes = 0
        self._numbers = count()

    def put(self, rows: pl.DataFrame) -> Piece:
        # Polars leaves out the 16 bytes that point to each string.
        self._bytes += int(rows.estimated_size()) + 16 * rows.height * rows.dtypes.count(pl.String())
        if self._bytes <= HELD_BYTES or rows.is_empty():
            return Held(rows if rows.height else rows.clear())
        piece = _Filed(self._folder, f"{next(self._numbers)}.arrow")
        with needing_room(), (self._folder.path / piece.name).open("wb") as file:
            rows.write_ipc(file, compression="lz4")
        return piece

    @cached_property
    def _folder(self) -> Scratch:
        return Scratch()
