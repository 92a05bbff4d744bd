"""Studies: experiments that train and judge models, or compare definitions."""

from datetime import date
from pathlib import Path
from typing import Unpack

from tocsin.api.arguments import Data, Location, check_apart, check_choice, check_table_output, read_several
from tocsin.api.outcomes import ended_by
from tocsin.api.scoring import training_data
from tocsin.clinical.sepsis.definition import DEFINITIONS, load_definition
from tocsin.cohort.outcomes import HORIZON_HOURS
from tocsin.errors import InputError
from tocsin.models import TRAINABLE, Recipe
from tocsin.outputs import write_json, write_table
from tocsin.sources import ReadOptions
from tocsin.studies.cross_validation import CrossValidation, cross_validate
from tocsin.studies.definitions import DefinitionsStudy, compare_definitions


def study(
    name: str,
    data: Data | list[Data],
    output: Location | None = None,
    *,
    json: Location | None = None,
    model: str = "boosted",
    preset: str = "default",
    folds: int = 5,
    definition: Location | None = None,
    labels: Data | None = None,
    horizon: int = HORIZON_HOURS,
    until: date | str | None = None,
    seed: int = 0,
    **reading: Unpack[ReadOptions],
) -> CrossValidation | DefinitionsStudy:
    """Run a study.

    "cross-validation" scores each patient with a model that was fitted wholly without them. `output` receives those
    scores, and `json` their evaluation.

    "definitions" labels one source by every definition, `definition` among them, and compares them. `output` receives
    the table of pairs.
    """
    check_choice("The study", name, ["cross-validation", "definitions"])
    check_choice("--model", model, TRAINABLE)
    check_table_output(output, [data, labels])
    check_apart(json, data)
    if name == "definitions":
        if json or labels is not None:
            raise InputError("study definitions takes neither --json nor --labels. Its table is written with -o.")
        return _study_definitions(data, output, definition, until, reading)
    result = cross_validate(
        *training_data(data, Recipe(preset, seed, horizon), definition, labels, until, reading), folds
    )
    if output is not None:
        write_table(result.scores, Path(output))
    if json is not None:
        write_json(result.evaluation, Path(json))
    return result


def _study_definitions(
    data: Data | list[Data],
    output: Location | None,
    own: Location | None,
    until: date | str | None,
    reading: ReadOptions,
) -> DefinitionsStudy:
    definitions = [load_definition(name) for name in dict.fromkeys([*DEFINITIONS, own or DEFINITIONS[0]])]
    cohort, *others = read_several(data, reading)
    if others:
        raise InputError("study definitions compares labels within one source. Give only one.")
    result = compare_definitions(ended_by(cohort, until, reading) if until else cohort, definitions)
    if output is not None:
        write_table(result.pairs, Path(output))
    return result
