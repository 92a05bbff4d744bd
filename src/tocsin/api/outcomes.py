"""Where a cohort's outcomes come from: a file of labels, a definition, or the source itself."""

import logging
from datetime import date, datetime, time, timedelta
from functools import partial

import polars as pl

from tocsin.api.arguments import Data
from tocsin.clinical.sepsis.definition import Definition
from tocsin.clinical.sepsis.label_file import read_labels
from tocsin.clinical.sepsis.labelling import label_cohort, with_labels
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.hours import STAY_ENDS
from tocsin.errors import InputError
from tocsin.sources import ReadOptions, ReadSettings

MAX_HORIZON_HOURS = 72

log = logging.getLogger("tocsin")


def check_outcome_options(definition: object, labels: Data | None, horizon: int | None) -> None:
    if definition is not None and labels is not None:
        raise InputError("Give --definition or --labels, not both.")
    if horizon is not None and not 0 <= horizon <= MAX_HORIZON_HOURS:
        raise InputError(f"--horizon must be 0 to {MAX_HORIZON_HOURS} hours, not {horizon}.")


def by_definition(cohort: Cohort, definition: Definition) -> Cohort:
    return with_labels(cohort, label_cohort(cohort, definition), definition.name)


def from_file(cohorts: list[Cohort], source: Data, reading: ReadOptions) -> list[Cohort]:
    labelled, matched, total = [], 0, 0
    for cohort in cohorts:
        labels, name = read_labels(source, cohort.provenance.clock, ReadSettings(**reading))
        stays = pl.concat(cohort.map(lambda shard: shard.stays["stay_id"], "Matching labels"))
        matched, total = matched + int(stays.is_in(labels["stay_id"].implode()).sum()), total + len(stays)
        labelled.append(with_labels(cohort, labels, "as given in a file of labels"))
    if not matched:
        raise InputError(f'{name}: none of its stays is in the data, whose ids look like "{stays[0]}".')
    if matched < total:
        log.warning(
            "%s has no row for %d of %d stays, so their outcome counts as unknown.", name, total - matched, total
        )
    return labelled


def ended_by(cohort: Cohort, until: date | str) -> Cohort:
    """Only the stays that were over by the end of that day, so that nothing later is learned or scored."""
    try:
        day = until if isinstance(until, date) else date.fromisoformat(until)
    except ValueError as error:
        raise InputError(f'--until must be a date such as 2026-03-14, not "{until}".') from error
    if cohort.provenance.clock == "offsets":
        raise InputError(f"{cohort.provenance.name}: has no real dates, so --until cannot apply.")
    earlier = cohort.then(partial(_ended_before, moment=datetime.combine(day, time()) + timedelta(days=1)))
    if not any(earlier.map(lambda shard: shard.stays.height, "Reading")):
        raise InputError(f"{cohort.provenance.name}: no stay had ended by {day}.")
    return earlier


def _ended_before(shard: Shard, moment: datetime) -> Shard:
    return shard.with_stays(shard.stays.filter(moment >= STAY_ENDS))
