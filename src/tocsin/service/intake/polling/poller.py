"""Round after round, each type of resource is searched from its cursor."""

import asyncio
from contextlib import aclosing
from datetime import datetime, timedelta
from typing import Any

from tocsin.errors import log
from tocsin.service.clock import iso, wall_time
from tocsin.service.core import Service
from tocsin.service.failures import log_failure
from tocsin.service.intake.desk import TryAgain
from tocsin.service.intake.polling.courier import Courier
from tocsin.service.intake.polling.progress import Progress
from tocsin.service.intake.polling.server import Server
from tocsin.service.intake.polling.settings import TYPES, PollSettings
from tocsin.service.outbound import Failure, Unavailable, back_off
from tocsin.store.settings import get_setting, set_setting
from tocsin.wire.fhir.elements import each

BACKFILL = timedelta(hours=72)
LONGEST_WAIT_SECONDS, LONGEST_RETRY_AFTER_SECONDS = 300.0, 3600.0

_NOT_OFFERED = (400, 403, 404, 405, 422, 501)
_NEW_HEALTH = {"last_success_at": None, "last_error": None, "failures": 0}


class Poller:
    def __init__(self, service: Service, settings: PollSettings) -> None:
        self._service, self._settings, self._client = service, settings, settings.client()
        self._server = Server(self._client, settings)
        self._courier = Courier(self._server, service.desk, settings.base)

    async def run(self) -> None:
        outages, every = 0, self._settings.every_seconds
        async with self._client:
            while True:
                try:
                    await self._report(*await self._round())
                    outages, wait = 0, every
                except Exception as error:
                    outages += 1
                    asked = min(error.retry_after, LONGEST_RETRY_AFTER_SECONDS) if isinstance(error, Failure) else 0
                    wait = asked + back_off(outages, 2 * every, max(LONGEST_WAIT_SECONDS, every))
                    await self._report(_cause_of(error), has_failed=True)
                await asyncio.sleep(wait)

    async def _round(self) -> tuple[str | None, bool]:
        """What went wrong, and whether that makes the round a failure. Raises if nothing could be read."""
        self._courier.owed = self._courier.owed or await self._load("poll_owed", {})
        failures: dict[str, Failure] = {}
        kinds = [kind for kind in TYPES if kind in self._settings.types]
        for kind in kinds:
            try:
                await self._poll(kind)
            except Unavailable:
                raise
            except Failure as failure:
                failures[kind] = failure
        if len(failures) == len(kinds):
            raise failures[kinds[0]]
        await self._courier.try_owed()
        await self._store(poll_owed=self._courier.owed)
        causes = [f"{kind}: the server {failure}" for kind, failure in failures.items()]
        owed = {key.partition("/")[0]: cause for key, cause in self._courier.owed.items()}
        causes += [f"{kind} that is referred to: the server {cause}" for kind, cause in owed.items()]
        has_failed = "Observation" in failures or any(one.status not in _NOT_OFFERED for one in failures.values())
        return "; ".join(causes) or None, has_failed

    async def _poll(self, kind: str) -> None:
        name, search = f"poll_cursor_{kind}", [self._settings.base, self._settings.parameters.get(kind, {})]
        cursor = await self._load(name, {})
        # A cursor says nothing about another server, or about a wider search.
        if cursor.get("search") != search:
            cursor = {"search": search, "time": (self._service.clock.now() - BACKFILL).isoformat()}
        since = datetime.fromisoformat(cursor["time"]) - timedelta(seconds=self._settings.overlap_seconds)
        progress = await self._search(kind, {"_lastUpdated": f"ge{iso(since.replace(microsecond=0))}"})
        if progress.complete_until:
            cursor["time"] = progress.complete_until.isoformat()
        await self._store(**{name: cursor, "poll_owed": self._courier.owed})
        if kind == "Encounter" and not cursor.get("has_census"):
            # Someone who has been in a bed for a week may have had no change to their encounter since.
            census = await self._search(kind, {"status": "in-progress"})
            cursor["has_census"] = census.complete_until == census.began_at
            await self._store(**{name: cursor, "poll_owed": self._courier.owed})

    async def _search(self, kind: str, parameters: dict[str, str]) -> Progress:
        """Returns once all that was found is committed."""
        async with aclosing(self._server.search(kind, parameters)) as pages:
            page = await anext(pages)
            progress = Progress(page)
            while True:
                await self._courier.deliver(each(page.body, "entry.resource"))
                progress.note(page.body)
                if (following := await anext(pages, None)) is None:
                    return progress
                page = following

    async def _report(self, cause: str | None, has_failed: bool) -> None:
        try:
            before = await self._load("poll_health", _NEW_HEALTH)
            if cause and cause != before["last_error"]:
                log.warning("Polling: %s.", cause)
            success = {"last_success_at": iso(wall_time()), "failures": 0}
            outcome = {"failures": before["failures"] + 1} if has_failed else success
            await self._store(poll_health=before | outcome | {"last_error": cause})
        except Exception as error:
            log_failure("Recording the poller's health", error)

    async def _load(self, name: str, default: dict[str, Any]) -> dict[str, Any]:
        def load() -> dict[str, Any]:
            with self._service.database.reading() as connection:
                return dict(get_setting(connection, name, default))

        return await asyncio.to_thread(load)

    async def _store(self, **values: dict[str, Any]) -> None:
        def store() -> None:
            with self._service.database.writing() as connection:
                for name, value in values.items():
                    set_setting(connection, name, value)

        await asyncio.to_thread(store)


def _cause_of(error: Exception) -> str:
    if isinstance(error, Failure):
        return f"the server {error}"
    if isinstance(error, TryAgain):
        return str(error)
    log_failure("Polling", error)
    return f"{type(error).__name__}; see the log"
