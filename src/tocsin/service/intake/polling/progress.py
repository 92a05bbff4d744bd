"""How far a search has made it safe to move its cursor."""

from datetime import UTC, datetime
from typing import Any

from tocsin.service.intake.polling.answers import Answer
from tocsin.service.outbound import Failure
from tocsin.wire.fhir.elements import each, text

_REMEMBERED = 200_000


class Progress:
    """Many servers page by counting from the top, so a resource that leaves its place makes them skip another."""

    def __init__(self, first_page: Answer) -> None:
        # A Bundle that comes from a cache is older than the answer that carries it.
        times = list(filter(None, [first_page.asked_at, _updated_at(first_page.body)]))
        if not times:
            raise Failure("states its time neither in a Date header nor in Bundle.meta")
        self.began_at = min(times)
        self.complete_until: datetime | None = self.began_at  # None if anything at all may have been skipped.
        self._total, self._versions = 0, dict[int, datetime]()

    def note(self, bundle: dict[str, Any]) -> None:
        if isinstance(total := bundle.get("total"), int):
            if total < self._total:
                self.complete_until = None
            self._total = total
        for resource in each(bundle, "entry.resource"):
            if text(resource, "resourceType") == "OperationOutcome":
                if any(severity in ("error", "fatal") for severity in each(resource, "issue.severity")):
                    raise Failure("reports an error inside its results")
            elif self.complete_until and (updated_at := _updated_at(resource)):
                key = hash((text(resource, "resourceType"), text(resource, "id")))
                # Seen again in a later version, it has moved to the end, and all that followed it have moved up.
                if (before := self._versions.get(key, updated_at)) != updated_at:
                    self.complete_until = min(self.complete_until, before)
                if len(self._versions) < _REMEMBERED:
                    self._versions[key] = updated_at


def _updated_at(resource: Any) -> datetime | None:
    try:
        time = datetime.fromisoformat(text(resource, "meta.lastUpdated") or "")
        return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else None
    except ValueError, OverflowError:
        return None
