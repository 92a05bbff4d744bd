"""From the options of `train` and `study` to labelled cohorts and a recipe."""

from dataclasses import replace
from datetime import date
from typing import NamedTuple

from tocsin.api.arguments import Data, Location, check_choice, read, read_several
from tocsin.api.outcomes import by_definition, check_outcome_options, ended_by, from_file
from tocsin.clinical.sepsis.definition import DEFAULT_DEFINITION, load_definition
from tocsin.cohort import Cohort
from tocsin.errors import InputError
from tocsin.models import KINDS, Recipe
from tocsin.models.boosted.presets import PRESETS
from tocsin.models.guarantees import CONFIDENCE, Guarantee
from tocsin.sources import ReadOptions

MAX_SEARCH_TRIALS = 1000
MIN_BUDGET, MAX_BUDGET = 0.1, 2400  # The most is an alert every hour.


class Outcomes(NamedTuple):
    definition: Location | None
    labels: Data | None
    until: date | str | None


def recipe_for(
    model: str, preset: str, horizon: int | None, seed: int, has_target: bool = False, search: int = 0
) -> Recipe:
    check_choice("--model", model, KINDS)
    check_choice("--preset", preset, PRESETS)
    if not 0 <= search <= MAX_SEARCH_TRIALS:
        raise InputError(f"--search must be 0 to {MAX_SEARCH_TRIALS:,} trials, not {search}.")
    for option, is_given in {"--preset": preset != "default", "--target": has_target, "--search": search}.items():
        if is_given and option not in KINDS[model].options:
            takers = [name for name, kind in KINDS.items() if option in kind.options]
            raise InputError(f"{option} is for --model {' or '.join(takers)}, not {model}.")
    return Recipe(model, preset, seed, KINDS[model].horizon_hours if horizon is None else horizon, search_trials=search)


def guarantee_for(sensitivity: float | None, budget: float | None, confidence: float | None) -> Guarantee | None:
    if sensitivity is not None and not 0 < sensitivity < 1:
        raise InputError(f"--sensitivity must be over 0 and under 1, as in 0.8, not {sensitivity:g}.")
    if budget is not None and not MIN_BUDGET <= budget <= MAX_BUDGET:
        raise InputError(f"--alerts-per-100-days must be {MIN_BUDGET} to {MAX_BUDGET}, not {budget:g}.")
    if confidence is not None and not 0.5 <= confidence < 1:
        raise InputError(f"--confidence must be at least 0.5 and under 1, as in 0.95, not {confidence:g}.")
    if sensitivity is None and budget is None:
        if confidence is not None:
            raise InputError("--confidence is for --sensitivity or --alerts-per-100-days. Give one of them too.")
        return None
    return Guarantee(sensitivity=sensitivity, alerts_per_100_days=budget, confidence=confidence or CONFIDENCE)


def training_data(
    data: Data | list[Data], recipe: Recipe, outcomes: Outcomes, reading: ReadOptions, target: Data | None = None
) -> tuple[list[Cohort], Recipe]:
    """The labelled cohorts, and the recipe with its target and the definition that labelled them."""
    check_outcome_options(outcomes.definition, outcomes.labels, recipe.horizon_hours)
    if target is not None and KINDS[recipe.kind].needs_target_outcomes:
        both = [*data, target] if isinstance(data, list | tuple) else [data, target]
        (*cohorts, labelled_target), recipe = _labelled(both, recipe, outcomes, reading)
        return cohorts, replace(recipe, target=labelled_target)
    cohorts, recipe = _labelled(data, recipe, outcomes, reading)
    if target is None:
        return cohorts, recipe
    unlabelled = read(target, reading)
    return cohorts, replace(
        recipe, target=ended_by(unlabelled, outcomes.until, reading) if outcomes.until else unlabelled
    )


def _labelled(
    data: Data | list[Data], recipe: Recipe, outcomes: Outcomes, reading: ReadOptions
) -> tuple[list[Cohort], Recipe]:
    definition, labels, until = outcomes
    settings = load_definition(definition or DEFAULT_DEFINITION)
    cohorts = [ended_by(cohort, until, reading) if until else cohort for cohort in read_several(data, reading)]
    if labels is not None:
        return from_file(cohorts, labels, reading), recipe
    keeps_own = [definition is None and cohort.provenance.definition for cohort in cohorts]
    if all(keeps_own):
        return cohorts, recipe
    labelled = [
        cohort if own else by_definition(cohort, settings) for cohort, own in zip(cohorts, keeps_own, strict=True)
    ]
    return labelled, replace(recipe, definition=settings.model_dump(mode="json"))
