"""Training a model, and scoring with one."""

import contextlib
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Unpack

import polars as pl

from tocsin.api.arguments import Data, Location, check_apart, check_choice, check_table_output, read, read_several
from tocsin.api.losses import log, map_reporting_losses
from tocsin.api.outcomes import by_definition, check_outcome_options, ended_by, from_file
from tocsin.clinical.sepsis.definition import DEFAULT_DEFINITION, definition_from, load_definition
from tocsin.clinical.sepsis.labelling import CannotLabel
from tocsin.cohort import Cohort
from tocsin.cohort.outcomes import HORIZON_HOURS
from tocsin.models import TRAINABLE, BoostedModel, Model, Recipe, load_model, save_model, train_boosted
from tocsin.models.boosted.presets import PRESETS
from tocsin.models.folder import MANIFEST
from tocsin.models.scoring import score_shard, score_table
from tocsin.outputs import check_replaceable, write_table
from tocsin.sources import ReadOptions


def train(
    data: Data | list[Data],
    output: Location | None = None,
    *,
    model: str = "boosted",
    preset: str = "default",
    definition: Location | None = None,
    labels: Data | None = None,
    horizon: int = HORIZON_HOURS,
    until: date | str | None = None,
    seed: int = 0,
    **reading: Unpack[ReadOptions],
) -> BoostedModel:
    """Fit, calibrate and set the threshold. The result can be passed to `score`.

    Outcomes are from `labels`, else by `definition`, else the source's own, else by sepsis3.
    """
    check_choice("--model", model, TRAINABLE)
    if output is not None:
        check_apart(output, data)
        check_replaceable(Path(output), MANIFEST)
    recipe = Recipe(preset, seed, horizon)
    trained = train_boosted(*training_data(data, recipe, definition, labels, until, reading))
    if output is not None:
        save_model(trained, Path(output))
    return trained


def training_data(
    data: Data | list[Data],
    recipe: Recipe,
    definition: Location | None,
    labels: Data | None,
    until: date | str | None,
    reading: ReadOptions,
) -> tuple[list[Cohort], Recipe]:
    """The labelled cohorts, and the recipe with the definition that labelled them."""
    check_choice("--preset", recipe.preset, PRESETS)
    check_outcome_options(definition, labels, recipe.horizon_hours)
    settings = load_definition(definition or DEFAULT_DEFINITION)
    cohorts = [ended_by(cohort, until, reading) if until else cohort for cohort in read_several(data, reading)]
    if labels is not None:
        return from_file(cohorts, labels, reading), recipe
    if definition is None and all(cohort.provenance.definition for cohort in cohorts):
        return cohorts, recipe
    keeps_own = [definition is None and cohort.provenance.definition for cohort in cohorts]
    labelled = [
        cohort if own else by_definition(cohort, settings) for cohort, own in zip(cohorts, keeps_own, strict=True)
    ]
    return labelled, replace(recipe, definition=settings.model_dump(mode="json"))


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
    scorer = load_model(model) if model is None or isinstance(model, str | Path) else model
    settings = None if definition is None else load_definition(definition)
    cohort = read(data, reading)
    if until:
        cohort = ended_by(cohort, until, reading)
    if labels is not None:
        (cohort,) = from_file([cohort], labels, reading)
    elif settings:
        cohort = by_definition(cohort, settings)
    elif not cohort.provenance.definition:
        cohort = _labelled_if_possible(cohort, scorer)

    stage = partial(score_shard, model=scorer, horizon=scorer.horizon_hours if horizon is None else horizon)
    table = score_table(cohort, map_reporting_losses(cohort, stage, "Scoring"))
    if output is not None:
        write_table(table, Path(output))
    return table


def _labelled_if_possible(cohort: Cohort, model: Model) -> Cohort:
    """By the definition that the model was trained with, if tocsin made its labels."""
    settings = (
        definition_from(model.definition, model.model_id) if model.definition else load_definition(DEFAULT_DEFINITION)
    )
    # Most exports plainly cannot be labelled, and trying would take as long as scoring.
    if any(need.split()[-1] in cohort.provenance.missing for need in settings.needs):
        return cohort
    with contextlib.suppress(CannotLabel):
        cohort = by_definition(cohort, settings)
        log.warning("Outcomes are by %s. --definition or --labels chooses others.", settings.name)
    return cohort
