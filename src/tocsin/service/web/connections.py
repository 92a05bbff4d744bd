"""Dropping clients that are slow or silent. Middleware cannot: it hears of a request only once its headers are in."""

import asyncio
import math
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 32_000
MAX_CONNECTIONS_FROM_ONE_ADDRESS = 500
HEAD_SECONDS = 10.0
BODY_SECONDS = 60.0  # To send a request's body, or to make room for more of a response.
IDLE_SECONDS = 30


class Impatient(HttpToolsProtocol):
    def __init__(self, *arguments: Any, is_behind_proxy: bool, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._is_behind_proxy = is_behind_proxy
        self._request_due = self._reading_due = math.inf
        self._held_bytes = 0  # Of headers that the parser is still collecting.

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._request_due = self.loop.time() + HEAD_SECONDS
        self._watch()
        if len(self.connections) > MAX_CONNECTIONS_FROM_ONE_ADDRESS and not self._is_behind_proxy:
            addresses = [other.client[0] for other in self.connections if isinstance(other, Impatient) and other.client]
            if self.client and addresses.count(self.client[0]) > MAX_CONNECTIONS_FROM_ONE_ADDRESS:
                transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._watcher.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        if self._request_due == math.inf:
            self._request_due = self.loop.time() + HEAD_SECONDS
        self._held_bytes += len(data)
        super().data_received(data)
        if self._held_bytes > 2 * MAX_HEAD_BYTES:  # Short of this, the guards say what is wrong.
            self.transport.abort()

    def on_headers_complete(self) -> None:
        self._request_due, self._held_bytes = self.loop.time() + BODY_SECONDS, 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._request_due = math.inf
        super().on_message_complete()
        if self.cycle.response_complete:  # It was refused early, and the rest of its body has stopped uvicorn's timer.
            self._request_due = self.loop.time() + HEAD_SECONDS

    def pause_writing(self) -> None:
        self._reading_due = self.loop.time() + BODY_SECONDS
        super().pause_writing()

    def resume_writing(self) -> None:
        self._reading_due = math.inf
        super().resume_writing()

    def _watch(self) -> None:
        # One timer for each connection costs less than two for each request.
        self._watcher = self.loop.call_later(HEAD_SECONDS / 10, self._watch)
        if self.loop.time() > min(self._request_due, self._reading_due):
            self.transport.abort()
