"""The sheets of a workbook, with their cells as text."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from tocsin.errors import InputError

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_CELLS = 30_000_000

_MIDNIGHT = " 00:00:00"
_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def read_sheets(path: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each sheet that is not empty, by name. No row is taken for a header."""
    import fastexcel

    try:
        _check_size(path)
        # From its contents, since the name may end in anything.
        workbook = fastexcel.read_excel(path.read_bytes())
        for name in workbook.sheet_names:
            cells = workbook.load_sheet(name, header_row=None, dtypes="string").to_polars()
            if cells.height:
                yield name, pl.DataFrame([_with_plain_dates(column) for column in cells])
    except (
        fastexcel.FastExcelError,
        zipfile.BadZipFile,
        zlib.error,
        RuntimeError,
        OSError,
        EOFError,
        UnicodeError,
    ) as error:
        raise InputError(
            f"{path}: cannot be read as a workbook. It may be damaged or have a password. If it is an archive, "
            "unpack it."
        ) from error


def _with_plain_dates(cells: pl.Series) -> pl.Series:
    """A workbook does not tell a date from its midnight. Where most are midnight, they are dates."""
    times = cells.filter(cells.str.contains(r"^\d{4}-\d\d-\d\d \d\d:"))
    return cells.str.strip_suffix(_MIDNIGHT) if times.str.ends_with(_MIDNIGHT).sum() > len(times) / 2 else cells


def _check_size(path: Path) -> None:
    """A sheet is held as a full grid, so one stray cell in its far corner would fill memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path}: over the limit of {MAX_UNPACKED_BYTES / 1e9:g} GB unpacked. Save it as CSV.")
        for name in archive.namelist():
            with archive.open(name) as sheet:
                last = _LAST_CELL.search(sheet.read(4000))
            if last and _column_number(last[1]) * int(last[2]) > MAX_CELLS:
                raise InputError(
                    f"{path}: a sheet reaches cell {last[1].decode()}{last[2].decode()}, over the limit of "
                    f"{MAX_CELLS:,} cells. Delete the stray rows and columns, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * int(26**place) for place, letter in enumerate(reversed(letters)))
