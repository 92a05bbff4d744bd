"""The text of a CSV file, turned into rows."""

import csv
import gzip
import io
import re
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import polars as pl

from tocsin.errors import InputError

MAX_TEXT_BYTES = 2_000_000_000

SEPARATORS = ",;\t|"

_CHUNK_CHARACTERS = 500_000
_BATCH_ROWS = 250_000
_BLANK_ROW = re.compile(r"\n[ \t,;|]+(?=\n|\Z)")
# What SQL Server, PostgreSQL and Oracle print under a query's result.
_FOOTER = re.compile(r"\n(\(\d+ (rows?|row\(s\))( affected)?\)|\d+ rows? selected\.)\s*(Completion time: \S+\s*)?\Z")


@contextmanager
def open_text(path: Path, is_gzip: bool) -> Iterator[TextIO]:
    with gzip.open(path) if is_gzip else path.open("rb") as file:
        try:
            encoding = _encoding(file.read(MAX_TEXT_BYTES + 1), path)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{path}: the compressed file is damaged or cut off.") from error
        file.seek(0)
        yield io.TextIOWrapper(file, encoding, errors="replace")


def _encoding(content: bytes, path: Path) -> str:
    from charset_normalizer import from_bytes

    if len(content) > MAX_TEXT_BYTES:
        raise InputError(f"{path}: over the limit of {MAX_TEXT_BYTES / 1e9:g} GB of text. Save it as Parquet.")
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None or (text.encoding != "utf_16" and b"\0" in content):
        raise InputError(f"{path}: this is not a text table, a workbook or a Parquet file.")
    return "utf_8_sig" if text.encoding == "utf_8" else text.encoding


def split_line(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def read_rows(text: TextIO, separator: str, names: list[str], path: Path, lines_above: int) -> pl.DataFrame:
    """The rest of the text. Columns are categorical, since most cells repeat."""
    import duckdb

    with tempfile.TemporaryDirectory(prefix="tocsin-") as folder, duckdb.connect() as database:
        # DuckDB, unlike Polars, refuses a row that has too few fields. It reads only UTF-8 files.
        copy = Path(folder, "rows.csv")
        last_line = _copy_rows(text, copy)
        parts = [pl.DataFrame(schema=dict.fromkeys(names, pl.Categorical))]
        try:
            database.execute("SET enable_progress_bar = false")
            rows = database.read_csv(
                str(copy),
                auto_detect=False,
                header=False,
                sep=separator,
                quotechar='"',
                escapechar='"',
                # With the usual empty null, DuckDB lets a row run over by blank fields, and its values shift.
                na_values="\x1f",
                columns={f"c{position}": "VARCHAR" for position in range(len(names))},
            )
            for batch in rows.to_arrow_reader(_BATCH_ROWS):
                cells = pl.DataFrame(batch).select(pl.all().replace("", None).cast(pl.Categorical))
                parts.append(cells.rename(dict(zip(cells.columns, names, strict=True))))
        except (duckdb.Error, OSError) as error:
            raise InputError(_damage(path, str(error), lines_above, last_line)) from error
    return pl.concat(parts, rechunk=True)


def _copy_rows(text: TextIO, copy: Path) -> int:
    """Write the rows as UTF-8, with blank ones emptied and no footer. Gives the number of the last."""
    lines, chunk = 0, ""
    with copy.open("w", encoding="utf-8", newline="") as file:
        while written := text.read(_CHUNK_CHARACTERS) + text.readline():
            lines += chunk.count("\n")
            chunk = _BLANK_ROW.sub("\n", "\n" + written)
            chunk = (chunk[:-200] + _FOOTER.sub("\n", chunk[-200:]))[1:]
            file.write(chunk)
    return lines + chunk.rstrip().count("\n") + 1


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
