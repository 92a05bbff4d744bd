"""Commands that train a model and score with one."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tocsin.cli import options as o
from tocsin.cli.reading import reads_data


def demo(
    output: o.FolderOutput = Path("tocsin-demo"),
    seed: o.Seed = 0,
    serve: Annotated[bool, Option("--serve", help="Open the ward board on a simulated ward instead.")] = False,
    port: Annotated[int, Option(min=0, max=65535, help="Of the board, with --serve. 0 takes any free one.")] = 8000,
) -> None:
    """Score, validate and audit a simulated hospital, offline."""
    from tocsin import api
    from tocsin.reports.demo import show_demo

    if serve:
        _serve_demo(port, seed)
        return
    result = api.demo(output, seed=seed)
    show_demo(result.scores, result.evaluation, result.card, result.files)


def _serve_demo(port: int, seed: int) -> None:
    import threading
    import webbrowser

    from tocsin.api.demo_ward import SECONDS_AN_HOUR, serve_demo
    from tocsin.cli.serving import wait_for_stop
    from tocsin.reports.demo import show_demo_ward
    from tocsin.reports.terminal import say

    say("Admitting simulated patients and auditing the model...")
    with serve_demo(port=port, seed=seed) as ward:
        show_demo_ward(ward.link(), ward.shadow_unit, SECONDS_AN_HOUR)
        # With no desktop it would start a text browser, which takes over the terminal.
        if sys.stdout.isatty() and (sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()):
            threading.Thread(target=webbrowser.open, args=[ward.link()], daemon=True).start()
        wait_for_stop(ward.running)


@reads_data
def train(
    data: o.SeveralData,
    output: o.FolderOutput,
    model: Annotated[o.Kind, Option(help="The kind of model.")] = "boosted",
    preset: o.Preset = "default",
    target: Annotated[
        Path | None,
        Option(
            metavar="DATA",
            help="The hospital that the model is for. composer needs none of its outcomes; insight does.",
        ),
    ] = None,
    search: Annotated[int, Option(metavar="TRIALS", help="Search for composer's settings, with this many trials.")] = 0,
    sensitivity: o.Sensitivity = None,
    alerts_per_100_days: o.AlertBudget = None,
    confidence: o.Confidence = None,
    definition: o.Definition = None,
    labels: o.Labels = None,
    horizon: o.Horizon = None,
    until: o.Until = None,
    seed: o.Seed = 0,
    **reading: Any,
) -> None:
    """Fit a model, calibrate it and set its threshold."""
    from tocsin import api
    from tocsin.reports import scores
    from tocsin.reports.terminal import say

    outcomes: dict[str, Any] = {"definition": definition, "labels": labels, "horizon": horizon, "until": until}
    fitting: dict[str, Any] = {"model": model, "preset": preset, "target": target, "search": search, "seed": seed}
    trained = api.train(
        data,
        output,
        sensitivity=sensitivity,
        alerts_per_100_days=alerts_per_100_days,
        confidence=confidence,
        **fitting,
        **outcomes,
        **reading,
    )
    say(scores.describe_model(trained), f"Wrote {output}.")


@reads_data
def score(
    data: o.Data,
    output: o.TableOutput,
    model: o.ScoringModel = None,
    definition: o.Definition = None,
    labels: o.Labels = None,
    horizon: o.Horizon = None,
    until: o.Until = None,
    **reading: Any,
) -> None:
    """Write hourly risk, status, alerts and their reasons."""
    from tocsin import api
    from tocsin.reports import scores
    from tocsin.reports.terminal import say

    outcomes: dict[str, Any] = {"definition": definition, "labels": labels, "horizon": horizon, "until": until}
    totals = api.score(data, output, model=model, returning=scores.SCORE_TOTALS, **outcomes, **reading)
    say(scores.describe_scores(totals), f"Wrote {output}.")
