"""One request for JSON, within limits."""

import time
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import httpx
import orjson

from tocsin.service.outbound import Failure, Unavailable, http_time, success_of

ANSWER_SECONDS = 120.0
MAX_ANSWER_BYTES = 32_000_000


class Answer(NamedTuple):
    body: dict[str, Any]
    asked_at: datetime | None  # By the server's clock, and no later than when it began to answer.


async def ask(client: httpx.AsyncClient, request: httpx.Request) -> Answer:
    began, content = time.monotonic(), bytearray()
    try:
        async with success_of(client, request, ANSWER_SECONDS) as response:
            waited = timedelta(seconds=time.monotonic() - began)
            async for piece in response.aiter_bytes():
                content += piece
                if len(content) > MAX_ANSWER_BYTES:
                    raise Failure(f"sent over {MAX_ANSWER_BYTES:,} bytes at once; lower page_size")
    except Failure as failure:
        if failure.status == 429 or (failure.status == 503 and failure.retry_after):
            raise Unavailable(str(failure), failure.status, failure.retry_after) from failure
        raise
    try:
        body = orjson.loads(content)
    except orjson.JSONDecodeError:
        body = None
    if not isinstance(body, dict):
        raise Failure("sent something other than a JSON object")
    answered_at = http_time(response.headers.get("Date", ""))
    return Answer(body, answered_at and answered_at - waited)
