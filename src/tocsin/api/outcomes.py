"""Where a cohort's outcomes come from: a file of labels, a definition, or the source itself."""

import contextlib
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import polars as pl

from tocsin.api.arguments import Data
from tocsin.clinical.sepsis.definition import DEFAULT_DEFINITION, Definition, definition_from, load_definition
from tocsin.clinical.sepsis.label_file import read_labels
from tocsin.clinical.sepsis.labelling import CannotLabel, label_cohort, with_labels
from tocsin.cohort import Cohort
from tocsin.cohort.history import as_of
from tocsin.errors import InputError, log
from tocsin.sources import ReadOptions, ReadSettings

if TYPE_CHECKING:
    from tocsin.models import Model

MAX_HORIZON_HOURS = 72


def check_outcome_options(definition: object, labels: Data | None, horizon: int | None) -> None:
    if definition is not None and labels is not None:
        raise InputError("Give --definition or --labels, not both.")
    if horizon is not None and not 0 <= horizon <= MAX_HORIZON_HOURS:
        raise InputError(f"--horizon must be 0 to {MAX_HORIZON_HOURS} hours, not {horizon}.")


def by_definition(cohort: Cohort, definition: Definition) -> Cohort:
    return with_labels(cohort, label_cohort(cohort, definition), definition.name)


def labelled_if_possible(cohort: Cohort, model: Model) -> tuple[Cohort, Definition | None]:
    """By the definition that the model was trained with, if tocsin made its labels."""
    settings = (
        definition_from(model.definition, model.model_id) if model.definition else load_definition(DEFAULT_DEFINITION)
    )
    # Most exports plainly cannot be labelled, and trying would take as long as scoring.
    if any(need.split()[-1] in cohort.provenance.missing for need in settings.needs):
        return cohort, None
    with contextlib.suppress(CannotLabel):
        cohort = by_definition(cohort, settings)
        log.warning("Outcomes are by %s. --definition or --labels chooses others.", settings.name)
        return cohort, settings
    return cohort, None


def from_file(cohorts: list[Cohort], source: Data, reading: ReadOptions) -> list[Cohort]:
    labelled, ids = [], []
    for cohort in cohorts:
        labels, stays, name = read_labels(source, cohort, ReadSettings(**reading))
        labelled.append(with_labels(cohort, labels, "as given in a file of labels"))
        ids.append(stays)
    stays = pl.concat(ids)
    matched = int(stays.is_in(labels["stay_id"].implode()).sum())
    if not matched:
        raise InputError(f'{name}: none of its stays is in the data, whose ids look like "{stays[0]}".')
    if matched < len(stays):
        log.warning(
            "%s has no row for %d of %d stays, whose outcome is then unknown.", name, len(stays) - matched, len(stays)
        )
    if matched < labels.height:
        log.warning("%d rows of %s are for stays that are not in use.", labels.height - matched, name)
    return labelled


def ended_by(cohort: Cohort, until: date | str, reading: ReadOptions) -> Cohort:
    """The cohort as it stood at the end of that day, with only the stays that were over by then."""
    try:
        day = until if isinstance(until, date) else date.fromisoformat(until)
        moment = datetime.combine(day, time()) + timedelta(days=1)
    except (ValueError, OverflowError) as error:
        raise InputError(f'--until must be a date such as 2026-03-14, not "{until}".') from error
    if cohort.provenance.clock == "offsets":
        raise InputError(f"{cohort.provenance.name}: has no real dates, so --until cannot apply.")
    if zone := reading.get("timezone"):
        moment = moment.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC).replace(tzinfo=None)
    earlier = cohort.then(partial(as_of, moment=moment))
    if not any(earlier.map(lambda shard: shard.stays.height, "Reading")):
        raise InputError(f"{cohort.provenance.name}: no stay had ended by {day}.")
    return earlier
