"""The kinds of model that can be trained."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tocsin.cohort import Cohort
from tocsin.cohort.outcomes import HORIZON_HOURS
from tocsin.models.boosted.model import BoostedModel
from tocsin.models.boosted.training import train_boosted
from tocsin.models.composer.design import FFNN
from tocsin.models.composer.model import ComposerModel
from tocsin.models.composer.training import train_composer
from tocsin.models.insight.model import InsightModel
from tocsin.models.insight.training import train_insight
from tocsin.models.recipe import Recipe
from tocsin.models.trained import TrainedModel

_COMPOSERS_HORIZON_HOURS = 4


@dataclass(frozen=True)
class Kind:
    model: type[TrainedModel]
    train: Callable[[list[Cohort], Recipe], TrainedModel]
    horizon_hours: int  # Unless another is asked for.
    options: tuple[str, ...]  # Those that not every kind takes.
    needs_target_outcomes: bool = False


KINDS = {
    "boosted": Kind(BoostedModel, train_boosted, HORIZON_HOURS, ("--preset",)),
    "composer": Kind(ComposerModel, train_composer, _COMPOSERS_HORIZON_HOURS, ("--target", "--search")),
    "ffnn": Kind(ComposerModel, partial(train_composer, design=FFNN), _COMPOSERS_HORIZON_HOURS, ("--search",)),
    "insight": Kind(InsightModel, train_insight, HORIZON_HOURS, ("--target",), needs_target_outcomes=True),
}


def train_model(cohorts: list[Cohort], recipe: Recipe) -> TrainedModel:
    return KINDS[recipe.kind].train(cohorts, recipe)
