"""The command that plays a cohort into a running service."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tocsin.cli import options as o
from tocsin.cli.reading import reads_data
from tocsin.errors import InputError

_CAUSES_SHOWN = 5


@reads_data
def replay(
    data: o.Data,
    to: Annotated[str, Option(metavar="URL", help="http or https for FHIR; mllp or mllps, with a port, for HL7 v2.")],
    token: Annotated[str | None, Option(help="For FHIR: one with the role feed.", show_default="TOCSIN_TOKEN")] = None,
    speed: Annotated[
        float | None, Option(metavar="HOURS", help="Simulated hours a second.", show_default="as fast as possible")
    ] = None,
    stays: Annotated[int | None, Option(metavar="N", help="Only the stays of the first N patients.")] = None,
    ca_file: Annotated[Path | None, Option(help="Trust these certificates, in PEM, in place of the system's.")] = None,
    **reading: Any,
) -> None:
    """Play data into a service that was started with --replay."""
    from tocsin import api
    from tocsin.reports.terminal import say

    done = api.replay(data, to, token=token, speed=speed, stays=stays, ca_file=ca_file, **reading)
    say(f"Sent {done.stays:,} stays in {done.messages:,} messages, in {done.seconds:,.1f} s.")
    if done.refusals:
        causes = [f"{times:,}: {cause}" for cause, times in done.refusals.items()][:_CAUSES_SHOWN]
        raise InputError("\n  ".join([f"The service refused {done.refused:,} of the messages.", *causes]))
