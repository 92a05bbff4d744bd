"""Choosing among the original model, a recalibrated one and a fine-tuned one. Quarter 0 is never looked at."""

from typing import Literal, NamedTuple

import polars as pl

from tocsin.cohort import Cohort
from tocsin.errors import InputError
from tocsin.evaluation.resampling import Row
from tocsin.models.adaptation import methods
from tocsin.models.adaptation.patients import QUARTERS, check_can_guarantee, in_quarters, only
from tocsin.models.adaptation.rehearsal import Rehearsal, rehearse
from tocsin.models.boosted.model import BoostedModel
from tocsin.models.development import MIN_STAYS_OF_EACH_KIND, develop_on
from tocsin.models.guarantees import Guarantee
from tocsin.models.recipe import Recipe
from tocsin.models.trained import TrainedModel

Method = Literal["kept", "new threshold", "recalibrated", "fine-tuned"]

WORKING, _JUDGING = (1, 2, 3), 1

MIN_ONSETS = QUARTERS * MIN_STAYS_OF_EACH_KIND
MIN_ONSETS_TO_FINE_TUNE = 100

# A chart, or a site, is taken for broken once this share of its hours is indeterminate.
MOSTLY = 0.5

_UNMEASURED = (
    "A tight budget can miss most sepsis, and without outcomes nothing below shows how much. Before the model is used "
    "on patients, score stays that have outcomes and run `tocsin evaluate`."
)


class Choice(NamedTuple):
    model: TrainedModel
    method: Method
    reasons: list[str]


def choose_threshold(model: TrainedModel, site: Cohort, patients: pl.DataFrame, guarantee: Guarantee) -> Choice:
    check_can_guarantee(guarantee, patients, *WORKING)
    rehearsal = rehearse(model, only([site], in_quarters(patients, *WORKING)))
    return Choice(rehearsal.guaranteed(model.facts.calibration, guarantee), "new threshold", [_UNMEASURED])


def choose_model(
    model: TrainedModel, site: Cohort, patients: pl.DataFrame, guarantee: Guarantee | None, seed: int
) -> Choice:
    _check_enough(patients, model.horizon_hours)
    if guarantee:
        check_can_guarantee(guarantee, patients, *WORKING)
    working = in_quarters(patients, *WORKING)
    original, obstacle = rehearse(model, only([site], working)), _against_fine_tuning(model, patients, guarantee)
    tuned, verdict = (None, obstacle) if obstacle else _try_fine_tuning(original, site, patients, seed)
    if tuned:
        # One quarter's onsets are too few to set a threshold by, so the others are scored out of fold too.
        others = [_tuned_without(each, original, site, patients, seed)[0] for each in WORKING if each != _JUDGING]
        choice = Choice(methods.recalibrated(tuned, *others), "fine-tuned", [verdict])
    else:
        helps, verdicts = _try_recalibration(original, working, guarantee, seed)
        model = methods.recalibrated(original) if helps else model
        choice = Choice(
            model, "recalibrated" if helps else "new threshold" if guarantee else "kept", [verdict, *verdicts]
        )
    if not guarantee:
        return choice
    # The patients who set the threshold also chose between two sets of trees, if there were two.
    held = (tuned or original).guaranteed(choice.model.facts.calibration, guarantee, models=1 if obstacle else 2)
    return choice._replace(model=held)


def _try_recalibration(
    original: Rehearsal, patients: pl.DataFrame, guarantee: Guarantee | None, seed: int
) -> tuple[bool, list[str]]:
    """It helps if it gives truer risks, or if the old threshold is off its aim."""
    gain = methods.calibration_gain(original, patients, seed)
    verdicts = [_verdict("A new calibration", "log loss per 1,000 hours", gain, ".2f")]
    if guarantee or original.model.facts.preset == "challenge":
        return methods.is_clear(gain), verdicts
    caught, is_off = methods.share_caught(original)
    judged = "is clearly not 80%" if is_off else "is within chance of 80%. --sensitivity sets one with a guarantee"
    verdicts.append(f"The old threshold catches {caught:.0%} of septic stays here, which {judged}.")
    return methods.is_clear(gain) or is_off, verdicts


def _try_fine_tuning(
    original: Rehearsal, site: Cohort, patients: pl.DataFrame, seed: int
) -> tuple[Rehearsal | None, str]:
    """The fine-tuned model on patients whom its trees never saw, if it ranks their hours better."""
    tuned, last_hour = _tuned_without(_JUDGING, original, site, patients, seed)
    gain = methods.ranking_gain(original, tuned, in_quarters(patients, _JUDGING)["patient_id"], last_hour, seed)
    return tuned if methods.is_clear(gain) else None, _verdict("Fine-tuning", "AUROC", gain, ".3f")


def _tuned_without(
    quarter: int, original: Rehearsal, site: Cohort, patients: pl.DataFrame, seed: int
) -> tuple[Rehearsal, int | None]:
    """That quarter under trees grown on the other two, and the last hour that they learned from."""
    model, growing = original.model, in_quarters(patients, *(each for each in WORKING if each != quarter))
    assert isinstance(model, BoostedModel)
    sound = original.hours.group_by("patient_id").agg(pl.mean("abstain")).filter(pl.col("abstain") < MOSTLY)
    recipe = Recipe(seed=seed, horizon_hours=model.horizon_hours)
    development = develop_on(only([site], growing.join(sound, on="patient_id")), recipe)
    last_hour = development.last_comparable_hour()
    tuned = methods.fine_tuned(model, development, last_hour)
    return rehearse(tuned, only([site], in_quarters(patients, quarter))), last_hour


def _against_fine_tuning(model: TrainedModel, patients: pl.DataFrame, guarantee: Guarantee | None) -> str | None:
    if not isinstance(model, BoostedModel) or model.facts.preset != "default":
        return "Only the default boosted model can be fine-tuned."
    if (onsets := patients.filter(pl.col("onsets") > 0).height) < MIN_ONSETS_TO_FINE_TUNE:
        return (
            f"Fine-tuning takes {MIN_ONSETS_TO_FINE_TUNE} septic patients with a known onset, and there are {onsets}."
        )
    try:
        if guarantee:
            check_can_guarantee(guarantee, patients, _JUDGING, models=2)
    except InputError:
        return "Fine-tuning would leave too few patients for the guarantee."
    return None


def _verdict(method: str, figure: str, gain: Row, form: str) -> str:
    if gain["gain"] is None:
        return f"{method} cannot be judged on these patients."
    value, low, high = (f"{gain[key]:{form}}" for key in ("gain", "gain_low", "gain_high"))
    helps = "helps" if methods.is_clear(gain) else "does not clearly help"
    return f"{method} {helps}: on held-out patients it gains {value} ({low} to {high}) in {figure}."


def _check_enough(patients: pl.DataFrame, horizon: int) -> None:
    onsets, controls = patients.select((pl.col("onsets", "controls") > 0).sum()).row(0)
    if min(onsets, controls) < MIN_ONSETS:
        raise InputError(
            f"Too few patients to adapt to, so nothing was saved: {onsets:,} whose sepsis starts over {horizon} hours "
            f"into the record, and {controls:,} without sepsis. It takes {MIN_ONSETS} of each. With --no-labels you "
            "can still see what differs, and set an alert budget."
        )
