"""Whether messages are coming in, being scored and going out."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, get_args

import sqlalchemy as sa

from tocsin.service.clock import wall_time
from tocsin.service.core import Service
from tocsin.service.intake.parsing import Channel
from tocsin.store.settings import get_setting
from tocsin.store.tables import outbox

OUTCOMES = ("accepted", "refused", "deferred")
STANDINGS = ("high", "indeterminate", "stale", "low")


class Traffic(NamedTuple):
    last_message_at: datetime | None
    counts: dict[str, int]  # By outcome, since the start.


class Poller(NamedTuple):
    last_success_at: datetime | None
    last_error: str | None
    failures: int


@dataclass(frozen=True)
class FeedHealth:
    channels: dict[str, Traffic]
    last_result_at: datetime | None
    is_silent: bool
    waiting: int
    poller: Poller | None
    scorer_idle: timedelta  # Since its last round.
    is_loading: bool
    unscorable: dict[str, str]  # Why, by patient id.
    misdated: int  # Patients with results from the future.
    standings: dict[str, int]
    undelivered: int
    undelivered_for: timedelta  # The oldest.


def feed_health(service: Service, connection: sa.Connection) -> FeedHealth:
    desk, census, now = service.desk, service.census, wall_time()
    backlog = sa.select(sa.func.count(), sa.func.min(outbox.c.created_at)).where(outbox.c.next_attempt_at.is_not(None))
    undelivered, oldest = connection.execute(backlog).one()
    standings = Counter(census.standing(occupant).status for occupant in census.occupants())
    return FeedHealth(
        channels={
            name: Traffic(desk.last_message_at.get(name), {outcome: desk.counts[name, outcome] for outcome in OUTCOMES})
            for name in get_args(Channel)
        },
        last_result_at=census.last_result_at,
        is_silent=census.is_feed_silent,
        waiting=desk.waiting,
        poller=_poller(connection),
        scorer_idle=max(now - service.scorer.last_round_at, timedelta()),
        is_loading=not census.is_complete,
        unscorable=service.scorer.faults(),
        misdated=sum(occupant.has_future_results for occupant in census.occupants()),
        standings={status: standings[status] for status in STANDINGS},
        undelivered=undelivered,
        undelivered_for=now - (oldest or now),
    )


def _poller(connection: sa.Connection) -> Poller | None:
    if (health := get_setting(connection, "poll_health")) is None:
        return None
    time = datetime.fromisoformat(health["last_success_at"]) if health["last_success_at"] else None
    if time and time.tzinfo:
        time = time.astimezone(UTC).replace(tzinfo=None)
    return Poller(time, health["last_error"], health["failures"])
