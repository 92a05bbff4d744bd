"""Adapting a model, from a site's cohort to the model that should be used there and the evidence for it."""

from dataclasses import replace
from typing import Any

import polars as pl
from pydantic import BaseModel, Field, SkipValidation

from tocsin.cohort import Cohort, Shard
from tocsin.errors import InputError
from tocsin.models.abstention import UNOBSERVED
from tocsin.models.adaptation.choice import MOSTLY, WORKING, Choice, Method, choose_model, choose_threshold
from tocsin.models.adaptation.comparison import Comparison, compare
from tocsin.models.adaptation.patients import in_quarters, list_patients, only, with_fingerprints_of
from tocsin.models.adaptation.site import Difference, find_differences, summarise, with_summary
from tocsin.models.development import describe_source
from tocsin.models.guarantees import MIN_PATIENTS, Guarantee
from tocsin.models.summary import Summary
from tocsin.models.trained import TrainedModel


class Adaptation(BaseModel, frozen=True, arbitrary_types_allowed=True):
    model: SkipValidation[TrainedModel] = Field(exclude=True, repr=False)  # The original, if it was kept.
    model_id: str
    parent_id: str
    method: Method
    reasons: list[str]
    threshold: float
    guarantee: Guarantee | None
    left_out: int  # Stays of patients whom the parent was trained on.
    known: Summary | None  # Of the parent's own data, if it has a summary.
    site: Summary
    differences: list[Difference]
    comparison: Comparison | None  # None where there was nothing to try.


def adapt_model(
    model: TrainedModel,
    site: Cohort,
    labelled: bool,
    guarantee: Guarantee | None,
    seed: int,
    definition: dict[str, Any] | None = None,
) -> Adaptation:
    """`definition` has the settings that made the site's labels, if tocsin made them."""
    if not labelled:
        site = site.then(lambda shard: replace(shard, labels=shard.labels.clear()))
    everyone = list_patients([site], model.horizon_hours, model.trained_on, seed)
    patients, left_out = everyone.filter(~pl.col("seen")), int(everyone.filter("seen")["stays"].sum())
    _check_enough(site, patients.height, left_out)
    unseen, known = only([site], patients), model.facts.summary
    here = summarise(model, unseen, known)
    if labelled or guarantee:
        _check_sound(site, here)
    try:
        if labelled:
            choice = choose_model(model, site, patients, guarantee, seed)
        else:
            choice = choose_threshold(model, site, patients, guarantee) if guarantee else Choice(model, "kept", [])
    except InputError as error:
        if not left_out:
            raise
        besides = f"Not counted: {left_out:,} stays of patients whom the model was trained on."
        raise InputError(f"{error} {besides}") from error

    adapted, reasons = choice.model, choice.reasons
    if model.facts.guarantee not in (None, guarantee):
        reasons = [*reasons, f"The model's old guarantee, that it {model.facts.guarantee}, does not cover this site."]
    if choice.method != "kept":
        adapted = replace(adapted, facts=adapted.facts.model_copy(update={"parent": model.model_id}))
        # Outcomes that were never looked at can still be used to judge the model, or to adapt it again.
        if labelled:
            adapted = _with_source(adapted, site, in_quarters(patients, *WORKING), definition)
        adapted = with_summary(adapted, unseen)
    (held_out,) = only([site], in_quarters(patients, 0))
    return Adaptation(
        model=adapted,
        model_id=adapted.model_id,
        parent_id=model.model_id,
        method=choice.method,
        reasons=reasons,
        threshold=adapted.facts.threshold,
        guarantee=guarantee,
        left_out=left_out,
        known=known,
        site=here,
        differences=find_differences(known, here) if known else [],
        comparison=compare(model, adapted, held_out, labelled, seed) if labelled or guarantee else None,
    )


def _with_source(
    model: TrainedModel, site: Cohort, patients: pl.DataFrame, definition: dict[str, Any] | None
) -> TrainedModel:
    def arrivals(shard: Shard) -> pl.DataFrame:
        return shard.stays.select("time_zero")

    stays, facts = pl.concat(site.only(patients["patient_id"]).map(arrivals, "Reading")), model.facts
    changes = {
        "definition": definition,
        "sources": [*facts.sources, describe_source(site, stays)],
        "stays": facts.stays + stays.height,
        "septic_stays": facts.septic_stays + int(patients["septic_stays"].sum()),
        "fold_aurocs": [],  # They were the parent's, at another hospital.
    }
    return replace(
        model, facts=facts.model_copy(update=changes), trained_on=with_fingerprints_of(patients, model.trained_on)
    )


def _check_sound(site: Cohort, here: Summary) -> None:
    """A model fitted to a broken feed would be wrong on the day that it is mended."""
    doubted, observed = here.indeterminate - here.unobserved, 1 - here.unobserved
    if doubted >= MOSTLY * observed:
        cause = next(iter(here.doubts), UNOBSERVED)
        raise InputError(
            f"{site.provenance.name}: the model cannot judge {here.indeterminate:.0%} of its hours, so nothing was "
            f'saved. The commonest reason is "{cause}". `tocsin adapt --no-labels` alone shows what differs.'
        )


def _check_enough(site: Cohort, patients: int, left_out: int) -> None:
    if patients < MIN_PATIENTS:
        besides = f", besides {left_out:,} stays of patients whom the model was trained on" if left_out else ""
        raise InputError(
            f"{site.provenance.name}: too few patients to adapt to, so nothing was saved. It takes {MIN_PATIENTS}, "
            f"and there are {patients}{besides}."
        )
