"""Messages wait in line, and are committed together. No sender gets an answer before that."""

import queue
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from tocsin.service.clock import FeedClock, ServiceClock
from tocsin.service.failures import log_failure
from tocsin.service.intake.parsing import Fault, Incoming, Parsed, parse, refusal
from tocsin.service.intake.rows import RowMaker, stamped
from tocsin.service.intake.unread import count_unread
from tocsin.service.ownership import Ownership
from tocsin.store import tables
from tocsin.store.database import UNAVAILABLE, Database
from tocsin.store.settings import set_setting
from tocsin.wire.clock import CLOCKS_DIFFER
from tocsin.wire.readings import Site
from tocsin.wire.records import NotUnderstood, Reading, Record

MAX_WAITING_MESSAGES = 2000
MAX_WAITING_BYTES = 128_000_000
KEPT_REFUSALS = 10_000
KEPT_BYTES_OF_A_REFUSAL = 1_000_000

_TOGETHER_MESSAGES, _TOGETHER_BYTES = 200, 2_000_000
_FROM_THE_FUTURE = NotUnderstood(
    "results", "dated in the future, and unused until then: check --timezone and the sender's clock"
)


class TryAgain(Exception):
    """The message was not committed, through no fault of its own."""


class _Waiting(NamedTuple):
    message: Incoming
    receipt: Future[Parsed]


class Desk:
    def __init__(self, database: Database, ownership: Ownership, clock: ServiceClock, site: Site) -> None:
        self._database, self._ownership, self._clock, self._site = database, ownership, clock, site
        self._line: queue.SimpleQueue[_Waiting | None] = queue.SimpleQueue()
        self._waiting_bytes, self._counting = 0, threading.Lock()
        self._rows = RowMaker()
        self.counts: Counter[tuple[str, str]] = Counter()  # By channel and outcome, since the start.
        self.results = 0
        self.last_message_at: dict[str, datetime] = {}  # By channel.
        self.on_commit: Callable[[], None] = lambda: None
        self.before_rewind: Callable[[], object] = lambda: None
        self.implied_by: Callable[[list[Record]], Iterable[Record]] = lambda _: ()

    @property
    def waiting(self) -> int:
        return self._line.qsize()

    def submit(self, message: Incoming) -> Future[Parsed]:
        """The result is there once the message is committed. If it could not be, it raises `TryAgain`."""
        receipt: Future[Parsed] = Future()
        receipt.set_running_or_notify_cancel()
        with self._counting:
            if self.waiting >= MAX_WAITING_MESSAGES or self._waiting_bytes + len(message.body) > MAX_WAITING_BYTES:
                self.counts[message.channel, "deferred"] += 1
                receipt.set_exception(TryAgain("too many messages are waiting; try again"))
                return receipt
            self._waiting_bytes += len(message.body)
        self._line.put(_Waiting(message, receipt))
        return receipt

    def stop(self) -> None:
        self._line.put(None)

    def run(self) -> None:
        while first := self._line.get():
            together, size = [first], len(first.message.body)
            # In replay each message may move the clock, so each goes by itself.
            most = 1 if self._clock.is_replay else _TOGETHER_MESSAGES
            while len(together) < most and size < _TOGETHER_BYTES and not self._line.empty():
                if (another := self._line.get()) is None:
                    self.stop()
                    break
                together.append(another)
                size += len(another.message.body)
            self._take([(waiting, self._parse(waiting.message)) for waiting in together])
            with self._counting:
                self._waiting_bytes -= size

    def _parse(self, message: Incoming) -> Parsed:
        try:
            parsed = parse(message, self._site)
            parsed.records += list(self.implied_by(parsed.records))
            if not self._clock.is_replay:
                parsed.unread += _from_the_future(parsed.records, self._clock.now())
            return parsed
        except Exception as error:
            log_failure("Reading a message", error)
            return refusal(Fault("could not be read"))

    def _take(self, together: list[tuple[_Waiting, Parsed]]) -> None:
        try:
            self._commit([(waiting.message, parsed) for waiting, parsed in together])
        except Exception as error:
            self._rows = RowMaker()
            if len(together) > 1 and not isinstance(error, UNAVAILABLE):
                for alone in together:
                    self._take([alone])
                return
            log_failure("Storing a message", error)
            for waiting, _ in together:
                self.counts[waiting.message.channel, "deferred"] += 1
                waiting.receipt.set_exception(TryAgain("the database did not take the message; try again"))
            return
        self.on_commit()
        for (message, receipt), parsed in together:
            self.counts[message.channel, "refused" if parsed.faults else "accepted"] += 1
            self.results += sum(type(record) is Reading for record in parsed.records)
            self.last_message_at[message.channel] = self._clock.now()
            receipt.set_result(parsed)

    def _commit(self, together: list[tuple[Incoming, Parsed]]) -> None:
        fed_time = self._fed_time(together[0][1])
        # The clock is read under the lock, so that the scorer never closes an hour ahead of a message from it.
        with self._database.write_lock:
            with self._database.writing() as connection:
                self._ownership.check(connection)
                digests = [parsed.digest for _, parsed in together if parsed.digest]
                seen = set(connection.scalars(_DIGESTS, {"digests": digests})) if digests else set()
                messages, rows, unread = [], [], Counter[tuple[str, str]]()
                for message, parsed in together:
                    if parsed.digest in seen:
                        fed_time = None
                        continue
                    seen.update(filter(None, [parsed.digest]))
                    now = fed_time or self._clock.now()
                    messages.append(_message_row(message, parsed, now))
                    records = [stamped(record, now, self._clock.is_replay) for record in parsed.records]
                    rows += self._rows.rows(records, now, parsed.is_hearsay)
                    unread.update(record[:2] for record in parsed.unread)
                _store(connection, messages, rows)
                count_unread(connection, unread, fed_time or self._clock.now(), by_scorer=False)
                if fed_time:
                    set_setting(connection, "clock", fed_time.isoformat())
            if fed_time and isinstance(self._clock, FeedClock):
                self._clock.time = fed_time

    def _fed_time(self, parsed: Parsed) -> datetime | None:
        if not self._clock.is_replay:
            return None
        known = (getattr(record, "known_at", None) for record in parsed.records)
        time = parsed.sent_at or max(filter(None, known), default=None)
        if time and time < self._clock.now():
            self.before_rewind()
        return time


