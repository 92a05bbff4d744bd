"""A file of HL7 v2 messages, one after another."""

import re
from collections.abc import Iterator
from pathlib import Path

from tocsin.errors import InputError
from tocsin.sources.messages.files import lines, opened
from tocsin.wire.hl7v2 import MAX_MESSAGE_CHARACTERS, hl7_records
from tocsin.wire.readings import Site
from tocsin.wire.records import NotUnderstood, Record

_FRAME_START, _FRAME_END = "\x0b", "\x1c"
_BOUNDARY = re.compile(r"(MSH|FHS|BHS|BTS|FTS)(?:[^\w\s]|$)")
# Joining files that lack a last line end puts a header in mid-line.
_PIECES = re.compile(r"([\x0b\x1c])|\ufeff|(?=MSH\|\^~\\&)")
_RESULT_STATUS_FIELD = 11


def records_in(path: Path, site: Site) -> Iterator[Record]:
    message: list[str] = []
    size = 0
    for segment in _segments(path):
        if boundary := _BOUNDARY.match(segment):
            if message:
                yield from hl7_records("\r".join(message), site)
            message, size = [segment] if boundary[1] == "MSH" else [], 0
        elif message:
            message.append(segment)
            if (size := size + len(segment)) > MAX_MESSAGE_CHARACTERS:
                raise InputError(f"{path}: a message is over the limit of {MAX_MESSAGE_CHARACTERS:,} characters.")
        else:
            yield NotUnderstood("lines", "outside every message")
    if message:
        yield from hl7_records("\r".join(message), site)


def _segments(path: Path) -> Iterator[str]:
    is_in_frame, line = False, ""
    with opened(path) as file:
        for line in lines(file, path, MAX_MESSAGE_CHARACTERS):
            for piece in filter(None, _PIECES.split(line)):
                if piece in (_FRAME_START, _FRAME_END):
                    is_in_frame = piece == _FRAME_START
                elif segment := piece.strip(" \t\n\x00\x1a"):
                    yield segment
    # A pressure of 120 that is cut to 12 would pass for a value.
    is_cut = line.startswith("OBX") and not line.endswith("\n") and line.count(line[3:4]) < _RESULT_STATUS_FIELD
    if is_in_frame or is_cut:
        raise InputError(f"{path}: the last message is cut off. Remove it, or copy the file again.")
