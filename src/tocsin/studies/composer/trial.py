"""The paper's design: develop at one hospital, freeze the models, and score the cohorts that they never saw."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from tocsin.cohort import Cohort
from tocsin.cohort.outcomes import EPISODE
from tocsin.errors import InputError
from tocsin.evaluation.operating_point import at_threshold
from tocsin.evaluation.score_table import read_scores, renumbered
from tocsin.evaluation.snoozed import threshold_at_snoozed_sensitivity
from tocsin.models import Model, Recipe
from tocsin.models.composer.cohort import IS_PREDICTED, RULES
from tocsin.models.composer.design import FFNN, PAPERS
from tocsin.models.composer.model import ComposerModel
from tocsin.models.composer.training import train_composer
from tocsin.models.eligibility import screen
from tocsin.models.insight.training import train_insight
from tocsin.models.scoring import score_cohort
from tocsin.models.trained import TrainedModel
from tocsin.progress import track
from tocsin.studies.hospitals import Group, hospitals

COMPOSER, UNGATED, WITH_DOMAIN = "COMPOSER", "No gate", "With domain classifier"
COMPARED = (COMPOSER, "FFNN", "GB-Vital")

_AS_PRINTED = replace(PAPERS, elapsed_time=True)
_TEST_ONE_IN = 5
_MIN_SEPTIC_FOR_A_LATER_PERIOD = 100
_MIN_SEPTIC_FOR_A_SETTING = 10
_MIN_STAYS_FOR_A_TARGET = 200

# Stays in no stated setting count as wards, which the paper lacks. They are handled as the ICU is.
_SETTING = pl.col("setting").fill_null("ward")


@dataclass(frozen=True)
class Tested:
    """One care setting of one cohort, with each model's hours at the threshold from development."""

    group: Group
    kind: str  # internal, temporal or external
    setting: str
    stays: pl.DataFrame
    hours: dict[str, pl.DataFrame]
    table: pl.DataFrame  # COMPOSER's score table.
    threshold: float  # COMPOSER's.

    @cached_property
    def patients(self) -> int:
        return self.hours[COMPOSER]["patient"].n_unique()

    @property
    def key(self) -> dict[str, object]:
        return {
            "cohort": self.group.name,
            "test": self.kind,
            "setting": self.setting,
            "simulated": self.group.simulated,
        }


@dataclass(frozen=True)
class Trial:
    training: Group
    model: ComposerModel
    thresholds: dict[str, dict[str, float]]  # By model, and then by setting.
    usual_indeterminate: float  # COMPOSER's share of the training hours.
    tested: list[Tested]


def run_trial(sources: list[Group], recipe: Recipe, with_ablations: bool, notes: list[str]) -> Trial:
    development, *elsewhere = hospitals(sources)
    tests: list[tuple[str, Group]] = []
    if development.has_real_dates and development.septic_stays >= _MIN_SEPTIC_FOR_A_LATER_PERIOD:
        development, later = development.divide(pl.col("time_zero") > pl.col("time_zero").quantile(0.75, "lower"))
        tests.append(("temporal", later))
    training, internal = development.hold_out(_TEST_ONE_IN, recipe.seed)
    target = None
    if elsewhere and with_ablations and elsewhere[0].stays.height >= _MIN_STAYS_FOR_A_TARGET:
        # The domain classifier sees these patients' charts, so no test includes them.
        elsewhere[0], target = elsewhere[0].hold_out(_TEST_ONE_IN, recipe.seed)
    tests = [("internal", internal), *tests, *(("external", group) for group in elsewhere)]

    composer = _fitted(COMPOSER, partial(train_composer, [training.cohort], recipe, _AS_PRINTED))
    models = {COMPOSER: composer} | _others(composer, training.cohort, recipe, with_ablations, target, notes)
    admitted = _admitted(training)
    thresholds, usual = {}, 0.0
    for name, model in models.items():
        hours = _hours(_score(training, admitted, model), recipe)
        thresholds[name] = _thresholds(hours)
        usual = hours["abstain"].to_numpy().mean() if name == COMPOSER else usual
    tested = [each for kind, group in tests for each in _test(group, kind, models, thresholds, recipe)]
    return Trial(training, composer, thresholds, float(usual), tested)


