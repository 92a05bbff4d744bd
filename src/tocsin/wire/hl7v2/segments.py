"""Looking into a message whose segments may stop at any field."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

import hl7

from tocsin.wire.codes import Coding, Concept
from tocsin.wire.readings import Site
from tocsin.wire.records import MalformedError

_HEADER = re.compile(r"MSH([^\w\s])[^\w\s]{4,5}?\1")
_MAX_TEXT = 500


@dataclass(frozen=True)
class Segment:
    name: str = ""
    fields: Any = ()  # As the hl7 library nests them: field, repetition, component, subcomponent.

    def text(self, field: int, component: int = 1, repetition: int = 0) -> str | None:
        node = self.fields
        for position in (field, repetition, component - 1, 0):
            if isinstance(node, str):
                node = "" if position else node
            else:
                node = node[position] if position < len(node) else ""
        written: str = node.strip()[:_MAX_TEXT]
        # Two quotation marks are HL7's null.
        return None if written in ("", '""') else self._unescaped(written)

    def repetitions(self, field: int) -> range:
        return range(len(self.fields[field]) if field < len(self.fields) else 0)

    def concept(self, field: int, repetition: int = 0) -> Concept:
        """A coded field has room for two codes."""
        parts = [self.text(field, component, repetition) for component in range(1, 7)]
        return tuple(Coding(system, code, name) for code, name, system in (parts[:3], parts[3:]) if code or name)

    def _unescaped(self, written: str) -> str:
        # The library's own function turns highlighting into underscores, and lets control characters through.
        escape = self.fields.esc
        if escape not in written:
            return written
        marks = dict(zip("FRSTE", self.fields.separators[1:] + escape, strict=True))
        return re.sub("{0}([^{0}]*){0}".format(re.escape(escape)), lambda found: marks.get(found[1], " "), written)


def parse(message: str) -> list[Segment]:
    """The library takes only a carriage return as the end of a segment."""
    message = message.strip("\ufeff\x0b\x1c\r\n\t ")
    header = _HEADER.match(message)
    if header is None or len(set(header[0][3:-1])) != len(header[0][3:-1]):
        raise MalformedError("does not begin with a valid MSH segment")
    starts_segment = rf"[A-Z][A-Z0-9]{{2}}(?:{re.escape(header[1])}|$)"
    lines: list[list[str]] = []
    for line in filter(None, (line.strip() for line in re.split(r"[\r\n]+", message))):
        # Any other line is the rest of a text that had a line break in it.
        if re.match(starts_segment, line):
            lines.append([])
        lines[-1].append(line)
    texts = [" ".join(parts) for parts in lines]
    if any(text[:3] in ("MSH", "BHS", "FHS") for text in texts[1:]):
        raise MalformedError("holds a second header")
    parsed = hl7.parse("\r".join(texts))
    return [Segment(text[:3], fields) for text, fields in zip(texts, parsed, strict=True)]


@dataclass(frozen=True)
class Group:
    """Segments that belong together, with what the whole message says of them."""

    segments: list[Segment]
    site: Site
    sender_zone: tzinfo | None
    sent_at: datetime | None
    patient: str = ""
    encounter: str | None = None

    def all(self, name: str) -> list[Segment]:
        return [segment for segment in self.segments if segment.name == name]

    def first(self, name: str) -> Segment:
        """An empty segment, if there is none."""
        return next((segment for segment in self.segments if segment.name == name), Segment(name))

    def text(self, *places: str) -> str | None:
        """The first that is filled of places such as "PV1-44" and "ORC-7.4"."""
        return next(filter(None, map(self._at, places)), None)

    def time(self, *places: str) -> datetime | None:
        return self._clocked(places, latest=False)

    def latest(self, *places: str) -> datetime | None:
        return self._clocked(places, latest=True)

    def _clocked(self, places: tuple[str, ...], latest: bool) -> datetime | None:
        read = self.site.clock.latest if latest else self.site.clock.read
        return next(filter(None, (read(self._at(place), place, self.sender_zone) for place in places)), None)

    def _at(self, place: str) -> str | None:
        return self.first(place[:3]).text(*map(int, place[4:].split(".")))


def split_before(segments: list[Segment], *names: str) -> Iterator[list[Segment]]:
    """Runs of segments. Each of `names`, given in the order in which they come, is in a run at most once."""
    run: list[Segment] = []
    reached = -1
    for segment in segments:
        if segment.name in names:
            if names.index(segment.name) <= reached:
                yield run
                run = []
            reached = names.index(segment.name)
        run.append(segment)
    yield run
