"""The command that runs the live service."""

import contextlib
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tocsin.cli import options as o
from tocsin.errors import InputError

if TYPE_CHECKING:
    from tocsin.service.serving import Running

_Addresses = list[str] | None


def serve(
    db: o.Db = o.DEFAULT_DB,
    model: o.ScoringModel = None,
    map: o.Map = None,
    timezone: Annotated[
        str | None, Option(help="Of times with no zone, and of the board.", show_default="this machine's")
    ] = None,
    host: Annotated[str, Option(help="The address to listen on. Any but loopback needs TLS or --proxy.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="For FHIR, the board and all else over HTTP.")] = 8000,
    mllp_port: Annotated[int | None, Option(min=0, max=65535, help="Also take HL7 v2, on this port.")] = None,
    mllp_allow: Annotated[
        _Addresses, Option(metavar="ADDRESS", help="A sender or network that may use MLLP. May be repeated.")
    ] = None,
    tls_cert: Annotated[Path | None, Option(metavar="FILE", help="A certificate chain in PEM, for both ports.")] = None,
    tls_key: Annotated[Path | None, Option(metavar="FILE", help="Its private key.")] = None,
    proxy: Annotated[
        _Addresses, Option(metavar="ADDRESS", help="A proxy that ends TLS. No one else is answered. May be repeated.")
    ] = None,
    public_url: Annotated[str | None, Option(metavar="URL", help="The board's address, as staff type it.")] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="YAML for the webhook, polling and OpenID Connect.")
    ] = None,
    replay: Annotated[bool, Option("--replay", help="Let the feed set the clock, for tocsin replay.")] = False,
) -> None:
    """Score a live feed, raise alerts and show the ward board."""
    from tocsin import api

    with api.serve(
        db=db,
        model=model,
        map=map,
        timezone=timezone,
        host=host,
        port=port,
        mllp_port=mllp_port,
        mllp_allow=mllp_allow or (),
        tls_cert=tls_cert,
        tls_key=tls_key,
        proxy=proxy or (),
        public_url=public_url,
        config=config,
        replay=replay,
    ) as running:
        _announce(running)
        wait_for_stop(running)


def wait_for_stop(running: Running) -> None:
    # Polars has put in a handler of its own, under which Ctrl-C does not end a wait.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        running.stopped.wait()
    if running.failure:
        raise InputError(running.failure)


def _announce(running: Running) -> None:
    from tocsin.reports.terminal import say
    from tocsin.service.alerts.units import load_units

    service = running.service
    with service.database.reading() as connection:
        live = [unit.name for unit in load_units(connection).values() if unit.is_live]
    say(
        f"Serving {service.model.model_id} at {running.url}"
        + (f", and MLLP on port {running.mllp_port}." if running.mllp_port else "."),
        f"The database is {service.database.name}. Times with no zone are taken as {service.zone}.",
        f"Live: {', '.join(live)}. Other units are in shadow mode." if live else "Every unit is in shadow mode.",
    )
