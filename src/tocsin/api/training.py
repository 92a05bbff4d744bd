"""Training a model."""

from datetime import date
from pathlib import Path
from typing import Unpack

from tocsin.api.arguments import Data, Location, check_apart, check_seed
from tocsin.api.training_data import Outcomes, guarantee_for, recipe_for, training_data
from tocsin.models import TrainedModel, save_model, train_model
from tocsin.models.adaptation.site import with_summary
from tocsin.models.adaptation.training import train_with_guarantee
from tocsin.models.folder import MANIFEST
from tocsin.outputs import check_replaceable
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
    check_seed(seed)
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