_DIGESTS = sa.select(tables.messages.c.digest).where(tables.messages.c.digest.in_(sa.bindparam("digests")))


def _message_row(message: Incoming, parsed: Parsed, now: datetime) -> dict[str, Any]:
    return {
        "received_at": now,
        "channel": message.channel,
        "sender": message.sender,
        "digest": parsed.digest,
        "body": zlib.compress(message.body[:KEPT_BYTES_OF_A_REFUSAL] if parsed.is_refused else message.body, 1),
        "fault": "; ".join(map(str, parsed.faults[:10])) or None,
    }


def _from_the_future(records: list[Record], now: datetime) -> list[NotUnderstood]:
    latest = now + CLOCKS_DIFFER
    return [_FROM_THE_FUTURE for one in records if isinstance(one, Reading) and one.time and one.time > latest]


def _store(connection: sa.Connection, messages: list[dict[str, Any]], rows: list[dict[str, Any]]) -> None:
    for table, new in ((tables.messages, messages), (tables.records, rows)):
        if new:
            connection.execute(table.insert(), new)
    if any(message["fault"] for message in messages):
        # A sender that is broken for good must not fill the disk.
        number, is_faulty = tables.messages.c.id, tables.messages.c.fault.is_not(None)
        oldest = sa.select(number).where(is_faulty).order_by(number.desc()).offset(KEPT_REFUSALS).limit(1)
        connection.execute(tables.messages.delete().where(is_faulty, number <= oldest.scalar_subquery()))
