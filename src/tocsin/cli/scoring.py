"""Commands that train a model and score with one."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tocsin.cli import options as o
from tocsin.cli.reading import reads_data


def demo(output: o.FolderOutput = Path("tocsin-demo"), seed: o.Seed = 0) -> None:
    """Score, validate and audit a simulated hospital, offline."""
    from tocsin import api
    from tocsin.reports.demo import show_demo

    result = api.demo(output, seed=seed)
    show_demo(result.scores, result.evaluation, result.card, result.files)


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
    trained = api.train(
        data, output, model=model, preset=preset, target=target, search=search, seed=seed, **outcomes, **reading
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

    table = api.score(
        data, output, model=model, definition=definition, labels=labels, horizon=horizon, until=until, **reading
    )
    say(scores.describe_scores(table), f"Wrote {output}.")
