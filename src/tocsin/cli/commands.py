"""Thin commands over tocsin.api. Each imports it when it runs, so that --help is instant."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from tocsin import __version__
from tocsin.cli.options import (
    Data,
    DateOrder,
    FolderOutput,
    Json,
    LabDelay,
    Map,
    Preset,
    Seed,
    SeveralData,
    TableOutput,
    Timezone,
    Trainable,
)

# A traceback that shows local variables would show patient data.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tocsin {__version__}")
        raise typer.Exit


@app.callback()
def tocsin(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Sepsis early warning: from a hospital's own data to hourly risk, alerts and their reasons."""


@app.command()
def demo(output: FolderOutput = Path("tocsin-demo"), seed: Seed = 0) -> None:
    """Run the main job on a simulated hospital, offline."""
    from tocsin import api
    from tocsin.reports import terminal

    result = api.demo(output, seed=seed)
    terminal.say(
        "The patients are simulated, so the figures below say nothing about real accuracy.",
        terminal.describe_scores(result.scores),
    )
    terminal.show_first_alerts(result.scores)
    terminal.show_evaluation(result.evaluation)
    terminal.say("", "Wrote:", *(f"  {file}" for file in result.files))
    terminal.say("Next, on your own data: tocsin score export.csv -o scores.csv")


@app.command()
def inspect(
    data: Data,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    lab_delay: LabDelay = None,
    map: Map = None,
) -> None:
    """Show what was read, converted and dropped, and why."""
    from tocsin import api
    from tocsin.reports import terminal

    terminal.show_account(api.inspect(data, timezone=timezone, date_order=date_order, lab_delay=lab_delay, map=map))


@app.command("import")
def import_cohort(
    data: Data,
    output: FolderOutput,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    lab_delay: LabDelay = None,
    map: Map = None,
) -> None:
    """Save a source as a cohort, so that it is parsed once."""
    from tocsin import api
    from tocsin.reports import terminal

    cohort = api.import_cohort(data, output, timezone=timezone, date_order=date_order, lab_delay=lab_delay, map=map)
    terminal.say(f"Imported {cohort.provenance.name} ({cohort.provenance.source}) into {output}.")


@app.command()
def export(
    data: Data,
    as_: Annotated[Literal["events", "hourly"], Option("--as", help="Which table to write.")],
    output: TableOutput,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    lab_delay: LabDelay = None,
    map: Map = None,
) -> None:
    """Write clean events, or the hourly table with bedside scores."""
    from tocsin import api
    from tocsin.reports import terminal

    table = api.export(data, as_, output, timezone=timezone, date_order=date_order, lab_delay=lab_delay, map=map)
    terminal.say(f"Wrote {table.height:,} rows to {output}.")


@app.command()
def train(
    data: SeveralData,
    output: FolderOutput,
    model: Trainable = "boosted",
    preset: Preset = "default",
    seed: Seed = 0,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    lab_delay: LabDelay = None,
    map: Map = None,
) -> None:
    """Fit a model, calibrate it and set its threshold."""
    from tocsin import api
    from tocsin.reports import terminal

    trained = api.train(
        data,
        output,
        model=model,
        preset=preset,
        seed=seed,
        timezone=timezone,
        date_order=date_order,
        lab_delay=lab_delay,
        map=map,
    )
    terminal.say(terminal.describe_model(trained), f"Wrote {output}.")


@app.command()
def score(
    data: Data,
    output: TableOutput,
    model: Annotated[
        str | None,
        Option(help="A model folder, or sirs, qsofa, mews or news2.", show_default="the bundled model"),
    ] = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    lab_delay: LabDelay = None,
    map: Map = None,
) -> None:
    """Write hourly risk, status, alerts and their reasons."""
    from tocsin import api
    from tocsin.reports import terminal

    scores = api.score(
        data, output, model=model, timezone=timezone, date_order=date_order, lab_delay=lab_delay, map=map
    )
    terminal.say(terminal.describe_scores(scores), f"Wrote {output}.")


@app.command()
def evaluate(
    scores: Annotated[Path, Argument(metavar="SCORES", help="A table with stay_id, risk, and label or onset_hour.")],
    json: Json = None,
    label_lead: Annotated[float, Option(metavar="HOURS", help="How long before onset the label turns 1.")] = 6,
    seed: Seed = 0,
) -> None:
    """Validate any hourly score, from any maker."""
    from tocsin import api
    from tocsin.reports import terminal

    terminal.show_evaluation(api.evaluate(scores, json=json, label_lead=label_lead, seed=seed))


@app.command()
def study(
    name: Annotated[Literal["cross-validation"], Argument(metavar="NAME", help="The study: cross-validation.")],
    data: SeveralData,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write the scores to this .csv or .parquet file.")
    ] = None,
    json: Json = None,
    model: Trainable = "boosted",
    preset: Preset = "default",
    folds: Annotated[int, Option(help="How many groups to split the patients into.")] = 5,
    seed: Seed = 0,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    lab_delay: LabDelay = None,
    map: Map = None,
) -> None:
    """Cross-validate a model by patient."""
    from tocsin import api
    from tocsin.reports import terminal

    result = api.study(
        name, data, output, json=json, model=model, preset=preset, folds=folds, seed=seed,
        timezone=timezone, date_order=date_order, lab_delay=lab_delay, map=map,
    )  # fmt: skip
    terminal.show_evaluation(result.evaluation)
