"""The loop that scores patients as their results arrive and as their hours close.

An hour's score, its alert, the snooze and the message to the pager are committed together. After any failure all
that is in memory is dropped and read again, exactly as after a crash.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import chain, zip_longest

import polars as pl
import sqlalchemy as sa

from tocsin.models import Model
from tocsin.service.alerts.life_cycle import Alerts
from tocsin.service.census import Census, Occupant
from tocsin.service.clock import ServiceClock, wall_time
from tocsin.service.failures import log_failure
from tocsin.service.live import ledger
from tocsin.service.live.chart import KEPT, Chart
from tocsin.service.live.hours import Scored, next_due, score_charts
from tocsin.service.live.occupants import occupant_of, unscorable
from tocsin.service.live.registry import Registry, isolating
from tocsin.service.live.tallies import tally
from tocsin.service.ownership import Displaced, Ownership
from tocsin.sources.export.names import Names
from tocsin.store import tables
from tocsin.store.database import Database
from tocsin.store.scores import RECORDED
from tocsin.store.settings import set_setting
from tocsin.store.upserts import upsert

_IDLE_SECONDS = 1.0
_LAST_RECORD = sa.select(sa.func.max(tables.records.c.id))

# Small enough that a new result does not wait long behind hours that are closing.
_CHARTS_AT_A_TIME, _HOURS_AT_A_TIME = 200, 10_000


class Scorer:
    def __init__(
        self,
        database: Database,
        ownership: Ownership,
        clock: ServiceClock,
        model: Model,
        names: Names,
        census: Census,
        alerts: Alerts,
    ) -> None:
        self._database, self._ownership, self._clock, self._model = database, ownership, clock, model
        self._names, self._census, self._alerts = names, census, alerts
        self._registry: Registry | None = None
        self._due: dict[str, datetime] = {}
        self._asked: list[str] = []
        self._wake, self._progress = threading.Event(), threading.Condition()
        self._begun = self._finished = 0
        self._is_stopping = False
        self.last_round_at = wall_time()
        self.on_displaced: Callable[[], None] = lambda: None

    def wake(self) -> None:
        self._wake.set()

    def rescore(self, patient_id: str) -> None:
        self._asked.append(patient_id)
        self.wake()

    def wait_until_current(self, seconds: float | None = None) -> bool:
        """Whether, in time, the scores came to reflect all that had been acknowledged."""
        with self._progress:
            begun = self._begun
            self.wake()
            return self._progress.wait_for(lambda: self._finished > begun or self._is_stopping, seconds)

    @property
    def charts(self) -> Mapping[str, Chart]:
        """Of the patients in hospital, by key. For reading only."""
        return registry.by_key if (registry := self._registry) else {}

    def faults(self) -> dict[str, str]:
        """Why each patient who cannot be scored cannot."""
        return {chart.patient_id: chart.fault for chart in list(self.charts.values()) if chart.fault}

    def stop(self) -> None:
        with self._progress:
            self._is_stopping = True
            self._progress.notify_all()
        self.wake()

    def run(self) -> None:
        while not self._is_stopping:
            self._wake.clear()
            try:
                if self._round():
                    self._wake.wait(_IDLE_SECONDS)
            except Displaced:
                self.stop()
                self.on_displaced()
            except Exception as error:
                log_failure("Scoring", error)
                self._registry, self._census.is_complete = None, False
                with self._progress:
                    self._progress.wait(_IDLE_SECONDS)

    def _round(self) -> bool:
        """Whether it left nothing to do."""
        with self._progress:
            self._begun += 1
        # Whatever was received before `now` has been committed, since the desk holds this lock from stamp to commit.
        with self._database.write_lock, self._database.reading() as connection:
            self._ownership.check(connection, hold=False)
            now, last_record = self._clock.now(), connection.scalar(_LAST_RECORD) or 0
        if self._registry is None:
            self._registry, self._due = Registry(self._database, self._ownership, self._names), {}
            self._registry.changed.update(self._census.by_patient)
        registry = self._registry
        registry.catch_up(last_record)
        while self._asked:
            registry.changed.add(self._asked.pop())

        charts, is_done = self._next_charts(registry, now)
        if charts:
            isolating(charts, partial(self._score, registry, now=now), partial(self._give_up, now=now))
        self._census.last_result_at, self.last_round_at = registry.last_result_at, wall_time()
        self._census.is_complete |= is_done
        if self._census.is_complete:
            self._alerts.act_on_due(now)
        if is_done:
            with self._progress:
                self._finished = self._begun
                self._progress.notify_all()
        return is_done

    def _next_charts(self, registry: Registry, now: datetime) -> tuple[list[Chart], bool]:
        """Those with news and those with an hour to close take turns. Also whether they are all that is waiting."""
        charts: list[Chart] = []
        hours = 0
        changed, due = set(registry.changed), [name for name, due in self._due.items() if due < now]
        for patient_id in filter(None, dict.fromkeys(chain(*zip_longest(changed, due)))):
            if len(charts) == _CHARTS_AT_A_TIME or hours > _HOURS_AT_A_TIME:
                return charts, False
            registry.changed.discard(patient_id)
            self._due.pop(patient_id, None)
            if (chart := registry.by_id.get(patient_id)) is None:
                self._census.by_patient.pop(patient_id, None)
            elif chart.fault and patient_id in changed:
                self._give_up(chart, chart.fault, now)
            elif chart.fault:
                self._forget(registry, chart)
            else:
                charts.append(chart)
                hours += min(max(now - chart.scored_until, timedelta()) // timedelta(hours=1), 500)
        return charts, True

    def _score(self, registry: Registry, charts: Sequence[Chart], now: datetime) -> None:
        scored = score_charts(charts, self._alerts.pauses(charts), self._model, now)
        memories = scored.memories if scored else [chart.memories for chart in charts]
        after = [
            replace(chart, scored_until=max(now, chart.scored_until), memories=remembered)
            for chart, remembered in zip(charts, memories, strict=True)
        ]
        dues = list(map(next_due, after))
        occupants: dict[str, list[Occupant]] = {chart.patient_id: [] for chart in charts}
        hours = scored.hours.rows(named=True) if scored else []
        for hour in hours:
            if not hour["is_closed"] and (occupant := occupant_of(charts[hour["chart"]], hour, now)):
                occupants[occupant.patient_id].append(occupant)

        closed = [
            hour | {"admission_id": charts[hour["chart"]].admissions[hour["admission"]].id}
            for hour in hours
            if hour["is_closed"]
        ]
        if closed or None in dues or not registry.reread.isdisjoint(occupants):
            with self._database.writing() as connection:
                self._ownership.check(connection)
                if scored and closed:
                    connection.execute(tables.scores.insert(), self._rows(scored))
                    upsert(connection, tables.tallies, tally(scored), adding="count")
                self._alerts.keep_up(connection, closed, occupants, now)
                ledger.save(connection, ((chart, due is not None) for chart, due in zip(after, dues, strict=True)))
                set_setting(connection, "cursor", registry.cursor)

        registry.reread -= occupants.keys()
        for chart, new, due in zip(charts, after, dues, strict=True):
            chart.scored_until, chart.memories = new.scored_until, new.memories
            self._census.by_patient[chart.patient_id] = occupants[chart.patient_id]
            if due is None:
                registry.drop(chart)
                del self._census.by_patient[chart.patient_id]
                continue
            self._due[chart.patient_id] = due
            if closed:
                chart.forget_before(chart.scored_until - KEPT)

    def _rows(self, scored: Scored) -> list[dict[str, object]]:
        closed = scored.hours.filter("is_closed").with_columns(model_id=pl.lit(self._model.model_id))
        return closed.select(*RECORDED).cast(RECORDED).rows(named=True)

    def _forget(self, registry: Registry, chart: Chart) -> None:
        """A chart that cannot be read cannot show a discharge either, so it goes when word of it has stopped."""
        with self._database.writing() as connection:
            ledger.save(connection, [(chart, False)])
        registry.drop(chart)
        del self._census.by_patient[chart.patient_id]

    def _give_up(self, chart: Chart, cause: str, now: datetime) -> None:
        """Until its next message, which has it read again."""
        chart.fault, chart.routes, self._due[chart.patient_id] = cause, {}, now + KEPT
        self._census.by_patient[chart.patient_id] = unscorable(
            chart, self._census.by_patient.get(chart.patient_id, []), now
        )
