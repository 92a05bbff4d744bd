"""The text of a CSV file, turned into rows a batch at a time."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TextIO

import polars as pl

from tocsin.errors import InputError

SEPARATORS = ",;\t|"

BATCH_CHARACTERS = 16_000_000
MAX_ROW_CHARACTERS = 2_000_000

_BLANK = " \t\n" + SEPARATORS
# What SQL Server, PostgreSQL and Oracle print under a query's result.
_FOOTER = re.compile(r"\n(\(\d+ (rows?|row\(s\))( affected)?\)|\d+ rows? selected\.)\s*(Completion time: \S+\s*)?\Z")
_FOOTER_CHARACTERS = 200
# Python's own lists take many times the memory of a frame.
_LISTED_CELLS = 500_000

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


def split_line(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line[:MAX_ROW_CHARACTERS]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def read_batches(text: TextIO, separator: str, names: list[str], path: Path, above: int) -> Iterator[pl.DataFrame]:
    """The rest of the text, which has `above` lines before it. Empty cells are null, and blank rows are left out."""
    for chunk in _chunks(text, path):
        if (rows := _regular_rows(chunk, separator, names)) is not None:
            above += chunk.count("\n")
        else:
            rows, above = _checked_rows(chunk, text, separator, names, path, above)
        yield _without_blanks(rows)


def _chunks(text: TextIO, path: Path) -> Iterator[str]:
    while chunk := text.read(BATCH_CHARACTERS):
        if len(rest := text.readline(MAX_ROW_CHARACTERS)) == MAX_ROW_CHARACTERS:
            raise InputError(f"{path}: a row is over the limit of {MAX_ROW_CHARACTERS:,} characters.")
        # A footer of several lines stays in one piece.
        if "\n(" in f"\n{chunk[-_FOOTER_CHARACTERS:]}{rest}":
            rest += text.read(_FOOTER_CHARACTERS) + text.readline(MAX_ROW_CHARACTERS)
        end = _FOOTER.sub("\n", f"\n{chunk[-_FOOTER_CHARACTERS:]}{rest}")[1:]
        yield f"{chunk[:-_FOOTER_CHARACTERS]}{end.rstrip('\n')}\n"


def _regular_rows(chunk: str, separator: str, names: list[str]) -> pl.DataFrame | None:
    """None unless all is in order. Polars is quick, but fills a short row with nulls, and guesses at stray quotes."""
    has_quotes = '"' in chunk
    quotes_enclose_cells = f'^(("([^"]|"")*"|[^"{separator}\n]*)[{separator}\n])*$'
    if has_quotes and not pl.Series([chunk]).str.contains(quotes_enclose_cells).item():
        return None
    # Under a header, the first cell cannot be taken for the mark of a compressed file.
    header = separator.join(f"c{position}" for position in range(len(names)))
    try:
        rows = pl.read_csv(f"{header}\n{chunk}".encode(), separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    in_cells = rows.select(pl.all().str.count_matches(separator, literal=True).sum()).row(0) if has_quotes else ()
    if chunk.count(separator) - sum(in_cells) != rows.height * (len(names) - 1):
        return None
    return rows.rename(dict(zip(rows.columns, names, strict=True))).select(
        pl.all().replace("", None) if has_quotes else pl.all()
    )


def _checked_rows(
    chunk: str, text: TextIO, separator: str, names: list[str], path: Path, above: int
) -> tuple[pl.DataFrame, int]:
    """The rows, and the number of their last line. A quoted cell may run on into the rest of the text."""
    lines = chain(io.StringIO(chunk), iter(partial(text.readline, MAX_ROW_CHARACTERS), ""))
    tidied = map(partial(re.compile(f'" +(?=[{separator}\n])').sub, '"'), lines)
    reader = csv.reader(tidied, delimiter=separator, skipinitialspace=True, strict=True)
    as_frame = partial(pl.DataFrame, schema=dict.fromkeys(names, pl.String), orient="row")
    frames, rows, last = [], [], chunk.count("\n")
    # Messages never quote the row, which holds patient data.
    while reader.line_num < last:
        line = above + reader.line_num + 1
        try:
            row = next(reader)
        except csv.Error as error:
            raise InputError(
                f"{path}, line {line}: a quoted field is never closed. The file may be cut off in mid-row."
            ) from error
        if len(row) == len(names):
            rows.append(row)
        elif "".join(row).strip(_BLANK):
            is_last = not any(other.strip(_BLANK) for other in lines)
            raise InputError(f"{path}, line {line}: {_misfit(len(row), len(names), is_last)}")
        if len(rows) * len(names) >= _LISTED_CELLS:
            frames.append(as_frame(rows))
            rows = []
    return pl.concat([*frames, as_frame(rows)]).select(pl.all().replace("", None)), above + reader.line_num


def _misfit(found: int, expected: int, is_last: bool) -> str:
    if found > expected:
        return "the row has more fields than the header. Quote any cell that holds the separator."
    cause = "the file is cut off in mid-row" if is_last else "the row is cut short"
    return f"{cause} ({found} fields, where the header has {expected})."


def _without_blanks(rows: pl.DataFrame) -> pl.DataFrame:
    def is_blank(cell: pl.Expr) -> pl.Expr:
        return ~cell.str.contains(f"[^{_BLANK}]").fill_null(False)

    # The first column nearly always settles it.
    has_any = rows.select(is_blank(pl.first()).any()).item()
    return rows.filter(~pl.all_horizontal(is_blank(pl.all()))) if has_any else rows
