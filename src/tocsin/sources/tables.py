"""A table from a user: a CSV or Parquet file, a workbook's sheet, or a data frame."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from tocsin.errors import InputError
from tocsin.sources.csv_text import SEPARATORS, open_text, read_rows, split_line
from tocsin.sources.workbooks import read_sheets

# How many of a row's cells are column names that the caller knows.
Recogniser = Callable[[Sequence[str]], int]

MAX_COLUMNS = 2000

_MAX_TITLE_LINES = 30
_HEAD_CHARACTERS = 300_000


class NotATableError(InputError):
    """Nothing suggests that the file was meant as a table, so a folder can be read without it."""


class Table(NamedTuple):
    rows: pl.DataFrame  # The cells of a CSV file or a sheet are text.
    name: str  # For messages.
    title: str  # For the record, which holds no path: the name of the file or the sheet.


def read_table(source: Any, known_names: Recogniser) -> tuple[pl.DataFrame, str]:
    """The one table, with a CSV file's cells all as text, and the name to use for it in messages."""
    table = max(read_tables(source, known_names), key=lambda table: known_names(table.rows.columns))
    return table.rows.cast({pl.Categorical: pl.String}), table.name


def read_tables(source: Any, known_names: Recogniser) -> Iterator[Table]:
    if not isinstance(source, str | Path):
        yield Table(_from_frame(source), "the data frame", "the data frame")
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


def _from_frame(frame: Any) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if not type(frame).__module__.startswith("pandas"):
        raise InputError(f"Expected a path, or a Polars or pandas data frame, and got {type(frame).__name__}.")
    # A column of objects may mix numbers and text, which Arrow cannot hold.
    mixed = dict.fromkeys(frame.columns[frame.dtypes == "object"], "string")
    return pl.from_pandas(frame.astype(mixed), include_index=any(frame.index.names))


def _read_parquet(path: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(path, glob=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{path}: not a valid Parquet file. It may be cut off, or be another format.") from error


def _read_csv(path: Path, is_gzip: bool, known_names: Recogniser) -> pl.DataFrame:
    with open_text(path, is_gzip) as text:
        lines = text.read(_HEAD_CHARACTERS).split("\n")[:_MAX_TITLE_LINES]
        # The header is the line that, split one way or another, gives the most names that mean something.
        options = [(number, mark, split_line(line, mark)) for number, line in enumerate(lines) for mark in SEPARATORS]
        number, separator, header = max(options, key=lambda o: (known_names(o[2][:MAX_COLUMNS]), -o[0], len(o[2])))
        text.seek(0)
        for _ in range(number + 1):
            text.readline()
        try:
            return read_rows(text, separator, _column_names(header, str(path)), path, number + 1)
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
        yield Table(rows, name, f"{path.name}, {sheet}")


def _column_names(header: Sequence[str], name: str) -> list[str]:
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{name}: over the limit of {MAX_COLUMNS:,} columns.")
    if not any(header):
        raise InputError(f"{name}: the file has no header row.")
    names = [cell or f"column {position}" for position, cell in enumerate(header, 1)]
    if twice := next((cell for position, cell in enumerate(names) if cell in names[:position]), None):
        raise InputError(f'{name}: the header has "{twice}" twice. Rename or remove one.')
    return names
