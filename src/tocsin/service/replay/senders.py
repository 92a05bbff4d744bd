"""Handing messages to a service that is in replay mode, and to no other."""

import socket
import ssl
from typing import Any, Protocol

import httpx

from tocsin.errors import InputError
from tocsin.service.replay.stream import Format, Message
from tocsin.wire.fhir.elements import text
from tocsin.wire.hl7v2.framing import END, framed
from tocsin.wire.hl7v2.segments import Segment, parse
from tocsin.wire.hl7v2.writing import hl7_messages
from tocsin.wire.records import MalformedError

_CONNECT_SECONDS, _ANSWER_SECONDS = 10, 120  # One message can close an hour for a whole hospital.
_MAX_ACKNOWLEDGEMENT_BYTES = 65_536
_REFUSALS, _BUSY = (400, 413, 422), (429, 502, 503, 504)
_NOT_REPLAYING = (
    "is not a tocsin service in replay mode, so no patient is sent to it. Start one with `tocsin serve --replay`."
)


class Sender(Protocol):
    form: Format

    def check_mode(self, message: Message) -> None: ...

    def send(self, message: Message) -> str | None:
        """None if it was taken, and else why not. Raises OSError if it is worth trying again."""

    def close(self) -> None: ...


class BusyError(OSError):
    """The service asked for the message to be sent again later."""


class Http:
    form: Format = "fhir"

    def __init__(self, url: str, token: str, tls: ssl.SSLContext | None) -> None:
        self._url = url.rstrip("/").removesuffix("/fhir")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/fhir+json"}
        timeout = httpx.Timeout(_ANSWER_SECONDS, connect=_CONNECT_SECONDS)
        # A proxy named in the environment would see the token in a plain request.
        self._client = httpx.Client(timeout=timeout, verify=tls or True, trust_env=tls is not None)

    def check_mode(self, message: Message) -> None:
        if text(_json(self._unless_busy(self._client.get(f"{self._url}/healthz"))), "mode") != "replay":
            raise InputError(f"{self._url}: {_NOT_REPLAYING}")

    def send(self, message: Message) -> str | None:
        answer = self._unless_busy(
            self._client.post(f"{self._url}/fhir", content=message.payload, headers=self._headers)
        )
        if answer.status_code in _REFUSALS:
            return text(_json(answer), "issue.diagnostics", "issue.details.text") or answer.reason_phrase
        if answer.status_code in (401, 403):
            raise InputError(f"{self._url}: refuses the token. Make one with `tocsin token create --role feed`.")
        if not answer.is_success:
            raise InputError(f"{self._url}: answered {answer.status_code} {answer.reason_phrase}. See its log.")
        return None

    def close(self) -> None:
        self._client.close()

    @staticmethod
    def _unless_busy(answer: httpx.Response) -> httpx.Response:
        if answer.status_code in _BUSY:
            raise BusyError(f"{answer.status_code} {answer.reason_phrase}")
        return answer


class Mllp:
    form: Format = "hl7"

    def __init__(self, url: str, host: str, port: int, tls: ssl.SSLContext | None) -> None:
        self._url, self._host, self._port, self._tls = url, host, port, tls
        self._socket = socket.socket()

    def check_mode(self, message: Message) -> None:
        """On a new connection, since the old one may yet bring the answer to an earlier message."""
        self.close()
        self._socket = socket.create_connection((self._host, self._port), _CONNECT_SECONDS)
        if self._tls:
            self._socket = self._tls.wrap_socket(self._socket, server_hostname=self._host)
        self._socket.settimeout(_ANSWER_SECONDS)
        if self._exchange(next(hl7_messages(message.moment, []))).text(3) != "replay mode":
            raise InputError(f"{self._url}: {_NOT_REPLAYING}")

    def send(self, message: Message) -> str | None:
        answer = self._exchange(message.payload)
        return None if answer.text(1) in ("AA", "CA") else answer.text(3) or "no cause given"

    def close(self) -> None:
        self._socket.close()

    def _exchange(self, payload: str) -> Segment:
        """The MSA of the acknowledgement. The hl7 library's client has no TLS, and reads only its first packet."""
        self._socket.sendall(framed(payload.encode()))
        received = b""
        while not received.endswith(END) and len(received) < _MAX_ACKNOWLEDGEMENT_BYTES:
            if not (more := self._socket.recv(4096)):
                raise ConnectionError("the connection was closed")
            received += more
        try:
            answer = next(one for one in parse(received.decode(errors="replace")) if one.name == "MSA")
        except (MalformedError, StopIteration) as error:
            raise InputError(f"{self._url}: its answer is not an HL7 acknowledgement. Check the port.") from error
        if answer.text(1) == "AR" and "try again" in (answer.text(3) or "").lower():
            raise BusyError(answer.text(3))
        return answer


def _json(answer: httpx.Response) -> Any:
    try:
        return answer.json()
    except ValueError:
        return None
