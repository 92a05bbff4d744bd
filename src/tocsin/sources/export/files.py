"""The tables of an export, whether it is one file, a workbook or a folder."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tocsin.errors import InputError
from tocsin.sources.export.kinds import find_layout, has_header, refuse_as_measurements
from tocsin.sources.export.parts import Spooled, count_unused, spool_table
from tocsin.sources.export.rows import Reading
from tocsin.sources.pieces import Shelf
from tocsin.sources.tables import NotATableError, Table, read_tables

MAX_FILES = 1000

_TABLE_NAME = re.compile(r"(?i)(?!read.?me).*\.((csv|tsv|txt|tab|psv)(\.gz)?|parquet|pq|xls[xmb]?|ods)")


def spool_tables(source: Any, reading: Reading) -> list[Spooled]:
    """The tables that are recognised. There is always one of measurements."""
    spooled, shelf = [], Shelf()
    likeliest: Table | None = None
    for table in _tables(source, reading):
        layout = find_layout(table, reading.names)
        if layout is None or layout.kind != "measurements":
            likeliest = max(likeliest or table, table, key=lambda other: reading.names.count_known(other.columns))
        if layout:
            spooled.append(spool_table(table, layout, reading, shelf))
            continue
        reading.losses.append((table.title, "file not used", 1))
        if has_header(table) and len(table.columns) > 1:
            for batch in table.batches():
                count_unused(batch, reading)
    if any(table.part.layout.kind == "measurements" for table in spooled):
        return spooled
    if likeliest is None:
        raise InputError(f"{source}: the folder holds no data in a format that tocsin reads.")
    raise refuse_as_measurements(likeliest, reading.names)


def _tables(source: Any, reading: Reading) -> Iterator[Table]:
    if not isinstance(source, str | Path) or not Path(source).is_dir():
        yield from read_tables(source, reading.names.count_known)
        return
    # Hidden files, and the lock that Excel puts beside an open workbook, are not the user's.
    entries = sorted(entry for entry in Path(source).iterdir() if not entry.name.startswith((".", "~$")))
    if len(entries) > MAX_FILES:
        raise InputError(f"{source}: over the limit of {MAX_FILES:,} files in an export. Join those of one kind.")
    for entry in entries:
        try:
            if not (entry.is_file() and _TABLE_NAME.fullmatch(entry.name)):
                raise NotATableError
            yield from read_tables(entry, reading.names.count_known)
        except NotATableError:
            reading.losses.append((entry.name, "folder not used" if entry.is_dir() else "file not used", 1))