def _others(
    composer: ComposerModel,
    cohort: Cohort,
    recipe: Recipe,
    with_ablations: bool,
    target: Group | None,
    notes: list[str],
) -> dict[str, Model]:
    network = partial(train_composer, [cohort])
    trainers: dict[str, Callable[[], TrainedModel]] = {
        "FFNN": partial(network, recipe, replace(FFNN, elapsed_time=True)),
        "GB-Vital": partial(train_insight, [cohort], recipe, RULES),
    }
    if with_ablations:
        trainers[UNGATED] = partial(replace, composer, scorer=composer.scorer._replace(gate=None))
        trainers["No weighting"] = partial(network, recipe, replace(_AS_PRINTED, weighting=False))
        if target:
            trainers[WITH_DOMAIN] = partial(network, replace(recipe, target=target.cohort), _AS_PRINTED)
        trainers["No elapsed time"] = partial(network, recipe, PAPERS)
    models: dict[str, Model] = {}
    for name, fit in track(trainers.items(), "Training", len(trainers)):
        try:
            models[name] = _fitted(name, fit)
        except InputError as refusal:
            if name in COMPARED:
                raise
            notes.append(f"An ablation is left out. {refusal}")
    return models


def _fitted[Fitted: TrainedModel](name: str, fit: Callable[[], Fitted]) -> Fitted:
    """Without the check of the chart, which the paper does not have, so that the gate alone is on trial."""
    try:
        return replace(fit(), check=None)
    except InputError as refusal:
        raise InputError(f'The study cannot train "{name}" at the development hospital. {refusal}') from refusal


def _admitted(group: Group) -> pl.DataFrame:
    return screen([group.cohort], RULES).filter(pl.col("fails").is_null()).with_columns(_SETTING)


def _score(group: Group, admitted: pl.DataFrame, model: Model) -> pl.DataFrame:
    """Only the hours in which the paper predicts."""
    table = score_cohort(group.cohort, model, model.horizon_hours).drop("setting", "seen_in_training", strict=False)
    return table.join(admitted.select("stay_id", "setting", "first_hour"), on="stay_id").filter(IS_PREDICTED)


def _hours(table: pl.DataFrame, recipe: Recipe) -> pl.DataFrame:
    return read_scores(table.drop("alert"), recipe.horizon_hours).hours_with("stay_id", "setting", *EPISODE)


def _thresholds(hours: pl.DataFrame) -> dict[str, float]:
    """At 80% sensitivity as the paper counts it. A setting with little sepsis takes the one under "all"."""
    found = {"all": threshold_at_snoozed_sensitivity(hours)}
    for (setting,), rows in hours.partition_by("setting", as_dict=True).items():
        if rows.drop_nulls("onset_hour")["stay"].n_unique() >= _MIN_SEPTIC_FOR_A_SETTING:
            found[setting] = threshold_at_snoozed_sensitivity(rows)
    return {setting: threshold for setting, threshold in found.items() if not np.isnan(threshold)}


def _test(
    group: Group, kind: str, models: dict[str, Model], thresholds: dict[str, dict[str, float]], recipe: Recipe
) -> list[Tested]:
    admitted = _admitted(group)
    if admitted.is_empty():
        return []
    tables = {name: _score(group, admitted, model) for name, model in models.items()}
    hours = {name: _hours(table, recipe) for name, table in tables.items()}

    def in_setting(setting: str) -> Tested:
        set_at = {name: found.get(setting, found["all"]) for name, found in thresholds.items()}
        decided = {
            name: at_threshold(renumbered(rows.filter(setting=setting)), set_at[name]) for name, rows in hours.items()
        }
        stays, table = admitted.filter(setting=setting), tables[COMPOSER].filter(setting=setting)
        return Tested(group, kind, setting, stays, decided, table, set_at[COMPOSER])

    return [in_setting(setting) for setting in admitted["setting"].unique().sort(descending=True)]
