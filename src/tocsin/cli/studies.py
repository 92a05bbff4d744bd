"""The command that runs a study."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from tocsin.cli import options as o
from tocsin.cli.reading import reads_data

_Name = Literal["cross-validation", "compare", "robustness", "composer", "insight", "stratum", "definitions"]


@reads_data
def study(
    name: Annotated[
        _Name,
        Argument(
            metavar="NAME", help="cross-validation, compare, robustness, composer, insight, stratum or definitions."
        ),
    ],
    data: o.SeveralData,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="The .html page; for cross-validation and definitions, a .csv or .parquet table.",
            show_default="NAME-study.html",
        ),
    ] = None,
    json: o.Json = None,
    model: Annotated[
        o.Kind | None, Option(help="The kind of model, for cross-validation and robustness.", show_default="boosted")
    ] = None,
    preset: Annotated[Literal["default", "challenge"] | None, Option(help="The preset to cross-validate.")] = None,
    folds: Annotated[int | None, Option(help="How many groups to split the patients into.", show_default="5")] = None,
    definition: o.Definition = None,
    labels: o.Labels = None,
    horizon: o.Horizon = None,
    until: o.Until = None,
    seed: o.Seed = 0,
    **reading: Any,
) -> None:
    """Cross-validate, compare or stress models, repeat a paper's experiments, or compare sepsis definitions."""
    from tocsin import api
    from tocsin.reports.evaluation import show_evaluation
    from tocsin.reports.labels import show_definitions
    from tocsin.reports.terminal import say
    from tocsin.studies.cross_validation import CrossValidation
    from tocsin.studies.definitions import DefinitionsStudy

    if output is None and name not in ("cross-validation", "definitions"):
        output = Path(f"{name}-study.html")
    outcomes: dict[str, Any] = {"definition": definition, "labels": labels, "horizon": horizon, "until": until}
    result = api.study(
        name, data, output, json=json, model=model, preset=preset, folds=folds, seed=seed, **outcomes, **reading
    )
    if isinstance(result, DefinitionsStudy):
        show_definitions(result)
    elif isinstance(result, CrossValidation):
        show_evaluation(result.evaluation)
    else:
        from tocsin.reports.pages.plain import show_section
        from tocsin.reports.studies import study_page

        show_section(study_page(result).sections[0])
        say(f"Wrote {output}.")
