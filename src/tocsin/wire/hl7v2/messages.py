"""One message becomes records."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from tocsin.wire.clock import zone_of
from tocsin.wire.hl7v2 import orders, people, results
from tocsin.wire.hl7v2.segments import Group, parse, split_before
from tocsin.wire.readings import Site
from tocsin.wire.records import MalformedError, NotUnderstood, Record

MAX_MESSAGE_CHARACTERS = 16_000_000  # Room for a report with a document in it.
MAX_MARKS = 200_000  # Separators and line ends, each of which costs memory.

_RESULTS = ("ORU", "OUL")
_ORDERS = ("ORM", "OMP", "OML", "OMG", "RDE", "RAS")
_READ = ("ADT", *_RESULTS, *_ORDERS)


class Message(NamedTuple):
    records: list[Record]
    kind: str | None = None  # As in ORU; None if it is malformed.
    sent_at: datetime | None = None

    @property
    def is_of_another_kind(self) -> bool:
        return self.kind not in (None, *_READ)


def hl7_records(message: str, site: Site) -> list[Record]:
    return hl7_message(message, site).records


def hl7_message(message: str, site: Site) -> Message:
    """A message that is malformed gives only `NotUnderstood`. MLLP framing and any kind of line end are accepted."""
    marks = sum(message.count(mark) for mark in {*message.lstrip("\ufeff\x0b\r\n ")[3:8], "\r", "\n"})
    if len(message) > MAX_MESSAGE_CHARACTERS or marks > MAX_MARKS:
        limits = f"{MAX_MESSAGE_CHARACTERS:,} characters or {MAX_MARKS:,} separators"
        return Message([NotUnderstood("message", f"over the limit of {limits}", malformed=True)])
    try:
        whole = Group(parse(message), site, None, None)
        # A time with no offset is in the sender's zone, which MSH-7 gives.
        whole = replace(whole, sent_at=whole.latest("MSH-7"), sender_zone=zone_of(whole.text("MSH-7")))
        return Message(list(_records(whole)), whole.text("MSH-9"), whole.sent_at)
    except MalformedError as error:
        return Message([NotUnderstood("message", str(error), malformed=True)])


def _records(whole: Group) -> Iterator[Record]:
    kind, event = whole.text("MSH-9"), whole.text("MSH-9.2", "EVN-1") or ""
    if kind is None:
        raise MalformedError("MSH-9 gives no message type")
    if kind not in _READ:
        yield NotUnderstood(f"{kind[:3]}^{event[:3]}", "this kind of message is not read")
        return
    # One message can be about several patients.
    for segments in split_before(whole.segments, "PID"):
        group = people.identified(replace(whole, segments=[whole.first("EVN"), *segments]))
        yield from people.patient(group, event if kind == "ADT" else "")
        yield from people.stay_changes(group, event if kind == "ADT" else "")
        yield from people.diagnoses(group)
        # OUL puts the specimen first, and the order after the request.
        for order in split_before(segments, *(("SPM", "OBR") if kind == "OUL" else ("ORC", "OBR"))):
            part = replace(group, segments=order)
            yield from orders.drugs(part)
            yield from results.results(part, is_order=kind in _ORDERS)
