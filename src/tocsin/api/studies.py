"""Studies: experiments that train and judge models, or compare definitions."""

from datetime import date
from pathlib import Path
from typing import Unpack

from tocsin.api.arguments import Data, Location, check_choice, check_file_output, check_seed, read, read_several
from tocsin.api.outcomes import by_definition, ended_by
from tocsin.api.tables import check_table_output, write_table
from tocsin.api.training_data import Outcomes, recipe_for, training_data
from tocsin.clinical.sepsis.definition import DEFAULT_DEFINITION, DEFINITIONS, load_definition
from tocsin.clinical.sepsis.labelling import CannotLabel
from tocsin.cohort import Cohort
from tocsin.errors import InputError
from tocsin.outputs import check_page_name, write_json, write_text
from tocsin.sources import ReadOptions
from tocsin.studies.compare import compare_models
from tocsin.studies.composer.study import study_composer
from tocsin.studies.cross_validation import CrossValidation, cross_validate
from tocsin.studies.definitions import DefinitionsStudy, compare_definitions
from tocsin.studies.insight.study import study_insight
from tocsin.studies.results import Study
from tocsin.studies.robustness.study import study_robustness
from tocsin.studies.stratum.study import study_stratum

_FOLDS = 5
_WITHOUT_CULTURES = "sepsis3-antibiotics"

# The options that each study takes, beyond those that all do.
_OPTIONS = {
    "cross-validation": ("--json", "--labels", "--horizon", "--folds", "--model", "--preset"),
    "compare": ("--json", "--labels", "--horizon", "--folds"),
    "robustness": ("--json", "--labels", "--horizon", "--model"),
    "composer": ("--json", "--labels"),
    "insight": ("--json", "--labels"),
    "stratum": ("--json",),
    "definitions": (),
}


def study(
    name: str,
    data: Data | list[Data],
    output: Location | None = None,
    *,
    json: Location | None = None,
    model: str | None = None,
    preset: str | None = None,
    folds: int | None = None,
    definition: Location | None = None,
    labels: Data | None = None,
    horizon: int | None = None,
    until: date | str | None = None,
    seed: int = 0,
    **reading: Unpack[ReadOptions],
) -> CrossValidation | DefinitionsStudy | Study:
    """Run a study.

    "cross-validation" scores each patient with a model that was fitted wholly without them. `output` receives those
    scores, and `json` their evaluation.

    "compare" does that for every model and bedside score. "composer", "insight" and "stratum" repeat those papers'
    experiments. "robustness" trains on the first source, and tests on thin, late and damaged charts, at its other
    hospital, and on any other sources. For these five, `output` receives an HTML page and `json` its tables.

    "definitions" labels one source by every definition, `definition` among them, and compares them. `output` receives
    the table of pairs.
    """
    check_choice("The study", name, _OPTIONS)
    check_seed(seed)
    given = {
        "--json": json,
        "--labels": labels,
        "--horizon": horizon,
        "--folds": folds,
        "--model": model,
        "--preset": preset,
    }
    if unused := [option for option, value in given.items() if value is not None and option not in _OPTIONS[name]]:
        raise InputError(f"study {name} does not take {' or '.join(unused)}.")
    _check_outputs(name, output, json, [data, labels])
    if name == "definitions":
        return _study_definitions(data, output, definition, until, reading)
    if name == "stratum":
        return _written(study_stratum(_papers_folder(data, [definition, until, *reading.values()]), seed), output, json)

    recipe = recipe_for(
        name if name in ("composer", "insight") else model or "boosted", preset or "default", horizon, seed
    )
    outcomes = Outcomes(definition, labels, until)
    if name == "robustness":
        sources = list(data) if isinstance(data, list | tuple) else [data]
        cohorts, recipe = training_data(sources[:1], recipe, outcomes, reading)
        cohorts += [_outside_check(read(source, reading), definition) for source in sources[1:]]
        return _written(study_robustness(cohorts, recipe), output, json)
    cohorts, recipe = training_data(data, recipe, outcomes, reading)
    folds = _FOLDS if folds is None else folds
    if name == "cross-validation":
        validated = cross_validate(cohorts, recipe, folds)
        if output is not None:
            write_table(validated.scores, Path(output))
        if json is not None:
            write_json(validated.evaluation, Path(json))
        return validated
    if name == "compare":
        return _written(compare_models(cohorts, recipe, folds, horizon), output, json)
    return _written(
        study_composer(cohorts, recipe) if name == "composer" else study_insight(cohorts, seed), output, json
    )


def _check_outputs(name: str, output: Location | None, json: Location | None, inputs: list[Data]) -> None:
    """Before the work, which can take many minutes."""
    if name in ("cross-validation", "definitions"):
        check_table_output(output, inputs)
    elif output is not None:
        check_page_name(Path(output))
    for path in (output, json):
        check_file_output(path, inputs)


def _written(result: Study, output: Location | None, json: Location | None) -> Study:
    if json is not None:
        write_text(result.to_json(), Path(json))
    if output is not None:
        from tocsin.reports.pages.html import as_html
        from tocsin.reports.studies import study_page

        write_text(as_html(study_page(result)), Path(output))
    return result


def _outside_check(cohort: Cohort, definition: Location | None) -> Cohort:
    """With its own labels, or else by the study's definition, or else by one that needs no cultures."""
    if cohort.provenance.definition:
        return cohort
    try:
        return by_definition(cohort, load_definition(definition or DEFAULT_DEFINITION))
    except CannotLabel:
        return by_definition(cohort, load_definition(_WITHOUT_CULTURES))


def _papers_folder(data: Data | list[Data], other_options: list[object]) -> Path:
    sources = data if isinstance(data, list | tuple) else [data]
    if len(sources) != 1 or not isinstance(sources[0], str | Path) or any(each is not None for each in other_options):
        raise InputError(
            "study stratum reads and labels the data as its paper does. Give it only the MIMIC-IV demo's folder, "
            "and no option but -o, --json and --seed."
        )
    return Path(sources[0])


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
