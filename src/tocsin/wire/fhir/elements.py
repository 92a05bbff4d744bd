"""Looking into a resource that may have anything, or nothing, at any place."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from tocsin.wire.codes import Coding, Concept, unit_of
from tocsin.wire.readings import Site, Value, number_in
from tocsin.wire.records import MalformedError

_MAX_TEXT = 500
_PLAIN = (str, int, float)


def each(node: Any, path: str) -> list[Any]:
    """All that is at a dotted path, going through lists."""
    names = path.split(".")
    # Most of what is asked for is absent.
    if not isinstance(node, dict) or names[0] not in node:
        return []
    nodes = [node]
    for name in names:
        children = []
        for parent in nodes:
            child = parent.get(name) if isinstance(parent, dict) else None
            if isinstance(child, list):
                children += child
            elif child is not None:
                children.append(child)
        if not (nodes := children):
            break
    return nodes


def text(node: Any, *paths: str) -> str | None:
    """The first plain value at any of the paths."""
    for path in paths:
        for found in each(node, path):
            if isinstance(found, _PLAIN) and (written := str(found).strip()[:_MAX_TEXT]):
                # JSON can spell half of a character, which no table can hold.
                return written if written.isascii() else written.encode(errors="replace").decode()
    return None


def concept(node: Any, path: str) -> Concept:
    codings: list[Coding] = []
    for found in each(node, path):
        codings += [Coding(text(c, "system"), text(c, "code"), text(c, "display")) for c in each(found, "coding")]
        if words := text(found, "text"):
            codings.append(Coding(None, None, words))
    return tuple(codings)


def quantity(node: Any, path: str) -> Value:
    if (written := text(node, f"{path}.value")) is None:
        return Value()
    number = number_in(written)
    spellings = [text(node, f"{path}.code"), text(node, f"{path}.unit")]
    if "unitsofmeasure" not in (text(node, f"{path}.system") or ""):
        spellings.reverse()
    return Value(number, unit_of(*spellings), (written,) if number is None else ())


def identifier_key(identifier: Any) -> str | None:
    value = text(identifier, "value")
    return value and f"{text(identifier, 'system') or ''}|{value}"


@dataclass(frozen=True)
class Resource:
    body: dict[str, Any]
    kind: str
    id: str | None
    site: Site
    addresses: Mapping[str, str]  # The Type/id of each fullUrl in the Bundle, and of each contained resource.

    @property
    def key(self) -> str | None:
        return self.id and f"{self.kind}/{self.id}"

    @property
    def patient(self) -> str:
        if patient := self.id_at("subject", "Patient"):
            return patient
        raise MalformedError("names no patient")

    @property
    def encounter(self) -> str | None:
        return self.id_at("encounter", "Encounter") or self.id_at("context", "Encounter")

    @property
    def updated_at(self) -> datetime | None:
        return self.time("meta.lastUpdated")

    def text(self, *paths: str) -> str | None:
        return text(self.body, *paths)

    def concept(self, path: str) -> Concept:
        return concept(self.body, path)

    def time(self, *paths: str) -> datetime | None:
        return self.site.clock.read(self.text(*paths), paths[0])

    def latest(self, *paths: str) -> datetime | None:
        return self.site.clock.latest(self.text(*paths), paths[0])

    def id_at(self, path: str, kind: str, within: Any = None) -> str | None:
        """The id of the first resource of this kind that is referred to, or the identifier that stands for one."""
        for reference in each(self.body if within is None else within, path):
            address = text(reference, "reference") or ""
            address = self.addresses.get(address, address)
            if not address:
                return identifier_key(next(iter(each(reference, "identifier")), None))
            if address.startswith(f"{kind}?identifier="):
                return unquote(address.partition("=")[2])
            *before, last = address.partition("/_history")[0].removeprefix("urn:uuid:").split("/")
            # A "#id" means something only within its own resource.
            if before[-1:] in ([], [kind]) and not last.startswith("#"):
                return last or None
        return None

    def key_at(self, path: str, kind: str, within: Any = None) -> str | None:
        found = self.id_at(path, kind, within)
        return found and f"{kind}/{found}"
