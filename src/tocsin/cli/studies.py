"""The command that runs a study."""

from typing import Annotated, Any, Literal

from typer import Argument, Option

from tocsin.cli import options as o
from tocsin.cli.reading import reads_data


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
    from tocsin.reports.evaluation import show_evaluation
    from tocsin.reports.labels import show_definitions
    from tocsin.studies.definitions import DefinitionsStudy

    outcomes: dict[str, Any] = {"definition": definition, "labels": labels, "horizon": horizon, "until": until}
    result = api.study(
        name, data, output, json=json, model=model, preset=preset, folds=folds, seed=seed, **outcomes, **reading
    )
    if isinstance(result, DefinitionsStudy):
        show_definitions(result)
    else:
        show_evaluation(result.evaluation)
