"""The ways to fit a model to a site's outcomes, and the tests that each must pass on patients it was not fitted on."""

from dataclasses import replace

import numpy as np
import polars as pl

from tocsin.arrays import Floats
from tocsin.evaluation.burden import TARGET_CAUGHT, walk_to_onset
from tocsin.evaluation.ranking import auroc_statistic
from tocsin.evaluation.resampling import Row, Statistic, difference, estimates, ratio
from tocsin.models.adaptation.rehearsal import Rehearsal
from tocsin.models.adaptation.retuning import retuned, threshold_margin
from tocsin.models.boosted.model import BoostedModel
from tocsin.models.boosted.presets import PRESETS
from tocsin.models.boosted.sample import draw_sample
from tocsin.models.boosted.trees import grow_trees
from tocsin.models.calibration import Calibration, fit_calibration
from tocsin.models.development import Development, check_learnable
from tocsin.models.thresholds import threshold_for_sensitivity, threshold_for_utility
from tocsin.models.trained import TrainedModel

_MORE_TREES = 150

# A gain must be this many standard errors, which chance alone gives one time in ten.
_CLEAR = 1.28
_ERRORS_IN_AN_INTERVAL = 2 * 1.96
_OFF_TARGET_CHANCE = 0.05


def fine_tuned(model: BoostedModel, development: Development, last_hour: int | None) -> BoostedModel:
    """More trees on top of the old. Its calibration and threshold are still the old ones."""
    sample = draw_sample(development, last_hour, False)
    check_learnable(sample, last_hour)
    preset, rows = replace(PRESETS["default"], rounds=_MORE_TREES), np.ones(sample.hours.height, np.bool_)
    return replace(model, trees=grow_trees(sample, rows, preset, development.recipe.seed, start=model.trees))


def recalibrated(rehearsal: Rehearsal, *others: Rehearsal) -> TrainedModel:
    """With the calibration and the threshold that `train` would give it on these patients, and on the others'."""
    parts = (each.hours.with_columns(part=number) for number, each in enumerate((rehearsal, *others)))
    rehearsal = replace(rehearsal, hours=pl.concat(parts).with_columns(stay=pl.struct("part", "stay").rle_id()))
    model, hours = rehearsal.model, _against_threshold(rehearsal)
    if model.facts.preset == "challenge":
        at, rule = threshold_for_utility(hours)[0], "which gives the best Challenge utility at the new site"
    else:
        at, rule = threshold_for_sensitivity(hours, model.facts.repeats)
        rule = rule.replace("training stays, out of fold", "stays at the new site")
    return retuned(model, _calibration(rehearsal.labelled(at)), at, threshold_rule=rule, guarantee=None)


def ranking_gain(old: Rehearsal, new: Rehearsal, patients: pl.Series, last_hour: int | None, seed: int) -> Row:
    """In AUROC. Hours past `last_hour` would reward a model for telling the length of a record."""

    def area(rehearsal: Rehearsal) -> Statistic:
        hours = rehearsal.labelled(threshold_margin(recalibrated(rehearsal)))
        hours = hours.filter(pl.col("patient_id").is_in(patients.implode()), pl.col("hour") <= (last_hour or np.inf))
        owners = hours["patient_id"].rank("dense").cast(pl.Int64) - 1
        return auroc_statistic(hours["risk"].to_numpy(), hours["label"].to_numpy(), owners.to_numpy(), len(patients))

    return estimates({"gain": difference(area(new), area(old))}, len(patients), seed)


def calibration_gain(rehearsal: Rehearsal, patients: pl.DataFrame, seed: int) -> Row:
    """In log loss for each 1,000 hours. Each quarter is judged by a curve fitted to the others."""
    hours = rehearsal.labelled(threshold_margin(rehearsal.model))
    hours = hours.join(patients.select("patient_id", "quarter"), on="patient_id", maintain_order="left")
    margins, labels, quarters, owners = (each.to_numpy() for each in hours["risk", "label", "quarter", "patient"])

    def loss(calibration: Calibration) -> Floats:
        return np.asarray(
            np.logaddexp(0, np.where(labels, -1, 1) * (calibration.slope * margins + calibration.intercept))
        )

    gain = loss(rehearsal.model.facts.calibration)
    for quarter in np.unique(quarters):
        gain -= loss(_calibration(hours.filter(quarters != quarter))) * (quarters == quarter)
    return estimates({"gain": ratio(1000 * gain, np.ones(len(gain)), owners, patients.height)}, patients.height, seed)


def is_clear(gain: Row) -> bool:
    if gain["gain"] is None:
        return False
    return bool(gain["gain"] > _CLEAR * (gain["gain_high"] - gain["gain_low"]) / _ERRORS_IN_AN_INTERVAL)


def share_caught(rehearsal: Rehearsal) -> tuple[float, bool]:
    """Of septic stays, by the model's threshold; and whether that is clearly not the share that `train` aims for."""
    from scipy.stats import binomtest

    walk, at = walk_to_onset(_against_threshold(rehearsal)), np.array([threshold_margin(rehearsal.model)])
    caught = walk.count(at, rehearsal.model.facts.repeats).stays_caught
    test = binomtest(caught.item(), int(walk.septic.sum()), TARGET_CAUGHT)
    return test.statistic, test.pvalue < _OFF_TARGET_CHANCE


def _against_threshold(rehearsal: Rehearsal) -> pl.DataFrame:
    """With a `risk` that is over any threshold's margin in just the hours that would be high there."""
    margin = pl.col("margin") - pl.col("offset")
    decided = pl.when(pl.col("floor") >= 0).then(margin.max()).when(pl.col("ceiling") < 0).then(-np.inf)
    hours = rehearsal.labelled(0)
    calibrated = rehearsal.model.facts.calibration.risk(hours["margin"].to_numpy())
    return hours.with_columns(risk=decided.otherwise(margin), calibrated=calibrated)


def _calibration(hours: pl.DataFrame) -> Calibration:
    return fit_calibration(hours["risk"].to_numpy(), hours["label"].to_numpy())
