"""Training a model, and scoring with one."""

import contextlib
from datetime import date
from pathlib import Path
from typing import Unpack

import polars as pl

from tocsin.api.arguments import Data, Location, check_apart, check_table_output, read
from tocsin.api.losses import log, reporting_losses
from tocsin.api.outcomes import by_definition, check_outcome_options, ended_by, from_file
from tocsin.api.training_data import Outcomes, guarantee_for, recipe_for, training_data
from tocsin.clinical.sepsis.definition import DEFAULT_DEFINITION, Definition, definition_from, load_definition
from tocsin.clinical.sepsis.labelling import CannotLabel
from tocsin.cohort import Cohort
from tocsin.models import Model, TrainedModel, load_model, save_model, train_model
from tocsin.models.adaptation.site import with_summary
from tocsin.models.adaptation.training import train_with_guarantee
from tocsin.models.folder import MANIFEST
from tocsin.models.scoring import score_cohort
from tocsin.outputs import check_replaceable, write_table
from tocsin.sources import ReadOptions


def train(
    data: Data | list[Data],
    output: Location | None = None,
    *,
    model: str = "boosted",
    preset: str = "default",
    target: Data | None = None,
    search: int = 0,
    sensitivity: float | None = None,
    alerts_per_100_days: float | None = None,
    confidence: float | None = None,
    definition: Location | None = None,
    labels: Data | None = None,
    horizon: int | None = None,
    until: date | str | None = None,
    seed: int = 0,
    **reading: Unpack[ReadOptions],
) -> TrainedModel:
    """Fit, calibrate and set the threshold. The result can be passed to `score`.

    Outcomes are from `labels`, else by `definition`, else the source's own, else by sepsis3. `target` is the hospital
    that the model is meant for: COMPOSER uses its hours without their outcomes, and InSight with them. `search` is
    the number of trials in a search over COMPOSER's settings. With `sensitivity` or `alerts_per_100_days`, a quarter
    of the patients are kept from the fit, and set a threshold that holds at that `confidence`.
    """
    recipe = recipe_for(model, preset, horizon, seed, target is not None, search)
    guarantee = guarantee_for(sensitivity, alerts_per_100_days, confidence)
    if output is not None:
        check_apart(output, [data, target])
        check_replaceable(Path(output), MANIFEST)
    cohorts, recipe = training_data(data, recipe, Outcomes(definition, labels, until), reading, target)
    trained = train_with_guarantee(cohorts, recipe, guarantee) if guarantee else train_model(cohorts, recipe)
    trained = with_summary(trained, cohorts)
    if output is not None:
        save_model(trained, Path(output))
    return trained


def score(
    data: Data,
    output: Location | None = None,
    *,
    model: Model | Location | None = None,
    definition: Location | None = None,
    labels: Data | None = None,
    horizon: int | None = None,
    until: date | str | None = None,
    **reading: Unpack[ReadOptions],
) -> pl.DataFrame:
    """Risk, status, alert and reason for every hour of every stay, with outcomes where they can be had.

    `model` is a bedside score such as "news2", a model folder, or what `train` returned. The default is bundled.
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
        table = score_cohort(counted, scorer, scorer.horizon_hours if horizon is None else horizon)
    if output is not None:
        write_table(table, Path(output))
    return table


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
