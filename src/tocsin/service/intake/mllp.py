"""The port for HL7 v2: who may connect, and how much of the service a connection may take up."""

import asyncio
import re
import socket
import ssl
import time

from tocsin.errors import log
from tocsin.service.core import Service
from tocsin.service.failures import log_failure
from tocsin.service.intake.desk import KEPT_BYTES_OF_A_REFUSAL
from tocsin.service.intake.hl7_answers import answers_to
from tocsin.service.intake.parsing import MAX_MESSAGE_BYTES
from tocsin.service.networks import is_among
from tocsin.service.options import Options
from tocsin.wire.hl7v2.framing import Unframer, framed

MAX_CONNECTIONS = 200
MAX_BUFFERED_BYTES = 128_000_000
FRAME_SECONDS = 60.0  # To finish a frame, or to take an answer. Between frames there is no limit.
HANDSHAKE_SECONDS = 10.0

_PIECE_BYTES = 65_536
_LOOPBACK = ("127.0.0.0/8", "::1")
_WARN_EVERY_SECONDS = 60
# Any web page can make a browser on this machine post a frame to a port on it.
_HTTP = re.compile(rb"[A-Z]{3,7} /")


class MllpPort:
    def __init__(self, service: Service, options: Options, tls: ssl.SSLContext | None) -> None:
        self._service, self._tls = service, tls
        # Whoever went round a proxy that ends TLS would be sending in the clear.
        self._allowed = options.proxy if options.proxy and not tls else options.mllp_allow or _LOOPBACK
        self._buffered: dict[socket.socket, int] = {}  # For each open connection.
        self._warned_at: dict[str, float] = {}

    async def run(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        async with asyncio.TaskGroup() as connections:
            while True:
                try:
                    connection, (sender, *_) = await asyncio.get_running_loop().sock_accept(listener)
                except OSError as error:
                    log_failure("Accepting an MLLP connection", error)
                    await asyncio.sleep(1)
                    continue
                if cause := self._objection(sender):
                    self._warn(sender, cause)
                    connection.close()
                    await asyncio.sleep(0)  # Accepting does not yield while others wait.
                else:
                    self._buffered[connection] = 0
                    connections.create_task(self._attend(connection, sender))

    def _objection(self, sender: str) -> str | None:
        if not is_among(sender, self._allowed):
            return "it is not an allowed sender"
        return f"{MAX_CONNECTIONS} connections are open" if len(self._buffered) >= MAX_CONNECTIONS else None

    async def _attend(self, connection: socket.socket, sender: str) -> None:
        writer = None
        try:
            reader, writer = await self._streams(connection)
            await self._converse(connection, sender, reader, writer)
            writer.close()
            async with asyncio.timeout(HANDSHAKE_SECONDS):
                await writer.wait_closed()
        except TimeoutError:
            self._warn(sender, "it took too long to finish a frame or to read an answer")
        except ssl.SSLError:
            self._warn(sender, "TLS failed")
        except OSError:
            pass  # The sender has gone, and will send again whatever was not acknowledged.
        except Exception as error:
            log_failure("An MLLP connection", error)
        finally:
            del self._buffered[connection]
            if writer:
                writer.transport.abort()
            else:
                connection.close()

    async def _streams(self, connection: socket.socket) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        _tune(connection)
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(_PIECE_BYTES)
        transport, protocol = await loop.connect_accepted_socket(
            lambda: asyncio.StreamReaderProtocol(reader),
            connection,
            ssl=self._tls,
            ssl_handshake_timeout=HANDSHAKE_SECONDS if self._tls else None,
        )
        return reader, asyncio.StreamWriter(transport, protocol, reader, loop)

    async def _converse(
        self, connection: socket.socket, sender: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        unframer, deadline, piece = Unframer(), None, await reader.read(_PIECE_BYTES)
        if _HTTP.match(piece):
            self._warn(sender, "it speaks HTTP")
            return
        while piece:
            # One message at a time, so that they are committed and answered in the order in which they came.
            for frame in unframer.feed(piece):
                writer.write(b"".join(map(framed, await answers_to(frame, self._service, sender))))
                async with asyncio.timeout(FRAME_SECONDS):
                    await writer.drain()
                deadline = None
                del frame  # It may be long, and the next may be days away.
            self._make_room(connection, unframer)
            if unframer.is_in_frame and deadline is None:
                deadline = asyncio.get_running_loop().time() + FRAME_SECONDS
            async with asyncio.timeout_at(deadline):
                piece = await reader.read(_PIECE_BYTES)
        if unframer.is_in_frame:
            self._warn(sender, "it ended in the middle of a frame")

    def _make_room(self, connection: socket.socket, unframer: Unframer) -> None:
        """Short messages, which are nearly all, get through however full the buffers are."""
        self._buffered[connection] = len(unframer)
        if len(unframer) > MAX_MESSAGE_BYTES:
            unframer.cut(KEPT_BYTES_OF_A_REFUSAL)
        elif len(unframer) > _PIECE_BYTES and sum(self._buffered.values()) > MAX_BUFFERED_BYTES:
            unframer.cut(_PIECE_BYTES)
        self._buffered[connection] = len(unframer)

    def _warn(self, sender: str, cause: str) -> None:
        if (now := time.monotonic()) >= self._warned_at.get(cause, -_WARN_EVERY_SECONDS) + _WARN_EVERY_SECONDS:
            self._warned_at[cause] = now
            log.warning("The MLLP connection from %s was closed: %s.", sender, cause)


def _tune(connection: socket.socket) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Probes keep a quiet connection alive through a firewall, and free the place of one whose sender is gone.
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if hasattr(socket, "TCP_KEEPIDLE"):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 120)
