"""News of admissions becomes Bundles."""

import json
from collections.abc import Iterator
from datetime import datetime

from tocsin.wire.fhir import writing_care as care
from tocsin.wire.fhir import writing_people as people
from tocsin.wire.fhir.writing_elements import Json, filled, instant
from tocsin.wire.updates import Admission, Coded, Growth, Movement, News, Result, Sample, Treatment, Update

_ENTRIES_PER_BUNDLE = 2_000
_BASE = "https://replay.invalid/fhir"  # Every entry needs an address, and this one can never be looked up.


def fhir_messages(moment: datetime, news: News) -> Iterator[str]:
    """With no news, one Bundle that only tells the time."""
    resources = {
        f"{resource['resourceType']}/{resource['id']}": resource
        for admission, updates in news
        for update in updates
        for resource in _resources(admission, update, moment)
    }
    entries = [
        {"fullUrl": f"{_BASE}/{address}", "resource": resource, "request": {"method": "PUT", "url": address}}
        for address, resource in resources.items()
    ]
    for first in range(0, len(entries) or 1, _ENTRIES_PER_BUNDLE):
        part = entries[first : first + _ENTRIES_PER_BUNDLE]
        bundle = filled(resourceType="Bundle", type="transaction", timestamp=instant(moment), entry=part)
        yield json.dumps(bundle, separators=(",", ":"))


def _resources(admission: Admission, update: Update, moment: datetime) -> list[Json]:
    match update:
        case Result():
            return [care.observation(admission, update, moment)]
        case Movement():
            return people.movement(admission, moment)
        case Treatment():
            return [(care.request if update.is_order else care.administration)(admission, update, moment)]
        case Sample():
            return [care.culture_order(admission, update)]
        case Growth():
            return [care.culture_result(admission, update)]
        case Coded():
            return [people.condition(admission, update)]
