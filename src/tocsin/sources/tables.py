"""A table from a user: a CSV or Parquet file, a workbook's sheet, or a data frame."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from tocsin.errors import InputError
from tocsin.sources.cells import spellings
from tocsin.sources.csv_text import MAX_ROW_CHARACTERS, SEPARATORS, read_batches, split_line
from tocsin.sources.pieces import Held, Piece, Shelf
from tocsin.sources.text_files import open_text
from tocsin.sources.workbooks import read_sheets

# How many of a row's cells are column names that the caller knows.
Recogniser = Callable[[Sequence[str]], int]

MAX_COLUMNS = 2000
BATCH_CELLS = 2_500_000

# A column with more spellings than this holds free text or ids, and the rest would say nothing new.
_MAX_SPELLINGS = 200_000
_MAX_TITLE_LINES = 30
_HEAD_CHARACTERS = 300_000


class NotATableError(InputError):
    """Nothing suggests that the file was meant as a table, so a folder can be read without it."""


@dataclass(frozen=True)
class Table:
    pieces: Sequence[Piece]  # At least one. The cells of a CSV file or a sheet are text.
    name: str  # For messages.
    title: str  # For the record, which holds no path: the name of the file or the sheet.
    _spellings: dict[str, pl.Series] = field(default_factory=dict, init=False)

    @cached_property
    def first_row(self) -> pl.DataFrame:
        return self.pieces[0].read().head(1)

    @property
    def columns(self) -> list[str]:
        return self.first_row.columns

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        return (piece.read(columns) for piece in self.pieces)

    def column(self, name: str) -> Iterator[pl.Series]:
        return (batch.to_series() for batch in self.batches([name]))

    def spellings(self, column: str) -> pl.Series:
        if column not in self._spellings:
            found = pl.Series("cell", dtype=pl.String)
            for cells in self.column(column):
                if len(found := pl.concat([found, spellings(cells)]).unique()) > _MAX_SPELLINGS:
                    break
            self._spellings[column] = found.sort()
        return self._spellings[column]


def read_table(source: Any, known_names: Recogniser) -> tuple[pl.DataFrame, str]:
    """The one table, with a CSV file's cells all as text, and the name to use for it in messages."""
    table = max(read_tables(source, known_names), key=lambda table: known_names(table.columns))
    return pl.concat(table.batches()).cast({pl.Categorical: pl.String}), table.name


def read_tables(source: Any, known_names: Recogniser) -> Iterator[Table]:
    if not isinstance(source, str | Path):
        yield Table(_in_pieces(_from_frame(source)), "the data frame", "the data frame")
        return
    path = Path(source)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    with path.open("rb") as file:
        magic = file.read(4)
    if not magic:
        raise NotATableError(f"{path}: the file is empty.")
    if magic == b"PAR1" or path.suffix.lower() in (".parquet", ".pq"):
        yield Table(_read_parquet(path), str(path), path.name)
    elif magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        yield from _read_workbook(path, known_names)
    else:
        yield Table(_read_csv(path, magic.startswith(b"\x1f\x8b"), known_names), str(path), path.name)


def _in_pieces(rows: pl.DataFrame) -> list[Piece]:
    return [Held(batch) for batch in rows.iter_slices(_batch_rows(rows.width))] or [Held(rows)]


def _batch_rows(width: int) -> int:
    return max(BATCH_CELLS // max(width, 1), 1)


def _shelved(batches: Iterable[pl.DataFrame], no_rows: pl.DataFrame) -> list[Piece]:
    shelf = Shelf()
    return [shelf.put(batch) for batch in batches if batch.height] or [Held(no_rows)]


def _from_frame(frame: Any) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if not type(frame).__module__.startswith("pandas"):
        raise InputError(f"Expected a path, or a Polars or pandas data frame, and got {type(frame).__name__}.")
    # A column of objects may mix numbers and text, which Arrow cannot hold.
    mixed = dict.fromkeys(frame.columns[frame.dtypes == "object"], "string")
    return pl.from_pandas(frame.astype(mixed), include_index=any(frame.index.names))


def _read_parquet(path: Path) -> list[Piece]:
    # Polars decodes a row group whole, and that may be the whole file.
    import pyarrow as pa
    import pyarrow.parquet as pq

    def batches() -> Iterator[pl.DataFrame]:
        try:
            with pq.ParquetFile(path, buffer_size=1_000_000, pre_buffer=False) as file:
                for batch in chain([file.schema_arrow.empty_table()], file.iter_batches(_batch_rows(len(file.schema)))):
                    batch.validate(full=True)
                    yield pl.DataFrame(batch).cast({pl.Categorical: pl.String})
        except (
            pa.ArrowException,
            pl.exceptions.PolarsError,
            pl.exceptions.PanicException,
            OSError,
            ValueError,
        ) as error:
            raise InputError(f"{path}: not a valid Parquet file. It may be cut off, or be another format.") from error

    no_rows = next(rest := batches())
    return _shelved(rest, no_rows)


def _read_csv(path: Path, is_gzip: bool, known_names: Recogniser) -> list[Piece]:
    with open_text(path, is_gzip) as text:
        lines = text.read(_HEAD_CHARACTERS).split("\n")[:_MAX_TITLE_LINES]
        # The header is the line that, split one way or another, gives the most names that mean something.
        options = [(number, mark, split_line(line, mark)) for number, line in enumerate(lines) for mark in SEPARATORS]
        number, separator, header = max(options, key=lambda o: (known_names(o[2][:MAX_COLUMNS]), -o[0], len(o[2])))
        text.seek(0)
        for _ in range(number + 1):
            text.readline(MAX_ROW_CHARACTERS)
        try:
            names = _column_names(header, str(path))
            no_rows = pl.DataFrame(schema=dict.fromkeys(names, pl.String))
            return _shelved(read_batches(text, separator, names, path, number + 1), no_rows)
        except InputError as error:
            if known_names(header[:MAX_COLUMNS]) < 2:
                raise NotATableError(str(error)) from error
            raise


def _read_workbook(path: Path, known_names: Recogniser) -> Iterator[Table]:
    sheets = list(read_sheets(path))
    if not sheets:
        raise NotATableError(f"{path}: the workbook is empty.")
    for sheet, cells in sheets:
        lines = [[(cell or "").strip() for cell in row] for row in cells.head(_MAX_TITLE_LINES).rows()]
        number, header = max(enumerate(lines), key=lambda line: (known_names(line[1][:MAX_COLUMNS]), any(line[1])))
        name, rows = f'{path}, sheet "{sheet}"', cells.slice(number + 1)
        # A sheet of notes has no header to find fault with.
        is_table = len(sheets) == 1 or known_names(header[:MAX_COLUMNS]) >= 2 or len(set(header)) == len(header)
        rows.columns = _column_names(header, name) if is_table and any(header) else rows.columns
        yield Table(_in_pieces(rows), name, f"{path.name}, {sheet}")


def _column_names(header: Sequence[str], name: str) -> list[str]:
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{name}: over the limit of {MAX_COLUMNS:,} columns.")
    if not any(header):
        raise InputError(f"{name}: the file has no header row.")
    names = [cell or f"column {position}" for position, cell in enumerate(header, 1)]
    if twice := next((cell for position, cell in enumerate(names) if cell in names[:position]), None):
        raise InputError(f'{name}: the header has "{twice}" twice. Rename or remove one.')
    return names
