"""What all that calls out shares: an address, a secret, a careful client, and waiting after a failure."""

import asyncio
import logging
import os
import random
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import httpx
from pydantic import AfterValidator, BaseModel, field_validator

from tocsin.service.clock import wall_time

_CONNECT_SECONDS = 5


class Failure(Exception):
    """Its text is our own, and so holds no patient data."""

    def __init__(self, cause: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.status, self.retry_after = status, retry_after


class Unavailable(Failure):
    """The other side takes no request at all for now."""


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_private(url: str) -> bool:
    """Whether what is sent there is hidden from the network."""
    parts = urlsplit(url)
    return parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname or ""))


def private_url(url: str) -> str:
    try:
        parts = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise ValueError("is not a URL") from error
    if not parts.host or not is_private(url):
        raise ValueError("must begin with https://, unless it is on this machine")
    if parts.userinfo:
        raise ValueError("must not hold a name or a password")
    return url


PrivateUrl = Annotated[str, AfterValidator(private_url)]


class Endpoint(BaseModel, frozen=True, extra="forbid"):
    url: PrivateUrl
    ca_file: Path | None = None

    @field_validator("ca_file")
    @classmethod
    def _holds_certificates(cls, path: Path | None) -> Path | None:
        try:
            ssl.create_default_context(cafile=path)
        except OSError as error:
            raise ValueError(f"{path} cannot be read as certificates in PEM") from error
        return path

    def client(self) -> httpx.AsyncClient:
        """It follows no redirect, and uses no proxy."""
        # httpx logs each URL, which can hold a patient's id.
        logging.getLogger("httpx").setLevel(logging.WARNING)
        tls = ssl.create_default_context(cafile=self.ca_file)
        return httpx.AsyncClient(verify=tls, trust_env=False, timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS))


def read_secret(name: str, variable: str | None, file: Path | None) -> str:
    """`name` is that of the pair of settings, without `_env` or `_file`."""
    if (variable is None) == (file is None):
        raise ValueError(f"give one of {name}_env and {name}_file")
    try:
        secret = file.read_text() if file else os.environ.get(variable or "", "")
    except (OSError, UnicodeDecodeError) as error:
        raise ValueError(f"{name}_file cannot be read as a text file") from error
    # The setting's value is not quoted, in case it is the secret itself.
    if not secret.strip():
        raise ValueError(f"{name}_file is empty" if file else f"the variable that {name}_env names is not set")
    return secret.strip()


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
