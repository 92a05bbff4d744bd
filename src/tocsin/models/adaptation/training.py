"""Training with a guarantee. It holds only for the model that was tested, so some patients are kept from the fit."""

from dataclasses import replace

import polars as pl

from tocsin.cohort import Cohort
from tocsin.models.adaptation.patients import (
    check_can_guarantee,
    in_quarters,
    list_patients,
    only,
    with_fingerprints_of,
)
from tocsin.models.adaptation.rehearsal import rehearse
from tocsin.models.guarantees import Guarantee
from tocsin.models.kinds import KINDS, train_model
from tocsin.models.recipe import Recipe
from tocsin.models.trained import TrainedModel


def train_with_guarantee(cohorts: list[Cohort], recipe: Recipe, guarantee: Guarantee) -> TrainedModel:
    """A target with outcomes is where the guarantee must hold."""
    target = recipe.target if KINDS[recipe.kind].needs_target_outcomes else None
    sites = [target] if target else cohorts
    patients = list_patients(sites, recipe.horizon_hours, pl.Series(dtype=pl.UInt64), recipe.seed)
    check_can_guarantee(guarantee, patients, 0)
    held_out, rest = in_quarters(patients, 0), only(sites, in_quarters(patients, 1, 2, 3))
    model = train_model(cohorts, replace(recipe, target=rest[0])) if target else train_model(rest, recipe)
    model = rehearse(model, only(sites, held_out)).guaranteed(model.facts.calibration, guarantee)
    return replace(model, trained_on=with_fingerprints_of(held_out, model.trained_on))
