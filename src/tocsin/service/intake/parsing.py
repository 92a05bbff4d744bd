"""A message becomes records, or is found to be at fault."""

import codecs
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from typing import Any, Literal, NamedTuple

import orjson

from tocsin.wire.fhir.elements import each, text
from tocsin.wire.fhir.resources import NO_RESOURCE, UNREAD_KIND, entry_records, fhir_records
from tocsin.wire.hl7v2.messages import hl7_message
from tocsin.wire.readings import Site
from tocsin.wire.records import MalformedError, NotUnderstood, Reading, Record, Status

MAX_MESSAGE_BYTES = 16_000_000
MAX_ENTRIES = 10_000
MAX_RECORDS = 200_000
MAX_ID_BYTES = 400  # PostgreSQL refuses to index a longer row of several ids.

_IDS = ("patient", "encounter", "alias", "shown_id", "key", "unit_key", "name_key")
_BUNDLES = ("transaction", "batch", "collection", "searchset", "history", "message", "document")
_HL7_CLOCK = "NMD"

Channel = Literal["fhir", "hl7", "poll"]


class Incoming(NamedTuple):
    channel: Channel  # A polled message is FHIR too.
    sender: str  # A token's name, or an address.
    body: bytes
    fault: str | None = None  # If the transport has found one, the message is only kept for review.


class Fault(NamedTuple):
    cause: str  # It quotes no value.
    entry: int | None = None  # Its place in the Bundle, from 0.
    is_unsupported: bool = False  # As opposed to malformed.

    def __str__(self) -> str:
        return self.cause if self.entry is None else f"entry {self.entry}: {self.cause}"


@dataclass
class Parsed:
    records: list[Record] = field(default_factory=list)
    unread: list[NotUnderstood] = field(default_factory=list)  # Well formed, and of no use.
    unread_by_entry: dict[int | None, list[NotUnderstood]] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    is_refused: bool = False  # Nothing in it is used.
    bundle: str | None = None  # Its type.
    entries: int = 0
    is_hearsay: bool = False  # An HL7 result or order, which repeats what it knows of the patient and the visit.
    sent_at: datetime | None = None
    digest: bytes | None = None  # If the same bytes again can only be the same message.


def refusal(*faults: Fault) -> Parsed:
    return Parsed(faults=list(faults), is_refused=True)


def parse(message: Incoming, site: Site) -> Parsed:
    if message.fault:
        return refusal(Fault(message.fault))
    try:
        parsed = _hl7(message.body, site) if message.channel == "hl7" else _fhir(message.body, site)
    except MalformedError as error:
        return refusal(Fault(str(error)))
    if len(parsed.records) > MAX_RECORDS:
        return refusal(Fault(f"holds over the limit of {MAX_RECORDS:,} values"))
    # Without a stamp, the same resource again may be a return to an earlier state, such as a discharge undone.
    if parsed.records and (message.channel == "hl7" or parsed.sent_at or b'"lastUpdated"' in message.body):
        parsed.digest = sha256(message.body).digest()[:16]
    return parsed


def _hl7(body: bytes, site: Site) -> Parsed:
    try:
        written = body.decode()
    except UnicodeDecodeError:
        # HL7's usual 8-bit character set.
        written = body.decode("cp1252", errors="replace")
    message = hl7_message(written.replace("\0", ""), site)
    if message.kind == _HL7_CLOCK:
        return Parsed(sent_at=message.sent_at)
    if message.is_of_another_kind:
        return refusal(Fault(f"{message.kind!s:.3} messages are not read", is_unsupported=True))
    return _whole(Parsed(sent_at=message.sent_at, is_hearsay=message.kind != "ADT"), message.records)


def _fhir(body: bytes, site: Site) -> Parsed:
    try:
        # PostgreSQL's text cannot hold a NUL.
        resource: Any = orjson.loads(body.removeprefix(codecs.BOM_UTF8).replace(b"\\u0000", b"\\u0020"))
    except orjson.JSONDecodeError as error:
        return refusal(Fault(f"not valid JSON in UTF-8 ({error.msg}, at character {error.pos:,})"))
    if text(resource, "resourceType") != "Bundle":
        records = fhir_records(resource, site)
        if len(records) == 1 and isinstance(only := records[0], NotUnderstood) and only.reason == UNREAD_KIND:
            return refusal(Fault(f"{only.what}: {only.reason}", is_unsupported=True))
        return _whole(Parsed(), records)

    kind, entries = text(resource, "type"), resource.get("entry", [])
    if kind not in _BUNDLES:
        return refusal(Fault("Bundle.type must be transaction, batch or collection"))
    if not isinstance(entries, list) or len(each(resource, "entry")) > MAX_ENTRIES:
        return refusal(Fault(f"Bundle.entry must be a list of at most {MAX_ENTRIES:,}"))
    sent_at = site.clock.read(text(resource, "timestamp"), "Bundle.timestamp")
    parsed = Parsed(bundle=kind, entries=len(entries), sent_at=sent_at)
    for entry, records in enumerate(entry_records(resource, site)):
        _add(parsed, records, entry)
    is_all_bad = len({fault.entry for fault in parsed.faults}) == len(entries) and kind != "batch"
    return refusal(*parsed.faults) if parsed.faults and (kind == "transaction" or is_all_bad) else parsed


def _whole(parsed: Parsed, records: list[Record]) -> Parsed:
    _add(parsed, records, None)
    return refusal(*parsed.faults) if parsed.faults else parsed


def _add(parsed: Parsed, records: list[Record], entry: int | None) -> None:
    if causes := dict.fromkeys(filter(None, map(_cause, records))):
        parsed.faults += [Fault(cause, entry) for cause in causes]
        return
    for record in records:
        if isinstance(record, NotUnderstood):
            parsed.unread.append(record)
            parsed.unread_by_entry.setdefault(entry, []).append(record)
        else:
            parsed.records.append(record)


def _cause(record: Record) -> str | None:
    if isinstance(record, NotUnderstood) and (record.malformed or record == NO_RESOURCE):
        return f"{record.what}: {record.reason}"
    if isinstance(record, Reading) and record.time is None and record.status < Status.CORRECTED:
        return "a result has no time"
    ids = record[:2] if isinstance(record, Reading) else [getattr(record, name, None) for name in _IDS]
    if any(written and len(written.encode()) > MAX_ID_BYTES for written in ids):
        return f"an id is over the limit of {MAX_ID_BYTES} bytes"
    return None
