"""Thin commands over tocsin.api. Each imports it when it runs, so that --help is instant."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from tocsin import __version__
from tocsin.cli import options as o
from tocsin.cli.reading import reads_data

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
def demo(output: o.FolderOutput = Path("tocsin-demo"), seed: o.Seed = 0) -> None:
    """Run the main job on a simulated hospital, offline."""
    from tocsin import api
    from tocsin.reports import scores

    result = api.demo(output, seed=seed)
    scores.show_demo(result.scores, result.evaluation, result.files)


@app.command()
def download(
    name: Annotated[str, Argument(metavar="NAME", help="An open data set, such as mimic-iv-demo or physionet-2019.")],
    output: Annotated[Path | None, Option("--output", "-o", help="The folder to fill.", show_default="NAME")] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="A mirror of PhysioNet's files.")] = None,
) -> None:
    """Get an open data set from PhysioNet."""
    from tocsin import api
    from tocsin.reports.terminal import say
    from tocsin.sources.download.data_sets import DATA_SETS

    folder, about = api.download(name, output, base_url=base_url), DATA_SETS[name]
    say(f"{folder} is complete. {about.caveat or 'Its checksums match.'}", f"{about.credit}. Licence: {about.licence}.")


@app.command()
@reads_data
def inspect(
    data: o.Data,
    write_map: Annotated[
        Path | None,
        Option(metavar="FILE", help="Where to write a starter --map file.", show_default="tocsin-map.yaml"),
    ] = None,
    **reading: Any,
) -> None:
    """Show what was read, converted and dropped, and why."""
    from tocsin import api
    from tocsin.reports import cohorts

    cohorts.show_account(api.inspect(data, write_map=write_map or _unless_there(Path("tocsin-map.yaml")), **reading))


def _unless_there(path: Path) -> Path | None:
    return None if path.exists() else path


@app.command("import")
@reads_data
def import_cohort(data: o.Data, output: o.FolderOutput, **reading: Any) -> None:
    """Save a source as a cohort, so that it is parsed once."""
    from tocsin import api
    from tocsin.reports.terminal import say

    source = api.import_cohort(data, output, **reading).provenance
    say(f"Imported {source.name} ({source.source}) into {output}.")


@app.command()
@reads_data
def export(
    data: o.Data,
    as_: Annotated[Literal["events", "hourly", "sofa", "meds"], Option("--as", help="What to write.")],
    output: Annotated[Path, Option("--output", "-o", help="The .csv or .parquet file; for meds, a folder.")],
    sofa_rules: Annotated[Literal["tocsin", "mimic-code"], Option(help="The rules for --as sofa.")] = "tocsin",
    **reading: Any,
) -> None:
    """Write clean events, the hourly table, SOFA or MEDS."""
    from tocsin import api
    from tocsin.reports.terminal import say

    api.export(data, as_, output, sofa_rules=sofa_rules, **reading)
    say(f"Wrote {output}.")


@app.command()
@reads_data
def label(
    data: o.Data,
    output: o.OptionalTableOutput = None,
    definition: o.Definition = None,
    review: Annotated[
        int | None, Option(metavar="N", help="Write a sheet of N stays for chart review instead.")
    ] = None,
    reviewed: Annotated[Path | None, Option(metavar="FILE", help="Report agreement with a filled-in sheet.")] = None,
    seed: o.Seed = 0,
    **reading: Any,
) -> None:
    """Find each stay's sepsis onset, with its evidence."""
    from tocsin import api
    from tocsin.reports import labels
    from tocsin.reports.terminal import say

    if reviewed:
        if output or review is not None:
            raise api.InputError("--reviewed only prints a report, so it takes neither -o nor --review.")
        labels.show_agreement(api.review_agreement(data, reviewed, definition=definition, **reading))
        return
    if output is None:
        raise api.InputError("Say where to write with -o, as in -o labels.csv.")
    table = api.label(data, output, definition=definition, review=review, seed=seed, **reading)
    say(labels.describe_sheet(table, output) if review else labels.describe_labels(table), f"Wrote {output}.")


@app.command()
@reads_data
def train(
    data: o.SeveralData,
    output: o.FolderOutput,
    model: o.Trainable = "boosted",
    preset: o.Preset = "default",
    definition: o.Definition = None,
    labels: o.Labels = None,
    horizon: o.Horizon = 6,
    until: o.Until = None,
    seed: o.Seed = 0,
    **reading: Any,
) -> None:
    """Fit a model, calibrate it and set its threshold."""
    from tocsin import api
    from tocsin.reports import scores
    from tocsin.reports.terminal import say

    outcomes: dict[str, Any] = {"definition": definition, "labels": labels, "horizon": horizon, "until": until}
    trained = api.train(data, output, model=model, preset=preset, seed=seed, **outcomes, **reading)
    say(scores.describe_model(trained), f"Wrote {output}.")


@app.command()
@reads_data
def score(
    data: o.Data,
    output: o.TableOutput,
    model: Annotated[
        str | None, Option(help="A model folder, or sirs, qsofa, mews or news2.", show_default="the bundled model")
    ] = None,
    definition: o.Definition = None,
    labels: o.Labels = None,
    horizon: Annotated[
        int | None, Option(metavar="HOURS", help="How long before onset the label turns 1.", show_default="the model's")
    ] = None,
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


@app.command()
def evaluate(
    scores: Annotated[Path, Argument(metavar="SCORES", help="A table with stay_id, risk, and label or onset_hour.")],
    json: o.Json = None,
    label_lead: Annotated[
        float | None,
        Option(
            metavar="HOURS", help="How long before onset the label turns 1.", show_default="the table's own, else 6"
        ),
    ] = None,
    seed: o.Seed = 0,
) -> None:
    """Validate any hourly score, from any maker."""
    from tocsin import api
    from tocsin.reports.scores import show_evaluation

    show_evaluation(api.evaluate(scores, json=json, label_lead=label_lead, seed=seed))


@app.command()
@reads_data
def study(
    name: Annotated[
        Literal["cross-validation", "definitions"], Argument(metavar="NAME", help="cross-validation or definitions.")
    ],
    data: o.SeveralData,
    output: o.OptionalTableOutput = None,
    json: o.Json = None,
    model: o.Trainable = "boosted",
    preset: o.Preset = "default",
    folds: Annotated[int, Option(help="How many groups to split the patients into.")] = 5,
    definition: o.Definition = None,
    labels: o.Labels = None,
    horizon: o.Horizon = 6,
    until: o.Until = None,
    seed: o.Seed = 0,
    **reading: Any,
) -> None:
    """Cross-validate a model, or compare sepsis definitions."""
    from tocsin import api
    from tocsin.reports.labels import show_definitions
    from tocsin.reports.scores import show_evaluation
    from tocsin.studies.definitions import DefinitionsStudy

    outcomes: dict[str, Any] = {"definition": definition, "labels": labels, "horizon": horizon, "until": until}
    result = api.study(
        name, data, output, json=json, model=model, preset=preset, folds=folds, seed=seed, **outcomes, **reading
    )
    if isinstance(result, DefinitionsStudy):
        show_definitions(result)
    else:
        show_evaluation(result.evaluation)
