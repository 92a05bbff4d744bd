"""The options of the functions that read a table of scores."""

from collections.abc import Mapping, Sequence

from tocsin.api.arguments import Data, Location, read
from tocsin.api.outcomes import check_outcome_options
from tocsin.clinical.sepsis.definition import load_definition
from tocsin.cohort import Cohort
from tocsin.errors import InputError
from tocsin.evaluation.reading.columns import check_roles
from tocsin.evaluation.score_table import ScoreOptions
from tocsin.sources import ReadOptions, ReadSettings
from tocsin.sources.service_database import is_database, scores_in
from tocsin.sources.settings import AlreadySettled


def score_options(
    *,
    labels: Data | None,
    cohort: Data | None,
    definition: Location | None,
    columns: Mapping[str, str] | Sequence[str] | None,
    groups: Sequence[str] = (),
    reading: ReadOptions,
) -> ScoreOptions:
    """`columns` gives each role's column, or is a list such as ["risk=SEPSIS_SCORE"]."""
    check_outcome_options(definition, labels, None)
    settings, roles = ReadSettings(**reading), _as_roles(columns or {})
    if cohort is None:
        for_cohort = {"--definition": definition, "--map": settings.map, "--lab-delay": settings.lab_delay}
        for_cohort["--cluster"] = settings.cluster
        if given := [option for option, value in for_cohort.items() if value is not None]:
            raise InputError(f"{given[0]} is for reading --cohort, which is not given.")
    return ScoreOptions(
        columns=roles,
        labels=labels,
        definition=None if definition is None else load_definition(definition),
        cohort=None if cohort is None else _read_cohort(cohort, reading),
        groups=groups,
        settings=settings,
    )


def unpack_service(scores: Data, cohort: Data | None) -> tuple[Data, Data | None]:
    """The service's database holds both the scores and the cohort that they are of."""
    if not is_database(scores):
        return scores, cohort
    own = read(scores, {})
    return scores_in(scores, own), own if cohort is None else cohort


def _as_roles(columns: Mapping[str, str] | Sequence[str]) -> dict[str, str]:
    if not isinstance(columns, Mapping):
        if wrong := [each for each in columns if "=" not in each]:
            raise InputError(f'--column takes ROLE=NAME, as in --column risk=SEPSIS_SCORE, not "{wrong[0]}".')
        columns = dict(each.split("=", 1) for each in columns)
    check_roles(columns)
    return dict(columns)


def _read_cohort(cohort: Data, reading: ReadOptions) -> Cohort:
    try:
        return read(cohort, reading)
    except AlreadySettled:
        # The score table may still need to be told how its times are written.
        return read(cohort, {**reading, "timezone": None, "date_order": None})
