"""A table from a user: a CSV or Parquet file, or a data frame."""

import csv
import gzip
import re
import tempfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from tocsin.errors import InputError

# How many of a row's cells are column names that the caller knows.
Recogniser = Callable[[Sequence[str]], int]

MAX_TEXT_BYTES = 2_000_000_000
MAX_COLUMNS = 2000

_SEPARATORS = ",;\t|"
_MAX_TITLE_LINES = 30
_HEAD_CHARACTERS = 300_000


def read_table(table: Any, known_names: Recogniser) -> tuple[pl.DataFrame, str]:
    """The table, with a CSV file's cells all as text, and the name to use for it in messages."""
    if not isinstance(table, str | Path):
        return _from_frame(table), "the data frame"
    path = Path(table)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    with path.open("rb") as file:
        magic = file.read(4)
    if not magic:
        raise InputError(f"{path}: the file is empty.")
    if magic == b"PAR1" or path.suffix.lower() in (".parquet", ".pq"):
        return _read_parquet(path), str(path)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path}: this is a workbook or an archive. Save the table as CSV or Parquet.")
    return _read_csv(path, _decode(path, is_gzip=magic.startswith(b"\x1f\x8b")), known_names), str(path)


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


def _decode(path: Path, is_gzip: bool) -> str:
    from charset_normalizer import from_bytes

    try:
        with gzip.open(path) if is_gzip else path.open("rb") as file:
            content = file.read(MAX_TEXT_BYTES + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: the compressed file is damaged or cut off.") from error
    if len(content) > MAX_TEXT_BYTES:
        raise InputError(f"{path}: over the limit of {MAX_TEXT_BYTES / 1e9:g} GB of text. Save it as Parquet.")
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None or "\0" in str(text):
        raise InputError(f"{path}: this is not a text table or a Parquet file.")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


def _read_csv(path: Path, text: str, known_names: Recogniser) -> pl.DataFrame:
    import duckdb

    lines = text[:_HEAD_CHARACTERS].split("\n")[:_MAX_TITLE_LINES]
    # The header is the line that, split one way or another, gives the most names that mean something.
    candidates = [(number, mark, _cells(line, mark)) for number, line in enumerate(lines) for mark in _SEPARATORS]
    number, separator, header = max(candidates, key=lambda c: (known_names(c[2][:MAX_COLUMNS]), -c[0], len(c[2])))
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{path}: over the limit of {MAX_COLUMNS:,} columns.")
    if not any(header):
        raise InputError(f"{path}: the file has no header row.")
    names = [name or f"column {position}" for position, name in enumerate(header, 1)]
    if twice := next((name for position, name in enumerate(names) if name in names[:position]), None):
        raise InputError(f'{path}: the header has "{twice}" twice. Rename or remove one.')

    body = text[sum(len(line) + 1 for line in lines[: number + 1]) :]
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as database:
        # DuckDB, unlike Polars, refuses a row that has too few fields. It reads only UTF-8 files.
        rows = Path(folder, "rows.csv")
        without_blank_rows = re.sub(r"\n[ \t,;|]+(?=\n|\Z)", "\n", "\n" + body)[1:]
        rows.write_text(without_blank_rows, encoding="utf-8", newline="")
        try:
            database.execute("SET enable_progress_bar = false")
            table: pl.DataFrame = database.read_csv(
                str(rows),
                auto_detect=False,
                header=False,
                sep=separator,
                quotechar='"',
                escapechar='"',
                # With the usual empty null, DuckDB lets a row run over by blank fields, and its values shift.
                na_values="\x1f",
                columns={f"c{position}": "VARCHAR" for position in range(len(names))},
            ).pl()
        except duckdb.Error as error:
            raise InputError(_damage(path, str(error), number + 1, body.rstrip().count("\n") + 1)) from error
    table.columns = names
    return table.select(pl.all().replace("", None))


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _damage(path: Path, message: str, lines_above: int, last_line: int) -> str:
    """DuckDB's complaint, without the row itself, which holds patient data."""
    found = re.search(r"Line: (\d+)", message)
    line = int(found[1]) if found else 1
    place = f"{path}, line {line + lines_above}"
    if counts := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
        if int(counts[2]) > int(counts[1]):
            return f"{place}: the row has more fields than the header. Quote any cell that holds the separator."
        cause = "the file is cut off in mid-row" if line >= last_line else "the row is cut short"
        return f"{place}: {cause} ({counts[2]} fields, where the header has {counts[1]})."
    if "quote" in message:
        return f"{place}: a quoted field is never closed. The file may be cut off in mid-row."
    return f"{place}: the row cannot be read as CSV."
