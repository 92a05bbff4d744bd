"""Many small .psv files parsed as one table, which is far quicker than one by one."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from tocsin.dictionary import plain
from tocsin.errors import InputError
from tocsin.sources.psv_files import PsvFile


class _Body(NamedTuple):
    file: int
    text: bytes
    rows: int


def read_rows(files: Sequence[PsvFile], published: Sequence[str]) -> pl.DataFrame:
    """The files' rows as numbers under the published names, with `file`: the position of each row's file."""
    by_header: dict[bytes, list[_Body]] = defaultdict(list)
    for position, file in enumerate(files):
        header, text, rows = _split(file)
        by_header[header].append(_Body(position, text, rows))
    tables = [_parse(header, bodies, files, published) for header, bodies in by_header.items()]
    return pl.concat(tables, how="diagonal")


def _split(file: PsvFile) -> tuple[bytes, bytes, int]:
    """The header, and the rows with their number, once each is known to have all its fields."""
    content = file.read().rstrip()
    header, _, text = content.partition(b"\n")
    bars, rows = header.count(b"|"), text.count(b"\n") + 1
    if not bars or text.count(b"|") != bars * rows or text.endswith(b"|"):
        # Counting is enough for a file as published. Others are gone through line by line.
        lines = [(number, line) for number, line in enumerate(content.splitlines(), 1) if line.strip(b"| \t")]
        _check_lines(file, lines)
        header, text, rows = lines[0][1], b"\n".join(line for _, line in lines[1:]), len(lines) - 1
    return header, text, rows


def _check_lines(file: PsvFile, lines: list[tuple[int, bytes]]) -> None:
    if len(lines) < 2:
        raise InputError(f"{file.path}: the file has no rows.")
    header = lines[0][1].rstrip()
    if b"|" not in header:
        raise InputError(f"{file.path}: the first line is not a PhysioNet 2019 header (HR|O2Sat|Temp|...).")
    expected = header.count(b"|") + 1
    for number, line in lines:
        found = line.count(b"|") + 1 - (line.endswith(b"|") and not header.endswith(b"|"))
        if found != expected:
            cause = (
                "the file is cut off in mid-row"
                if number == lines[-1][0] and found < expected
                else "the row is damaged"
            )
            raise InputError(f"{file.path}, line {number}: {cause} ({found} fields, where the header has {expected}).")


def _parse(header: bytes, bodies: list[_Body], files: Sequence[PsvFile], published: Sequence[str]) -> pl.DataFrame:
    spelling = {plain(name): name for name in published}
    # Polars would take a name such as * for a pattern.
    names = [
        spelling.get(plain(name), name.strip().lstrip("*^")) for name in header.decode(errors="replace").split("|")
    ]
    path = files[bodies[0].file].path
    if "ICULOS" not in names:
        raise InputError(f"{path}: there is no ICULOS column, so the rows have no time.")
    if len(set(names)) < len(names):
        raise InputError(f"{path}: a column name appears twice in the header.")
    try:
        table = pl.read_csv(
            b"\n".join(body.text for body in bodies) + b"\n",
            has_header=False,
            separator="|",
            quote_char=None,
            schema=dict.fromkeys(names, pl.Float64),
        )
    except pl.exceptions.PolarsError as error:
        for body in bodies:
            _check_numbers(files[body.file], names, body.text)
        raise InputError(f"{path}, or a file read with it: {str(error).splitlines()[0]}") from error
    owners = np.repeat([body.file for body in bodies], [body.rows for body in bodies])
    return table.fill_nan(None).with_columns(file=owners)


def _check_numbers(file: PsvFile, names: list[str], text: bytes) -> None:
    for row, line in enumerate(text.decode(errors="replace").splitlines(), 1):
        for name, cell in zip(names, line.split("|"), strict=False):
            try:
                float(cell.encode() or "NaN")
            except ValueError:
                raise InputError(
                    f'{file.path}, row {row}, column "{name}": "{cell[:40]}" is not a number. '
                    "A missing value is written NaN."
                ) from None
    _check_lines(file, list(enumerate(file.read().rstrip().splitlines(), 1)))
