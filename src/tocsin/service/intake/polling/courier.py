"""Bringing resources to the desk, each after those that it refers to."""

import asyncio
import re
from collections import OrderedDict
from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import orjson

from tocsin.service.intake.desk import Desk
from tocsin.service.intake.parsing import Incoming
from tocsin.service.intake.polling.server import Server
from tocsin.service.intake.polling.settings import REFERRED_TO, TYPES
from tocsin.service.outbound import Failure
from tocsin.wire.fhir.elements import text

_SUBMITTED_AT_A_TIME, _READ_AT_A_TIME = 200, 4
_MAX_DEPTH = 8  # From a result to its encounter, and on through bed, room, ward and building.
_REMEMBERED, _MAX_OWED, _OWED_TRIED_AT_A_TIME = 100_000, 10_000, 20


class _Fetched(NamedTuple):
    rank: int  # Of its type.
    key: str
    body: bytes


class Courier:
    def __init__(self, server: Server, desk: Desk, base: str) -> None:
        self._server, self._desk, self._sender = server, desk, urlsplit(base).netloc
        key = rf"(?:{'|'.join(REFERRED_TO)})/(?!\.+[\"/])[\w.-]{{1,200}}"
        self._reference = re.compile(rf'"reference":"(?:{re.escape(base)})?({key})(?:/_history/[^"]*)?"'.encode())
        # The hash of what was last committed. Forgetting costs a read, or a repeat that the desk ignores.
        self._committed: OrderedDict[str, int] = OrderedDict()
        self.owed: dict[str, str] = {}  # What was referred to and could not be read, and why.

    async def deliver(self, resources: Iterable[Any], depth: int = 0) -> None:
        """Returns once all are committed, or raises `TryAgain` or `Unavailable`."""
        fetched = {one.key: one for one in map(_fetched, resources) if one}
        new = sorted(one for one in fetched.values() if self._recall(one.key) != hash(one.body))
        if depth < _MAX_DEPTH:
            keys = dict.fromkeys(key.decode() for one in new for key in self._reference.findall(one.body))
            unknown = [key for key in keys if key not in fetched and key not in self.owed and self._recall(key) is None]
            await self._fetch(unknown, depth + 1)
        for _, same_type in groupby(new, lambda one: one.rank):
            waiting = list(same_type)
            for first in range(0, len(waiting), _SUBMITTED_AT_A_TIME):
                await self._submit(waiting[first : first + _SUBMITTED_AT_A_TIME])

    async def try_owed(self) -> None:
        await self._fetch(list(self.owed)[:_OWED_TRIED_AT_A_TIME], 1)

    async def _fetch(self, keys: list[str], depth: int) -> None:
        for first in range(0, len(keys), _READ_AT_A_TIME):
            some = keys[first : first + _READ_AT_A_TIME]
            answers = await asyncio.gather(*map(self._server.read, some), return_exceptions=True)
            for answer in answers:
                if isinstance(answer, BaseException) and type(answer) is not Failure:
                    raise answer
            await self.deliver([answer for answer in answers if isinstance(answer, dict)], depth)
            for key, answer in zip(some, answers, strict=True):
                self.owed.pop(key, None)
                # A record that cannot be read must not keep a patient's results from being scored.
                if isinstance(answer, Failure) and answer.status not in (404, 410) and len(self.owed) < _MAX_OWED:
                    self.owed[key] = str(answer)
                elif self._recall(key) is None:
                    self._remember(key, b"")

    async def _submit(self, together: list[_Fetched]) -> None:
        receipts = [self._desk.submit(Incoming("poll", self._sender, one.body)) for one in together]
        outcomes = await asyncio.gather(*map(asyncio.wrap_future, receipts), return_exceptions=True)
        for one, outcome in zip(together, outcomes, strict=True):
            if isinstance(outcome, BaseException):
                raise outcome
            self._remember(one.key, one.body)

    def _recall(self, key: str) -> int | None:
        if key in self._committed:
            self._committed.move_to_end(key)
        return self._committed.get(key)

    def _remember(self, key: str, body: bytes) -> None:
        self._committed[key] = hash(body)
        if len(self._committed) > _REMEMBERED:
            self._committed.popitem(last=False)


def _fetched(resource: Any) -> _Fetched | None:
    if (kind := text(resource, "resourceType") or "") not in TYPES:
        return None
    try:
        body = orjson.dumps(resource)
    except orjson.JSONEncodeError:
        # It is nested too deep to be written again. The desk refuses this in its place, and keeps it for review.
        body = orjson.dumps({"nested too deep": f"{kind}/{text(resource, 'id')}"})
    return _Fetched(TYPES.index(kind), f"{kind}/{text(resource, 'id') or hash(body)}", body)
