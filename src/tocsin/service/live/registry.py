"""The charts, kept in step with the stored records."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from tocsin.errors import InputError
from tocsin.service.failures import log_failure
from tocsin.service.intake.unread import count_unread
from tocsin.service.live import aliases, ledger
from tocsin.service.live.appending import append, events_of, rejections
from tocsin.service.live.chart import KEPT, Chart
from tocsin.service.live.charting import fill_charts
from tocsin.service.live.history import load_history
from tocsin.service.ownership import Displaced, Ownership
from tocsin.sources.export.names import Names
from tocsin.store import tables
from tocsin.store.database import UNAVAILABLE, Database
from tocsin.store.records import decode
from tocsin.store.settings import get_setting, set_setting
from tocsin.store.upserts import upsert
from tocsin.wire.records import Name, Reading

_ROWS_AT_A_TIME = 1000
_PATIENTS_AT_A_TIME = 100

_RECORD = tables.records.c
_ARRIVALS = (
    sa.select(_RECORD.id, _RECORD.received_at, _RECORD.subject, _RECORD.kind, _RECORD.body)
    .where(_RECORD.id > sa.bindparam("after"), _RECORD.id <= sa.bindparam("last"))
    .order_by(_RECORD.id)
    .limit(_ROWS_AT_A_TIME)
)


def isolating[Item](
    items: Sequence[Item], work: Callable[[Sequence[Item]], None], give_up: Callable[[Item, str], None]
) -> None:
    """One patient's records must never stop the others from being scored."""
    try:
        work(items)
    except (*UNAVAILABLE, Displaced):
        raise
    except Exception as error:
        if len(items) > 1:
            isolating(items[: len(items) // 2], work, give_up)
            isolating(items[len(items) // 2 :], work, give_up)
        else:
            log_failure("Scoring a patient", error)
            give_up(items[0], str(error) if isinstance(error, InputError) else "A fault in tocsin: see its log.")


class Registry:
    def __init__(self, database: Database, ownership: Ownership, names: Names) -> None:
        self._database, self._ownership, self._names = database, ownership, names
        self.by_key: dict[str, Chart] = {}
        self.by_id: dict[str, Chart] = {}
        self.changed: set[str] = set()  # Patient ids that need a new score, or no longer exist.
        self.reread: set[str] = set()  # Those among them whose stays may have changed.
        with database.reading() as connection:
            self.cursor: int = get_setting(connection, "cursor", 0)
            self._unsettled = set(
                connection.scalars(sa.select(tables.patients.c.key).where(tables.patients.c.is_active))
            )
            latest = sa.select(_RECORD.received_at).where(_RECORD.kind == Reading.__name__).order_by(_RECORD.id.desc())
            self.last_result_at: datetime | None = connection.scalar(latest.limit(1))

    def catch_up(self, last_record: int) -> None:
        while self.cursor < last_record:
            with self._database.reading() as connection:
                rows = connection.execute(_ARRIVALS, {"after": self.cursor, "last": last_record}).all()
            isolating(rows, self._take, self._skip)
        while self._unsettled:
            some = [self._unsettled.pop() for _ in range(min(len(self._unsettled), _PATIENTS_AT_A_TIME))]
            isolating(some, self._read_again, self._give_up)

    def drop(self, chart: Chart) -> None:
        self.by_id.pop(chart.patient_id, None)
        for key in chart.keys:
            self.by_key.pop(key, None)

    def _take(self, rows: Sequence[Any]) -> None:
        records = decode(row[3:] for row in rows)
        of_patients = [row for row in rows if row.kind != Name.__name__]
        unsettled, rejected = {row.subject for row in of_patients if row.kind != Reading.__name__}, Counter[Any]()
        if Reading in records:
            events = events_of(records[Reading])
            unsettled |= append(self.by_key, records[Reading], events)
            rejected = rejections(events)
            self.last_result_at = next(row.received_at for row in reversed(rows) if row.kind == Reading.__name__)
        self.changed.update(self.by_key[row.subject].patient_id for row in of_patients if row.subject in self.by_key)

        if unsettled or rejected or Name in records:
            first_heard = {row.subject: row.received_at for row in reversed(of_patients) if row.subject in unsettled}
            with self._database.writing() as connection:
                self._ownership.check(connection)
                ledger.activate(connection, first_heard)
                upsert(connection, tables.aliases, aliases.alias_rows(set(aliases.aliases_in(records))))
                count_unread(connection, rejected, rows[-1].received_at, by_scorer=True)
                set_setting(connection, "cursor", rows[-1].id)
                unsettled |= aliases.users_of_names(connection, records)
        self._unsettled |= unsettled
        self.cursor = rows[-1].id

    def _skip(self, row: Any, _: str) -> None:
        """Reading the whole patient will meet the same fault, and put it on the board."""
        if row.kind != Name.__name__:
            with self._database.writing() as connection:
                ledger.activate(connection, {row.subject: row.received_at})
            self._unsettled.add(row.subject)
        self.cursor = row.id

    def _read_again(self, some: Collection[str]) -> None:
        with self._database.reading() as connection:
            keys = aliases.related(connection, some)
            entries = self._entries(connection, keys)
            since = min(entry.scored_until for entry in entries.values() if entry.is_active) - KEPT
            history = load_history(connection, keys, self._names, since, self.cursor)
        charts = ledger.charts_for(history.owners, entries)
        fill_charts(charts, history)
        with self._database.writing() as connection:
            self._ownership.check(connection)
            ledger.register(connection, charts.values(), entries)
        self._unsettled -= keys
        self._replace(charts.values(), keys)

    def _entries(self, connection: sa.Connection, keys: Collection[str]) -> dict[str, ledger.Entry]:
        """A chart in memory has been looked at since its last hour was stored."""
        entries = ledger.entries(connection, keys)
        held = (key for key in entries if key in self.by_key)
        return entries | {key: entries[key]._replace(scored_until=self.by_key[key].scored_until) for key in held}

    def _give_up(self, key: str, cause: str) -> None:
        with self._database.reading() as connection:
            entry = self._entries(connection, [key])[key]
        keys = self.by_key[key].keys if key in self.by_key else [key]
        self._replace([Chart(entry.patient_id, keys, entry.scored_until, entry.memories, fault=cause)], keys)

    def _replace(self, charts: Collection[Chart], keys: Collection[str]) -> None:
        for old in [self.by_key[key] for key in keys if key in self.by_key]:
            self.drop(old)
            self.changed.add(old.patient_id)
        for chart in charts:
            self.by_id[chart.patient_id] = chart
            self.by_key |= dict.fromkeys(chart.keys, chart)
            self.changed.add(chart.patient_id)
            self.reread.add(chart.patient_id)
