"""A resource, or a Bundle of them, becomes records."""

import hashlib
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from tocsin.wire.fhir import medications, observations, people
from tocsin.wire.fhir.elements import Resource, each, text
from tocsin.wire.readings import Site
from tocsin.wire.records import MalformedError, NotUnderstood, Record

MAX_NESTING = 5

NO_RESOURCE = NotUnderstood("Bundle entry", "has no resource, and a DELETE is not applied")
UNREAD_KIND = "this kind of resource is not read"

_READERS: dict[str, Callable[[Resource], Iterable[Record]]] = {
    "Patient": people.patient,
    "Encounter": people.encounter,
    "Location": people.location,
    "Condition": people.condition,
    "Observation": observations.observation,
    "DiagnosticReport": observations.culture_report,
    "ServiceRequest": observations.culture_order,
    "Specimen": observations.specimen,
    "Procedure": observations.ventilation,
    "Medication": medications.medication,
    "MedicationRequest": medications.request,
    "MedicationDispense": medications.dispense,
    "MedicationAdministration": medications.administration,
}


def fhir_records(resource: Any, site: Site) -> list[Record]:
    """`resource` is parsed JSON. One that is malformed gives only `NotUnderstood`; its Bundle's others are read."""
    return list(_records(resource, text(resource, "id"), site, {}, 0))


def entry_records(bundle: Any, site: Site) -> list[list[Record]]:
    """The same for a Bundle, entry by entry."""
    return list(_entries(each(bundle, "entry"), site, 0))


def _records(body: Any, own_id: str | None, site: Site, addresses: Mapping[str, str], depth: int) -> Iterator[Record]:
    kind = text(body, "resourceType")
    if kind is None:
        yield NotUnderstood("JSON", "has no resourceType", malformed=True)
    elif depth > MAX_NESTING:
        yield NotUnderstood(kind[:60], f"nested over the limit of {MAX_NESTING} deep", malformed=True)
    elif kind == "Bundle":
        yield from (record for entry in _entries(each(body, "entry"), site, depth) for record in entry)
    else:
        inner = {}
        if contained := each(body, "contained"):
            owner = own_id or _digest(body)
            inner = {f"#{text(part, 'id')}": (part, f"{owner}.{text(part, 'id')}") for part in contained}
            addresses = ChainMap(_addresses(inner), addresses)  # type: ignore[arg-type]
        for part, part_id in inner.values():
            yield from _records(part, part_id, site, addresses, depth + 1)
        if kind not in _READERS:
            yield NotUnderstood(kind[:60], UNREAD_KIND)
            return
        try:
            yield from list(_READERS[kind](Resource(body, kind, own_id, site, addresses)))
        except MalformedError as error:
            yield NotUnderstood(kind, str(error), malformed=True)


def _entries(entries: list[Any], site: Site, depth: int) -> Iterator[list[Record]]:
    found = []
    for entry in entries:
        address = text(entry, "fullUrl") or text(entry, "request.url") or ""
        body = next(iter(each(entry, "resource")), None)
        # A resource that is yet to be created goes by its place in the Bundle.
        is_named = address.startswith("urn:uuid:") or f"{text(body, 'resourceType')}/" in address
        placed = address.partition("/_history")[0].replace(":", "/").rpartition("/")[2] if is_named else None
        found.append((address, (body, text(body, "id") or placed)))
    addresses = _addresses({address: entry for address, entry in found if entry[0] is not None})
    for _, (body, own_id) in found:
        yield [NO_RESOURCE] if body is None else list(_records(body, own_id, site, addresses, depth + 1))


def _addresses(resources: Mapping[str, tuple[Any, str | None]]) -> dict[str, str]:
    return {
        address: f"{text(body, 'resourceType')}/{own_id}"
        for address, (body, own_id) in resources.items()
        if address and own_id
    }


def _digest(body: Any) -> str:
    return hashlib.sha256(ascii(body).encode()).hexdigest()[:16]
