"""COMPOSER's study, from the data to its tables."""

from collections.abc import Callable, Iterator

import polars as pl

from tocsin.cohort import Cohort
from tocsin.evaluation.resampling import Row
from tocsin.models import Recipe
from tocsin.models.composer.cohort import RULES
from tocsin.models.eligibility import inclusion_flow, screen
from tocsin.progress import track
from tocsin.studies.composer import validation
from tocsin.studies.composer.ablations import ablations
from tocsin.studies.composer.indeterminate import indeterminate, weekly_rates
from tocsin.studies.composer.relevance import half_lives, relevance_map
from tocsin.studies.composer.shifts import planted_shifts
from tocsin.studies.composer.trial import COMPOSER, WITH_DOMAIN, Tested, run_trial
from tocsin.studies.hospitals import distinct_sources
from tocsin.studies.results import Study, as_table
from tocsin.studies.stand_in import stand_in

_ANALYSES: dict[str, Callable[[Tested, int], Iterator[Row]]] = {
    "accuracy": validation.accuracy,
    "cohorts": validation.characteristics,
    "paired_tests": validation.paired_tests,
    "ablations": ablations,
    "indeterminate": indeterminate,
    "lead_time": validation.lead_time,
    "false_alarms": validation.after_false_alarms,
    "floors": validation.floors,
}

_DOMAIN = "the domain classifier"

# What the paper has, and whether a tested cohort can show it.
_NEEDS: dict[str, Callable[[Tested], bool]] = {
    "temporal validation": lambda tested: tested.kind == "temporal",
    "external validation": lambda tested: tested.kind == "external",
    _DOMAIN: lambda tested: WITH_DOMAIN in tested.hours,
    "an ED cohort": lambda tested: tested.setting == "ed",
    "the times of cultures and antibiotics": lambda tested: "antibiotic_hour" in tested.hours[COMPOSER],
}
_MIN_SEPTIC_STAYS = 10


def study_composer(cohorts: list[Cohort], recipe: Recipe) -> Study:
    notes: list[str] = []
    sources = distinct_sources(cohorts, notes)
    own = run_trial(sources, recipe, with_ablations=True, notes=notes)
    enough = [tested for tested in own.tested if tested.stays["septic"].sum() >= _MIN_SEPTIC_STAYS]
    lacking = [need for need, shows in _NEEDS.items() if not any(map(shows, enough))]
    trials = [own]
    if lacking:
        trials.append(run_trial([stand_in(recipe.seed)], recipe, with_ablations=_DOMAIN in lacking, notes=notes))
        notes.append(
            f"The data has too little for {' or '.join(lacking)}. So the study was run again on two simulated "
            "hospitals. "
            "Their rows are marked: they show the method, and say nothing about real accuracy."
        )

    everyone = [tested for trial in trials for tested in trial.tested]
    tables = {
        name: as_table(tested.key | row for tested in everyone for row in analyse(tested, recipe.seed))
        for name, analyse in track(_ANALYSES.items(), "Analysing", len(_ANALYSES))
    }
    tables["inclusion"] = pl.concat(
        inclusion_flow(screen([source.source], RULES)).select(pl.lit(source.name).alias("data"), pl.all())
        for source in sources
    )
    tables["training"] = as_table(
        {
            "cohort": trial.training.name,
            "simulated": trial.training.simulated,
            "setting": setting,
            "threshold": threshold,
        }
        | {"stays": trial.model.facts.details["eligible_stays"], "epochs": trial.model.facts.details["epochs"]}
        for trial in trials
        for setting, threshold in trial.thresholds[COMPOSER].items()
    )
    tables["weekly"] = as_table(row for trial in trials for row in weekly_rates(trial))
    internal = max(
        (each for each in own.tested if each.kind == "internal"), key=lambda each: each.stays["septic"].sum()
    )
    tables["planted_shifts"] = as_table(planted_shifts(own.model, internal))
    tables["relevance"] = relevance_map(own.model, internal)
    tables["half_lives"] = half_lives(own.model, tables["relevance"]["variable"])
    return Study("composer", tables, notes)
