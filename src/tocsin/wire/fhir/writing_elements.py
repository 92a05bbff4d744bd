"""The parts that written resources have in common."""

import re
from datetime import date, datetime
from functools import lru_cache
from typing import Any

from tocsin.wire.updates import Admission, digest

Json = dict[str, Any]

TERMINOLOGY = "http://terminology.hl7.org/CodeSystem"

_NOT_IN_AN_ID = re.compile(r"[^A-Za-z0-9.-]")
_MAX_ID = 64


def filled(**elements: Any) -> Json:
    """FHIR allows no null and nothing empty."""
    return {name: value for name, value in elements.items() if value not in (None, "", [], {})}


def instant(time: datetime | date | None) -> str | None:
    return None if time is None else time.isoformat() + ("Z" if isinstance(time, datetime) else "")


def coded(system: str, code: str, text: str | None = None) -> Json:
    return filled(coding=[{"system": system, "code": code}], text=text)


@lru_cache(maxsize=50_000)
def valid_id(text: str) -> str:
    """The text itself, where FHIR allows that."""
    if 0 < len(text) <= _MAX_ID and not _NOT_IN_AN_ID.search(text):
        return text
    return f"{_NOT_IN_AN_ID.sub('-', text)[:40]}-{digest(text)}"


def admission_id(admission: Admission) -> str:
    """Marked, because stays are Encounters too, and a source may give a stay and an admission the same id."""
    return valid_id(f"admission-{admission.id}")


def subject(admission: Admission) -> Json:
    return {"reference": f"Patient/{valid_id(admission.person.id)}"}


def encounter(admission: Admission, stay_id: str | None = None) -> Json:
    return {"reference": f"Encounter/{valid_id(stay_id) if stay_id else admission_id(admission)}"}
