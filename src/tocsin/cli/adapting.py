"""The command that moves a model to a new hospital."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tocsin.cli import options as o
from tocsin.cli.reading import reads_data


@reads_data
def adapt(
    data: o.Data,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The model folder to write. Without it, only report.")
    ] = None,
    model: Annotated[
        str | None, Option(help="A model folder, or boosted, composer or insight.", show_default="boosted")
    ] = None,
    sensitivity: o.Sensitivity = None,
    alerts_per_100_days: o.AlertBudget = None,
    confidence: o.Confidence = None,
    definition: o.Definition = None,
    labels: o.Labels = None,
    no_labels: Annotated[bool, Option("--no-labels", help="Use no outcomes, even where the data has them.")] = False,
    until: o.Until = None,
    json: o.Json = None,
    seed: o.Seed = 0,
    **reading: Any,
) -> None:
    """Show what differs at a new hospital, and fit a model to it."""
    from tocsin import api
    from tocsin.reports.adaptation import show_adaptation
    from tocsin.reports.terminal import say

    result = api.adapt(
        data,
        output,
        model=model,
        sensitivity=sensitivity,
        alerts_per_100_days=alerts_per_100_days,
        confidence=confidence,
        definition=definition,
        labels=labels,
        no_labels=no_labels,
        until=until,
        json=json,
        seed=seed,
        **reading,
    )
    show_adaptation(result)
    if output:
        say(f"Wrote {output}.")
    elif result.method != "kept":
        say("The new model was not saved. -o names a folder for it.")
