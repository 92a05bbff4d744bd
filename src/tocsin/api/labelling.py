"""Labelling sepsis, and checking the labels against chart review."""

from pathlib import Path
from typing import Unpack

import polars as pl

from tocsin.api.arguments import Data, Location, check_seed, read
from tocsin.api.losses import reporting_losses
from tocsin.api.tables import check_table_output, write_table
from tocsin.clinical.sepsis.definition import DEFAULT_DEFINITION, load_definition
from tocsin.clinical.sepsis.labelling import label_cohort
from tocsin.clinical.sepsis.review import Agreement, agreement, review_sheet
from tocsin.clinical.sepsis.suspicion import antibiotics
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.hours import STAY_ENDS
from tocsin.errors import InputError
from tocsin.sources import ReadOptions, ReadSettings


def label(
    data: Data,
    output: Location | None = None,
    *,
    definition: Location | None = None,
    review: int | None = None,
    seed: int = 0,
    **reading: Unpack[ReadOptions],
) -> pl.DataFrame:
    """Each stay's label with its evidence; or, given `review`, a blind sheet of that many stays for chart review.

    `definition` is a name or a YAML file. The default is sepsis3.
    """
    check_seed(seed)
    check_table_output(output, data)
    settings = load_definition(definition or DEFAULT_DEFINITION)
    if review is not None and review < 1:
        raise InputError(f"--review must be at least 1, not {review}.")
    if review and output is not None and Path(output).exists():
        raise InputError(f"{output}: exists, and may hold a reviewer's work. Choose another name, or use --reviewed.")
    cohort = read(data, reading)
    with reporting_losses(cohort) as counted:
        table = label_cohort(counted, settings)
    table = cohort.with_zone(review_sheet(_with_stays(table, cohort), review, seed) if review else table)
    if output is not None:
        write_table(table, Path(output))
    return table


def review_agreement(
    data: Data, sheet: Data, *, definition: Location | None = None, **reading: Unpack[ReadOptions]
) -> Agreement:
    """How far the labels agree with a review sheet that has been filled in."""
    settings, cohort = load_definition(definition or DEFAULT_DEFINITION), read(data, reading)
    return agreement(
        _with_stays(label_cohort(cohort, settings), cohort), sheet, cohort.provenance.clock, ReadSettings(**reading)
    )


def _with_stays(labels: pl.DataFrame, cohort: Cohort) -> pl.DataFrame:
    def describe(shard: Shard) -> pl.DataFrame:
        treated = pl.col("admission_id").is_in(antibiotics(shard.drugs, "systemic")["admission_id"].implode())
        return shard.stays.select("stay_id", "patient_id", "time_zero", ended_at=STAY_ENDS, had_antibiotics=treated)

    columns = labels.select("stay_id", "septic", "onset", "present_on_admission")
    return columns.join(pl.concat(cohort.map(describe, "Reading")), on="stay_id")
