"""The tables of an export, whether it is one file, a workbook or a folder."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tocsin.errors import InputError
from tocsin.sources.export.kinds import find_layout, has_header, refuse_as_measurements
from tocsin.sources.export.parts import count_unused, read_part
from tocsin.sources.export.rows import Part, Reading
from tocsin.sources.tables import NotATableError, Table, read_tables

MAX_FILES = 1000

_TABLE_NAME = re.compile(r"(?i)(?!read.?me).*\.((csv|tsv|txt|tab|psv)(\.gz)?|parquet|pq|xls[xmb]?|ods)")


def read_parts(source: Any, reading: Reading) -> dict[str, list[Part]]:
    """The tables that are recognised, by kind. There is always one of measurements."""
    parts: dict[str, list[Part]] = defaultdict(list)
    others = []
    for table in _tables(source, reading):
        layout = find_layout(table, reading.names)
        if layout is None or layout.kind != "measurements":
            others.append(table._replace(rows=table.rows.head(100)))
        if layout:
            parts[layout.kind].append(read_part(table, layout, reading))
            continue
        reading.losses.append((table.title, "file not used", 1))
        if has_header(table) and table.rows.width > 1:
            count_unused(table, [], reading)
    if parts["measurements"]:
        return parts
    if not others:
        raise InputError(f"{source}: the folder holds no data in a format that tocsin reads.")
    raise refuse_as_measurements(max(others, key=lambda t: reading.names.count_known(t.rows.columns)), reading.names)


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
