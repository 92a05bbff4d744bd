"""A file of FHIR: a resource to a line, or JSON spread over many."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tocsin.errors import InputError
from tocsin.sources.messages.files import lines, opened
from tocsin.wire.fhir import fhir_records
from tocsin.wire.readings import Site
from tocsin.wire.records import Record

# A Bundle is parsed whole, and takes several times its size in memory.
MAX_DOCUMENT_CHARACTERS = 200_000_000

_DECODER = json.JSONDecoder()
_FILLED = re.compile(r"[^\s\ufeff]")


def records_in(path: Path, site: Site) -> Iterator[Record]:
    for document in _documents(path):
        for resource in document if isinstance(document, list) else [document]:
            yield from fhir_records(resource, site)


def _documents(path: Path) -> Iterator[Any]:
    with opened(path) as file:
        rest = lines(file, path, MAX_DOCUMENT_CHARACTERS)
        is_by_line = False
        for number, line in enumerate(rest, 1):
            try:
                documents = list(_parse(line, path, number))
            except InputError:
                if is_by_line:
                    raise
                yield from _parse(_joined(line, rest, path), path, number)
                return
            is_by_line = is_by_line or bool(documents)
            yield from documents


def _joined(first: str, rest: Iterator[str], path: Path) -> str:
    parts, size = [first], len(first)
    for line in rest:
        parts.append(line)
        if (size := size + len(line)) > MAX_DOCUMENT_CHARACTERS:
            raise InputError(
                f"{path}: over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters for one JSON document. Export it "
                "as NDJSON, which has no limit; if it is NDJSON, its first line is damaged."
            )
    return "".join(parts)


def _parse(text: str, path: Path, first_line: int) -> Iterator[Any]:
    position = 0
    while start := _FILLED.search(text, position):
        try:
            document, position = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            line = first_line + text.rstrip().count("\n", 0, error.pos)
            raise InputError(
                f"{path}, line {line:,}: not valid JSON ({error.msg}). The file may be cut off; export it again."
            ) from error
        except (RecursionError, ValueError) as error:
            raise InputError(f"{path}, line {first_line:,}: nested too deeply, or holds an endless number.") from error
        yield document
