"""The robustness study, from the data to its tables."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import ceil

from tocsin.cohort import Cohort, Shard
from tocsin.errors import InputError
from tocsin.evaluation.resampling import Row
from tocsin.models import Model, Recipe, train_model
from tocsin.studies.hospitals import Group, distinct_sources, hospitals
from tocsin.studies.results import Study, as_table
from tocsin.studies.robustness.accuracy import MIN_ONSETS, accuracy, score_both
from tocsin.studies.robustness.charting import charting_changes
from tocsin.studies.robustness.damage import damage_rows, sample_of
from tocsin.studies.robustness.other_alerts import hidden_sepsis, late_onsets, with_other_alerts

CLEAN, OTHER_HOSPITAL, OUTSIDE = "Clean data", "The other hospital", "Outside checks"

# The held-out stays are kept in memory and scored many times over, so their number is bounded.
_HELD_OUT_ONE_IN = 3
_MAX_HELD_OUT_STAYS = 15_000
_DAMAGED_STAYS = 600


def study_robustness(cohorts: list[Cohort], recipe: Recipe) -> Study:
    """The first cohort is trained on. The others are only scored."""
    notes: list[str] = []
    own, *outside = distinct_sources(cohorts, notes)
    one_in = max(_HELD_OUT_ONE_IN, ceil(own.stays.height / _MAX_HELD_OUT_STAYS))
    training, held_out = own.hold_out(one_in, recipe.seed)
    try:
        model = train_model([training.cohort], recipe)
    except InputError as refusal:
        raise InputError(f"{own.name}, with one patient in {one_in} held out: {refusal}") from refusal

    sites = hospitals([own])
    rows = held_out_rows(model, held_out, sites, recipe.seed)
    rows["conditions"] += _other_hospital(sites, recipe, notes)
    rows["conditions"] += (_condition(OUTSIDE, each.name, each.cohort, model, recipe.seed) for each in outside)
    uses = [("training", training), ("held out", held_out), *(("outside check", each) for each in outside)]
    rows["data"] = [_describe(use, group) for use, group in uses]
    rows["model"] = [{"kind": recipe.kind, "threshold": model.policy.threshold, **model.policy.repeats._asdict()}]
    if rows["conditions"][0]["early_onsets"] < MIN_ONSETS:
        notes.append(f"The held-out patients have under {MIN_ONSETS} early onsets, too few for most figures.")
    return Study("robustness", {name: as_table(table) for name, table in rows.items()}, notes)


def held_out_rows(model: Model, held_out: Group, sites: list[Group], seed: int) -> dict[str, list[Row]]:
    cohort = _in_memory(held_out.cohort)
    clean = score_both(cohort, model)
    clean = replace(clean, model=with_other_alerts(clean.model, cohort, model.policy))
    places = {"All held-out stays": clean}
    if len(sites) > 1:
        places |= {site.name: part for site in sites if (part := clean.only(site.stays)).model.height}

    conditions = [{"group": CLEAN, "condition": name} | accuracy(scored, seed) for name, scored in places.items()]
    for group, changes in charting_changes(seed).items():
        conditions += (_condition(group, name, cohort.then(change), model, seed) for name, change in changes.items())
    return {
        "conditions": conditions,
        "damage": list(damage_rows(model, sample_of(cohort, held_out.stays, _DAMAGED_STAYS, seed), seed)),
        "hidden_sepsis": [{"stays": name} | hidden_sepsis(scored.model, seed) for name, scored in places.items()],
        "late_onsets": list(late_onsets(clean.model, seed)),
    }


def _condition(group: str, name: str, cohort: Cohort, model: Model, seed: int) -> Row:
    return {"group": group, "condition": name} | accuracy(score_both(cohort, model), seed)


def _other_hospital(sites: list[Group], recipe: Recipe, notes: list[str]) -> Iterator[Row]:
    if len(sites) == 1:
        notes.append(f"{sites[0].name} has one site, or names none, so no model was moved between its hospitals.")
        return
    for here, there in (sites, sites[::-1]):
        try:
            model = train_model([here.cohort], recipe)
        except InputError as refusal:
            notes.append(f"No model was trained at {here.name} alone. {refusal}")
        else:
            yield _condition(OTHER_HOSPITAL, f"{here.name} to {there.name}", there.cohort, model, recipe.seed)


def _describe(use: str, group: Group) -> Row:
    return {
        "data": group.name,
        "use": use,
        "definition": group.source.provenance.definition,
        "stays": group.stays.height,
        "septic_stays": group.septic_stays,
    }


def _in_memory(cohort: Cohort) -> Cohort:
    def same(shard: Shard) -> Shard:
        return shard

    return replace(cohort, loaders=[partial(same, shard) for shard in cohort.map(same, "Reading")])
