"""One request to another system: how it can fail, and how long to wait before the next."""

import asyncio
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from tocsin.service.clock import wall_time


class Failure(Exception):
    """Its text is our own, and so holds no patient data."""

    def __init__(self, cause: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.status, self.retry_after = status, retry_after


class Unavailable(Failure):
    """The other side takes no request at all for now."""


@asynccontextmanager
async def success_of(
    client: httpx.AsyncClient, request: httpx.Request, seconds: float
) -> AsyncIterator[httpx.Response]:
    """A 2xx answer with its body unread, or a `Failure`. The time allowed includes that of reading it."""
    try:
        async with asyncio.timeout(seconds):
            response = await client.send(request, stream=True)
            try:
                if not response.is_success:
                    raise Failure(f"answered {response.status_code}", response.status_code, _retry_after(response))
                yield response
            finally:
                await response.aclose()
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        raise Unavailable("has a certificate that is not trusted" if is_untrusted else "cannot be reached") from error
    except TimeoutError as error:
        raise Failure(f"did not answer in {seconds:g} seconds") from error
    except (httpx.HTTPError, OSError) as error:
        raise Failure(f"broke off its answer ({type(error).__name__})") from error


def http_time(written: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        time = parsedate_to_datetime(written)
        return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    return None


def _retry_after(response: httpx.Response) -> float:
    asked = response.headers.get("Retry-After", "")
    if asked.isdecimal():
        return float(asked)
    now = http_time(response.headers.get("Date", "")) or wall_time()
    return max(((http_time(asked) or now) - now).total_seconds(), 0)


def back_off(failures: int, first: float, longest: float) -> float:
    """Seconds to wait after this many failures in a row. The jitter keeps clients from coming back together."""
    return min(first * 2.0 ** min(failures - 1, 30), longest) * random.uniform(0.5, 1)
