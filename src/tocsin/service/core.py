"""The service without its ports: a database, a model, and the two threads that take messages in and score them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta, tzinfo
from functools import partial

from tocsin.errors import InputError
from tocsin.models import Model, TrainedModel
from tocsin.service.alerts.actions import Actions
from tocsin.service.alerts.life_cycle import Alerts
from tocsin.service.alerts.notices import Notices
from tocsin.service.census import Census
from tocsin.service.clock import FeedClock, ServiceClock
from tocsin.service.intake.desk import Desk
from tocsin.service.live.misfiled import retractions_for
from tocsin.service.live.scorer import Scorer
from tocsin.service.ownership import Ownership
from tocsin.sources.export.names import Names
from tocsin.sources.messages.local_codes import local_meanings
from tocsin.store.database import Database
from tocsin.store.settings import get_setting, set_setting
from tocsin.wire.clock import Clock
from tocsin.wire.readings import Site

FEED_SILENT_MINUTES = 60


class Service:
    def __init__(
        self,
        database: Database,
        model: Model,
        clock: ServiceClock,
        zone: tzinfo,
        names: Names,
        *,
        has_webhook: bool = False,
        feed_silent_minutes: int = FEED_SILENT_MINUTES,
    ) -> None:
        """`zone` is that of times which state none, and of the times on the board."""
        if isinstance(model, TrainedModel) and model.facts.preset == "challenge":
            raise InputError("A model trained with --preset challenge goes by elapsed time, and is not for a ward.")
        self.database, self.model, self.clock, self.zone, self.names = database, model, clock, zone, names
        ownership = self._take_over()
        site = Site(
            Clock(zone, None if clock.is_replay else clock.now),
            partial(local_meanings, names) if names.measurements or names.roles else None,
        )
        notices = Notices(has_webhook)
        self.census = Census(clock, timedelta(minutes=feed_silent_minutes))
        self.desk = Desk(database, ownership, clock, site)
        alerts = Alerts(database, ownership, model, self.census, notices)
        self.scorer = Scorer(database, ownership, clock, model, names, self.census, alerts)
        self.actions = Actions(database, clock, model, self.census, notices, self.scorer.rescore)
        self.desk.on_commit, self.desk.before_rewind = self.scorer.wake, self.scorer.wait_until_current
        self.desk.implied_by = lambda records: retractions_for(records, self.scorer.charts)
        self.actions.shadow_unapproved()

    @contextmanager
    def running(self) -> Iterator[Service]:
        threads = [threading.Thread(target=part.run, daemon=True) for part in (self.desk, self.scorer)]
        for thread in threads:
            thread.start()
        try:
            yield self
        finally:
            self.desk.stop()
            self.scorer.stop()
            for thread in threads:
                thread.join()

    def _take_over(self) -> Ownership:
        with self.database.writing() as connection:
            if get_setting(connection, "replay", self.clock.is_replay) != self.clock.is_replay:
                kind = "a live feed" if self.clock.is_replay else "a replay"
                raise InputError(f"{self.database.name}: holds {kind}, and the two must not mix. Give another --db.")
            set_setting(connection, "replay", self.clock.is_replay)
            set_setting(connection, "poll_health", None)  # There may be no poller any more.
            set_setting(connection, "drugs", dict(self.names.drugs))
            if isinstance(self.clock, FeedClock) and (fed := get_setting(connection, "clock")):
                self.clock.time = datetime.fromisoformat(fed)
            return Ownership(connection)
