"""Finding files of messages by their contents, and reading them as text."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from tocsin.errors import InputError

FHIR, HL7 = "FHIR R4", "HL7 v2"

# A folder is given up after this many entries with no message, since every folder of every format is asked about.
_ENTRIES_TRIED = 300
_TABLES = (".psv", ".csv", ".tsv", ".parquet", ".xlsx", ".csv.gz", ".tsv.gz", ".xz", ".zip")

_SUFFIXES = {".ndjson": FHIR, ".hl7": HL7}

_HEAD = 65_536
_JSON = re.compile(r"\s*[\[{]")
_HL7_HEADER = re.compile(r"^[\s\x0b\ufeff]*(MSH|FHS|BHS)[^\w\s][^\w\s]{4}", re.MULTILINE)
_FHIR_XML = re.compile(r'\s*<.*xmlns="http://hl7.org/fhir"', re.DOTALL)
_UNDECODED = re.compile("[\udc80-\udcff]")
_DAMAGE = (gzip.BadGzipFile, zlib.error, EOFError, UnicodeError)


def find_files(path: Path) -> dict[Path, str | None] | None:
    """Every file with its format, or None if there is no message here."""
    if not path.is_dir():
        return {path: found} if (found := _format(path, is_alone=True)) else None
    formats: dict[Path, str | None] = {}
    is_ours = False
    for count, name in enumerate(_walk(path)):
        if not is_ours and count >= _ENTRIES_TRIED:
            return None
        file = Path(name)
        formats[file] = None if name.lower().endswith(_TABLES) else _format(file)
        is_ours = is_ours or formats[file] is not None
    return dict(sorted(formats.items())) if is_ours else None


def _walk(folder: Path) -> Iterator[str]:
    """Lazily, unlike os.walk, which lists a whole folder before it yields."""
    waiting = deque([str(folder)])
    while waiting:
        if not os.access(current := waiting.popleft(), os.R_OK):
            yield current
            continue
        with os.scandir(current) as entries:
            for entry in entries:
                if entry.name.startswith((".", "__MACOSX")):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                else:
                    yield entry.path


def _format(path: Path, is_alone: bool = False) -> str | None:
    if not path.is_file():
        return None
    try:
        with _open(path) as file:
            # A little at first: that much of a cut-off archive can still be read.
            head = file.read(1024)
            if _JSON.match(head) and '"resourceType"' not in head:
                head += file.read(_HEAD)
    except (OSError, *_DAMAGE):
        # If its name says that it holds messages, reading it will refuse the source, so that no patient is lost.
        return next((found for suffix, found in _SUFFIXES.items() if suffix in path.suffixes), None)
    if _JSON.match(head) and '"resourceType"' in head:
        return FHIR
    if is_alone and _FHIR_XML.match(head):
        raise InputError(f"{path}: is FHIR in XML, and only JSON is read. Ask the server for _format=json.")
    return HL7 if _HL7_HEADER.search(head) else None


def _open(path: Path) -> TextIO:
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    opener = gzip.open if is_packed else open
    with opener(path, "rb") as file:
        is_wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return io.TextIOWrapper(opener(path, "rb"), "utf-16" if is_wide else "utf-8-sig", errors="surrogateescape")


@contextmanager
def opened(path: Path) -> Iterator[TextIO]:
    try:
        with _open(path) as file:
            yield file
    except _DAMAGE as error:
        raise InputError(f"{path}: the file is damaged or cut off. Copy or export it again.") from error


def lines(file: TextIO, path: Path, limit: int) -> Iterator[str]:
    """Whatever ends them. A line that is not UTF-8 is Windows-1252, which covers Latin-1."""
    while line := file.readline(limit + 1):
        if len(line) > limit:
            raise InputError(f"{path}: a line is over the limit of {limit:,} characters.")
        if not line.isascii() and _UNDECODED.search(line):
            line = line.encode(errors="surrogateescape").decode("cp1252", errors="replace")
        yield line
