"""Getting each message to the service that a URL names."""

import re
import ssl
import time
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from tocsin.errors import InputError
from tocsin.service.networks import is_loopback
from tocsin.service.outbound import back_off
from tocsin.service.replay.senders import BusyError, Http, Mllp, Sender
from tocsin.service.replay.stream import Message

PATIENCE_SECONDS = 60.0  # For how long one message is tried again.

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 5.0


class Delivery:
    """Sends each message until it is taken or refused. The service ignores one that reaches it twice."""

    def __init__(self, url: str, token: str | None, ca_file: Path | None) -> None:
        self.url, self.sender = url, _sender(url, token, ca_file)
        self._is_checked = self._has_answered = False

    def deliver(self, message: Message) -> str | None:
        gives_up_at, failures = time.monotonic() + PATIENCE_SECONDS, 0
        while True:
            try:
                if not self._is_checked:
                    self.sender.check_mode(message)
                    self._is_checked = self._has_answered = True
                return self.sender.send(message)
            except (OSError, httpx.RequestError) as error:
                cause = str(error) or type(error).__name__
                if not self._has_answered and not isinstance(error, BusyError):
                    advice = "See --ca-file." if "CERTIFICATE" in cause else "Is the service running?"
                    raise InputError(f"{self.url}: cannot be reached ({cause}). {advice}") from error
                failures += 1
                pause = back_off(failures, _FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
                if time.monotonic() + pause > gives_up_at:
                    raise InputError(
                        f"{self.url}: gave up after {PATIENCE_SECONDS:g} seconds ({cause}). Run the same command "
                        "again: the service ignores what it already has."
                    ) from error
            self._is_checked = False  # It may have been started again, and as a live service.
            time.sleep(pause)


def _sender(url: str, token: str | None, ca_file: Path | None) -> Sender:
    usage = "--to must be like http://127.0.0.1:8000, https://host, mllp://host:2575 or mllps://host:2575"
    try:
        parts = urlsplit(url)
        scheme, host, port = parts.scheme, parts.hostname, parts.port
        httpx.URL(url)
    except (ValueError, httpx.InvalidURL) as error:
        raise InputError(f"{usage}.") from error
    if scheme not in ("http", "https", "mllp", "mllps") or not host or parts.username or parts.query:
        raise InputError(f"{usage}.")
    if ca_file and not scheme.endswith("s"):
        raise InputError("--ca-file applies only to https and mllps.")
    try:
        tls = ssl.create_default_context(cafile=ca_file) if scheme.endswith("s") else None
    except OSError as error:
        raise InputError(f"{ca_file}: cannot be read as certificates in PEM.") from error
    if scheme.startswith("mllp"):
        if port is None:
            raise InputError(f"{usage}. MLLP needs the port.")
        return Mllp(url, host, port, tls)
    if tls is None and not is_loopback(host):
        raise InputError(f"{url}: plain http to another machine would show the token to the network. Use https.")
    if not token or not re.fullmatch(r"[!-~]+", token):
        raise InputError("Give a token in TOCSIN_TOKEN or --token. `tocsin token create --role feed` makes one.")
    return Http(url, token, tls)
