"""Starting and stopping everything, in one process."""

import asyncio
import socket
import ssl
import sys
import threading
from collections.abc import Coroutine, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import partial
from typing import Any, cast

import uvicorn

from tocsin.errors import InputError
from tocsin.models import Model
from tocsin.service.alerts.webhook import Webhook
from tocsin.service.clock import ServiceClock
from tocsin.service.core import Service
from tocsin.service.failures import log_failure
from tocsin.service.intake.mllp import MllpPort
from tocsin.service.intake.polling.poller import Poller
from tocsin.service.options import Options
from tocsin.service.web.app import make_app
from tocsin.service.web.connections import IDLE_SECONDS, Impatient
from tocsin.sources.export.names import Names
from tocsin.store.database import Database

MAX_CONNECTIONS = 1000

# The scorer lets go of Python's lock at every call into Polars, and by default would wait 5 ms to get it back.
_SWITCH_SECONDS = 0.0005


@dataclass
class Running:
    service: Service
    options: Options
    url: str
    mllp_port: int | None
    stopped: threading.Event = field(default_factory=threading.Event)
    failure: str | None = None  # Why it stopped by itself.

    def fail(self, why: str) -> None:
        self.failure = why
        self.stopped.set()


@contextmanager
def serving(options: Options, model: Model, clock: ServiceClock, zone: tzinfo, names: Names) -> Iterator[Running]:
    with ExitStack() as stack:
        # All that can be refused comes before the database is taken over from a service that may be running.
        if options.config.poll and clock.is_replay:
            raise InputError("A replay must not mix with a live feed. Take the poll section out of --config.")
        tls = _tls(options)
        web = stack.enter_context(_listen(options.host, options.port))
        mllp = None if options.mllp_port is None else stack.enter_context(_listen(options.host, options.mllp_port))
        database, config = Database(options.db), options.config
        stack.callback(database.close)
        service = Service(
            database,
            model,
            clock,
            zone,
            names,
            has_webhook=bool(config.webhook),
            feed_silent_minutes=config.feed_silent_minutes,
        )

        host = f"[{options.host}]" if ":" in options.host else options.host
        url = f"{'https' if tls else 'http'}://{host}:{web.getsockname()[1]}"
        running = Running(service, options, url, mllp.getsockname()[1] if mllp else None)
        service.scorer.on_displaced = lambda: running.fail(f"Another service has taken over {database.name}.")
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH_SECONDS)
        stack.enter_context(service.running())

        server = _web_server(service, options)
        ports = threading.Thread(target=asyncio.run, args=[_serve(running, server, web, mllp, tls)], daemon=True)
        ports.start()
        try:
            yield running
        finally:
            server.should_exit = True
            ports.join()


async def _serve(
    running: Running, server: uvicorn.Server, web: socket.socket, mllp: socket.socket | None, tls: ssl.SSLContext | None
) -> None:
    # Each runs until it is cancelled.
    jobs: list[Coroutine[Any, Any, None]] = []
    if mllp:
        jobs.append(MllpPort(running.service, running.options, tls).run(mllp))
    if poll := running.options.config.poll:
        jobs.append(Poller(running.service, poll).run())
    if webhook := running.options.config.webhook:
        jobs.append(Webhook(running.service.database, webhook).run())
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
            await server.serve([web])
            for task in tasks:
                task.cancel()
    except ExceptionGroup as errors:
        log_failure("The service", errors.exceptions[0])
        running.fail("The service has stopped: see above.")


def _web_server(service: Service, options: Options) -> uvicorn.Server:
    config = uvicorn.Config(
        make_app(service, options),
        ssl_certfile=options.tls_cert,
        ssl_keyfile=options.tls_key,
        http=cast(type[Impatient], partial(Impatient, is_behind_proxy=bool(options.proxy))),
        ws="none",
        timeout_keep_alive=IDLE_SECONDS,
        proxy_headers=False,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=5,
        server_header=False,
        # A path can hold a patient's id.
        access_log=False,
        log_config=None,
        log_level="error",
        lifespan="off",
    )
    return uvicorn.Server(config)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}.") from error
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _tls(options: Options) -> ssl.SSLContext | None:
    if options.tls_cert is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(options.tls_cert, options.tls_key, password="")
    except OSError as error:
        raise InputError(
            f"{options.tls_cert} and {options.tls_key}: are not a PEM certificate and its unencrypted key ({error})."
        ) from error
    return context
