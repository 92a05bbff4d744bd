"""A cohort as a stream of timed messages."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

import polars as pl

from tocsin.cohort import Cohort, Shard
from tocsin.cohort.hours import end_of
from tocsin.service.replay.admissions import Beds, admissions_in
from tocsin.service.replay.timeline import timeline
from tocsin.wire.fhir.writing import fhir_messages
from tocsin.wire.hl7v2.writing import hl7_messages
from tocsin.wire.updates import News

Format = Literal["fhir", "hl7"]

WRITERS: dict[Format, Callable[[datetime, News], Iterator[str]]] = {"fhir": fhir_messages, "hl7": hl7_messages}

# A paced stream is never silent for longer than this, in real seconds.
_QUIET_SECONDS = 0.5
_HOUR, _SECOND = timedelta(hours=1), timedelta(seconds=1)


class Message(NamedTuple):
    moment: datetime  # In UTC.
    payload: str  # A Bundle in JSON, or an HL7 v2 message without its MLLP frame.


def messages(cohort: Cohort, form: Format, beds: Beds | None = None, speed: float | None = None) -> Iterator[Message]:
    """In order of time within each shard, and one shard after another. Each ends with the time, past its last hour.

    Given the `speed` at which it will be `paced`, the stream also tells the time through quiet stretches.
    """
    tick = None if speed is None else _HOUR * speed * _QUIET_SECONDS
    for shard in cohort.map(lambda shard: shard, "Shards"):
        for moment, news in _with_clock(shard, beds or {}, tick):
            yield from (Message(moment, payload) for payload in WRITERS[form](moment, news))


def _with_clock(shard: Shard, beds: Beds, tick: timedelta | None) -> Iterator[tuple[datetime, News]]:
    if shard.stays.is_empty():
        return
    now = occupied_until = datetime.min
    for moment, news in timeline(shard, admissions_in(shard, beds)):
        while tick and now + tick < min(moment, occupied_until):
            now += tick
            yield now, []
        now = moment
        occupied_until = max([occupied_until, *(stay.end for one, _ in news if (stay := one.stay_at(moment)))])
        yield moment, news
    yield max(now, shard.stays.select(end_of(pl.col("last_hour")).max()).item()) + _SECOND, []


def paced(stream: Iterable[Message], speed: float) -> Iterator[Message]:
    """At `speed` simulated hours a second. Time with nobody in a stay, which can be years, is passed over."""
    due, before = time.monotonic(), None
    for message in stream:
        wait = (message.moment - (before or message.moment)) / _HOUR / speed
        due += min(max(wait, 0), _QUIET_SECONDS)
        time.sleep(max(due - time.monotonic(), 0))
        before = message.moment
        yield message


def first_patients(cohort: Cohort, count: int) -> Cohort:
    """With all of their stays. Later shards are not read."""
    patients: list[str] = []
    loaders = []
    for load in cohort.loaders:
        if len(patients) >= count:
            break
        patients.extend(load().stays["patient_id"].unique(maintain_order=True))
        loaders.append(load)
    return replace(cohort, loaders=loaders).only(pl.Series(patients[:count], dtype=pl.String))
