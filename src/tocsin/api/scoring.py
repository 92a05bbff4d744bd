"""Scoring with a model."""

from datetime import date
from functools import partial
from typing import Unpack

import polars as pl

from tocsin.api.arguments import Data, Location, read
from tocsin.api.losses import reporting_losses
from tocsin.api.outcomes import by_definition, check_outcome_options, ended_by, from_file, labelled_if_possible
from tocsin.api.tables import Returning, check_table_output, deliver_table
from tocsin.clinical.sepsis.definition import load_definition
from tocsin.models import Model, load_model
from tocsin.models.scoring import finish_scores, score_shards
from tocsin.sources import ReadOptions


def score(
    data: Data,
    output: Location | None = None,
    *,
    model: Model | Location | None = None,
    definition: Location | None = None,
    labels: Data | None = None,
    horizon: int | None = None,
    until: date | str | None = None,
    returning: Returning = None,
    **reading: Unpack[ReadOptions],
) -> pl.DataFrame:
    """Risk, status, alert and reason for every hour of every stay, with outcomes where they can be had.

    `model` is a bedside score such as "news2", a model folder, or what `train` returned. The default is bundled.
    `returning` lists the columns or Polars expressions to return in place of the whole table. With `output` too,
    the table is never all in memory.
    """
    check_table_output(output, [data, labels, model])
    check_outcome_options(definition, labels, horizon)
    scorer = load_model(model)
    settings = None if definition is None else load_definition(definition)
    cohort = read(data, reading)
    if until:
        cohort = ended_by(cohort, until, reading)
    if labels is not None:
        (cohort,) = from_file([cohort], labels, reading)
    elif settings:
        cohort = by_definition(cohort, settings)
    elif not cohort.provenance.definition:
        cohort = labelled_if_possible(cohort, scorer)[0]

    with reporting_losses(cohort) as counted:
        parts = score_shards(counted, scorer, scorer.horizon_hours if horizon is None else horizon)
        return deliver_table(parts, partial(finish_scores, cohort), output, returning)
