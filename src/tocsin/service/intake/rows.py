"""A message's records, stamped with their arrival and cut into the rows that are stored."""

from collections import OrderedDict, defaultdict
from datetime import datetime, timedelta
from typing import Any, cast

from tocsin.store.records import END_OF_TIME, encode
from tocsin.wire.records import (
    Bed,
    Culture,
    Drug,
    Name,
    Patient,
    Person,
    Reading,
    Record,
    SameAs,
    Status,
    StayChange,
    Step,
)

# Scoring loads the last 72 hours. Where a stay begins, and whether a silence ended it, shows in a reading this often.
_LANDMARK_EVERY = timedelta(hours=12)

# Every HL7 result repeats these.
_CONTEXT = (Patient, Person, Bed, SameAs, StayChange)
_REMEMBERED = 100_000


def stamped(record: Record, now: datetime, is_replay: bool) -> Record:
    """Live, a thing is known when it arrives. The sender's own stamp still says which version is the later."""
    match record:
        case Reading() if is_replay:
            return record if record.known_at or record.status < Status.CORRECTED else record._replace(known_at=now)
        case Reading():
            said_at = max(filter(None, [record.known_at, record.updated_at]), default=now)
            return record._replace(known_at=now, updated_at=min(said_at, now))
        case Drug():
            known_at = (record.known_at or now) if is_replay else now
            return record._replace(known_at=known_at, updated_at=record.updated_at or now)
        case Culture():
            known_at = record.known_at if is_replay else record.known_at and now  # type: ignore[assignment]
            return record._replace(known_at=known_at, updated_at=record.updated_at or now)
        case StayChange() if not is_replay:
            known_at = min(record.known_at or now, now)
            if record.step == Step.DISCHARGE:
                return record._replace(known_at=record.known_at or now, time=record.time or known_at)
            # A patient who has arrived is here now, whatever a wrong zone makes of the time.
            return record._replace(known_at=record.known_at or now, time=record.time and min(record.time, now))
        case Patient() | Person() | Bed() | SameAs() | StayChange():
            return record if record.known_at else record._replace(known_at=now)
    return record


class RowMaker:
    """It remembers a little of what was stored. Forgetting costs a few more rows, and nothing else."""

    def __init__(self) -> None:
        self._memory: OrderedDict[tuple[object, ...], Any] = OrderedDict()

    def rows(self, records: list[Record], now: datetime, is_hearsay: bool) -> list[dict[str, Any]]:
        """`is_hearsay` if the message tells of the patient and the visit only in passing."""
        groups: dict[tuple[type, str], list[Record]] = defaultdict(list)
        for record in records:
            groups[type(record), record[0]].append(record)
        return [
            {
                "received_at": now,
                "kind": kind.__name__,
                "subject": subject,
                "newest": self._newest(cast(list[Reading], group)) if kind is Reading else END_OF_TIME,
                "body": encode(group),
            }
            for (kind, subject), group in groups.items()
            if not self._is_repeat(kind, subject, group, now, is_hearsay)
        ]

    def _is_repeat(self, kind: type, subject: str, group: list[Any], now: datetime, is_hearsay: bool) -> bool:
        if kind not in (*_CONTEXT, Name):
            return False
        # Otherwise the sender's stamp is news in itself: it outranks whatever older word is still on its way.
        is_stamp_idle = kind is not Name and (is_hearsay or group[0].known_at == now)
        said = hash(tuple(record._replace(known_at=None) if is_stamp_idle else record for record in group))
        # The laboratory and the monitors take turns, each with its own wording.
        key = (kind, subject, said) if is_hearsay and kind is not Bed else (kind, subject)
        return bool(self._swap(key, said) == said)

    def _newest(self, readings: list[Reading]) -> datetime:
        spans: dict[str | None, list[datetime]] = defaultdict(list)
        for reading in readings:
            if reading.time is None or reading.status >= Status.CORRECTED:
                return END_OF_TIME
            spans[reading.encounter].append(reading.time)
        landmarks = [self._is_landmark((readings[0].patient, encounter), times) for encounter, times in spans.items()]
        return END_OF_TIME if any(landmarks) else max(map(max, spans.values()))

    def _is_landmark(self, key: tuple[object, ...], times: list[datetime]) -> bool:
        first, last = self._memory.get(key, (END_OF_TIME, datetime.min))
        is_landmark: bool = min(times) < first or max(times) - last >= _LANDMARK_EVERY
        self._swap(key, (min(first, *times), max(last, *times)) if is_landmark else (first, last))
        return is_landmark

    def _swap(self, key: tuple[object, ...], value: object) -> object:
        before = self._memory.pop(key, None)
        self._memory[key] = value
        if len(self._memory) > _REMEMBERED:
            self._memory.popitem(last=False)
        return before
