"""Sending the outbox, at least once, signed as the Standard Webhooks specification says."""

import asyncio
import base64
import hmac
import time
from datetime import timedelta

import httpx
import orjson
import sqlalchemy as sa

from tocsin.errors import log
from tocsin.service.alerts.webhook_settings import WebhookSettings
from tocsin.service.clock import wall_time
from tocsin.service.failures import log_failure
from tocsin.service.outbound import Failure, Unavailable, back_off, success_of
from tocsin.store.database import Database
from tocsin.store.tables import outbox

ANSWER_SECONDS = 10.0
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 1.0, 300.0  # Of one notice.
LONGEST_PAUSE_SECONDS = 30.0  # Of all of them.
KEPT = timedelta(days=30)

_IDLE_SECONDS, _PRUNE_EVERY_SECONDS = 0.2, 3600
_NOTICE = outbox.c


def signature(key: bytes, notice_id: str, timestamp: str, body: bytes) -> str:
    signed = hmac.digest(key, f"{notice_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(signed).decode()}"


class Webhook:
    def __init__(self, database: Database, settings: WebhookSettings) -> None:
        self._database, self._settings = database, settings

    async def run(self) -> None:
        failures, prune_at = 0, time.monotonic()
        async with self._settings.client() as client:
            while True:
                try:
                    await self._send_what_is_due(client)
                    if time.monotonic() >= prune_at:
                        await self._write(outbox.delete().where(_NOTICE.delivered_at < wall_time() - KEPT))
                        prune_at = time.monotonic() + _PRUNE_EVERY_SECONDS
                    failures = 0
                except Exception as error:
                    failures += 1
                    if not isinstance(error, Unavailable):
                        log_failure("The webhook", error)
                pause = back_off(failures, FIRST_WAIT_SECONDS, LONGEST_PAUSE_SECONDS) if failures else _IDLE_SECONDS
                await asyncio.sleep(pause)

    async def _send_what_is_due(self, client: httpx.AsyncClient) -> None:
        after, has_recovered = 0, False
        while notice := await asyncio.to_thread(self._next_due, after):
            after = notice["id"]
            if await self._attempt(client, notice) and notice["attempts"] and not has_recovered:
                # The receiver is well again, so whatever it refused meanwhile goes now, oldest first.
                now = wall_time()
                await self._write(outbox.update().where(_NOTICE.next_attempt_at > now).values(next_attempt_at=now))
                after, has_recovered = 0, True

    def _next_due(self, after: int) -> sa.RowMapping | None:
        # Adding 0 keeps the database to the index of what is due, and off a month of delivered rows.
        place = _NOTICE.id + 0
        due = outbox.select().where(_NOTICE.next_attempt_at <= wall_time(), place > after)
        with self._database.reading() as connection:
            return connection.execute(due.order_by(place).limit(1)).mappings().first()

    async def _attempt(self, client: httpx.AsyncClient, notice: sa.RowMapping) -> bool:
        attempts = notice["attempts"] + 1
        record = outbox.update().where(_NOTICE.id == notice["id"]).values(attempts=attempts)
        try:
            # Only the status counts, so no body is read, however long.
            async with success_of(client, self._request(client, notice), ANSWER_SECONDS):
                pass
        except Failure as failure:
            log.warning("The webhook's receiver %s. The notice will be sent again.", failure)
            record = record.values(last_error=f"the receiver {failure}")
            if isinstance(failure, Unavailable):
                # This is no fault of the notice, which keeps its place in line.
                await self._write(record)
                raise
            wait = back_off(attempts, FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS)
            wait = max(wait, min(failure.retry_after, LONGEST_WAIT_SECONDS))
            await self._write(record.values(next_attempt_at=wall_time() + timedelta(seconds=wait)))
            return False
        await self._write(record.values(next_attempt_at=None, delivered_at=wall_time(), last_error=None))
        return True

    def _request(self, client: httpx.AsyncClient, notice: sa.RowMapping) -> httpx.Request:
        body, timestamp = orjson.dumps(notice["body"]), str(int(time.time()))
        headers = {
            "content-type": "application/json",
            "webhook-id": notice["uuid"],
            "webhook-timestamp": timestamp,
            "webhook-signature": signature(self._settings.key, notice["uuid"], timestamp, body),
        }
        return client.build_request("POST", self._settings.url, content=body, headers=headers)

    async def _write(self, statement: sa.Executable) -> None:
        def write() -> None:
            with self._database.writing() as connection:
                connection.execute(statement)

        await asyncio.to_thread(write)
