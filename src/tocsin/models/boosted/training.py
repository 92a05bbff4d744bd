"""Training: trees on all the stays, and calibration and a threshold from trees that never saw the stay."""

from functools import partial

import numpy as np
import polars as pl

from tocsin.alerting import SNOOZE_HOURS
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.outcomes import is_positive, labelled_stays
from tocsin.cohort.splits import assign_folds, draw
from tocsin.errors import InputError
from tocsin.models.abstention import unobserved
from tocsin.models.boosted.bounds import Bounds
from tocsin.models.boosted.features import ROW, compute_features
from tocsin.models.boosted.forest import Forest, parse_forest
from tocsin.models.boosted.model import BoostedModel
from tocsin.models.boosted.presets import PRESETS
from tocsin.models.boosted.sample import draw_sample, last_comparable_hour, training_hours
from tocsin.models.boosted.trees import grow_trees
from tocsin.models.calibration import fit_calibration
from tocsin.models.facts import Facts, TrainingSource
from tocsin.models.fingerprints import fingerprints
from tocsin.models.recipe import Recipe
from tocsin.models.thresholds import threshold_for_sensitivity, threshold_for_utility
from tocsin.progress import track

_FOLDS = 5
MIN_STAYS_OF_EACH_KIND = 2 * _FOLDS


def train_boosted(cohorts: list[Cohort], recipe: Recipe) -> BoostedModel:
    preset, seed, horizon = PRESETS[recipe.preset], recipe.seed, recipe.horizon_hours
    labelled = labelled_stays(cohorts)
    stays = labelled.join(assign_folds(labelled, _FOLDS, seed), on="patient_id").sort("stay_id")
    stays = stays.select(
        *(
            "stay_id",
            "fold",
            "septic",
            "first_hour",
            "last_hour",
            "onset_hour",
            draw(stays["stay_id"], seed + 1),
        ),
        horizon=horizon,
        onset_known=~is_positive(horizon, pl.col("first_hour")),
    ).with_row_index("stay")
    _check_enough(stays, horizon)

    last_hour = None if preset.for_utility else last_comparable_hour(stays)
    sample = draw_sample(cohorts, stays, last_hour, preset.for_utility)
    _check_learnable(sample.hours, last_hour)
    # The last round leaves out a fold that does not exist, and so trains on every patient.
    *without_fold, trees = [
        grow_trees(sample, sample.hours["fold"].to_numpy() != fold, preset, seed)
        for fold in track(range(_FOLDS + 1), "Growing trees", _FOLDS + 1)
    ]

    stage = partial(_out_of_fold, stays=stays, without_fold=[parse_forest(text, ROW) for text in without_fold])
    parts, seen = zip(*(part for cohort in cohorts for part in cohort.map(stage, "Calibrating")), strict=True)
    hours = pl.concat(parts).sort("stay", "hour")
    margins = hours["margin"].to_numpy()
    if preset.for_utility:
        bounds, (at_threshold, rule) = None, threshold_for_utility(hours.with_columns(risk="margin"))
    else:
        bounds, (floor, ceiling) = Bounds(), hours.select("floor", "ceiling").to_numpy().T
        # The bounds move with the threshold, so some hours are high, or low, wherever it is set.
        decided = np.select([floor >= 0, ceiling < 0], [margins.max(), -np.inf], margins)
        at_threshold, rule = threshold_for_sensitivity(hours.with_columns(risk=decided))
        margins = at_threshold + (margins - at_threshold).clip(floor, ceiling)
    calibration = fit_calibration(margins, hours["label"].to_numpy())

    facts = Facts(
        preset=recipe.preset,
        definition=recipe.definition,
        horizon_hours=horizon,
        threshold=float(calibration.risk(np.array(at_threshold))),
        threshold_rule=rule,
        snooze_hours=SNOOZE_HOURS,
        calibration=calibration,
        seed=seed,
        sources=[_describe(cohort, labelled.filter(source=at)) for at, cohort in enumerate(cohorts)],
        stays=stays.height,
        septic_stays=int(stays["septic"].sum()),
        last_training_hour=last_hour,
    )
    return BoostedModel(facts, trees, bounds, pl.concat(seen).unique().sort())


def _check_enough(stays: pl.DataFrame, horizon: int) -> None:
    onsets, controls = stays.filter("septic", "onset_known").height, stays.filter(~pl.col("septic")).height
    if min(onsets, controls) < MIN_STAYS_OF_EACH_KIND:
        raise InputError(
            f"Too few stays to train on: {onsets:,} whose sepsis starts over {horizon} hours into the record, "
            f"and {controls:,} without sepsis. It takes {MIN_STAYS_OF_EACH_KIND} of each, and hundreds to do well."
        )


def _check_learnable(hours: pl.DataFrame, last_hour: int | None) -> None:
    if hours.filter("target")["fold"].n_unique() < 2:
        cause = "the records end before it" if last_hour is None else f"stays without it mostly end by hour {last_hour}"
        raise InputError(f"Too few hours just before sepsis can be compared with hours without it: {cause}.")


def _out_of_fold(shard: Shard, stays: pl.DataFrame, without_fold: list[Forest]) -> tuple[pl.DataFrame, pl.Series]:
    """Each counted hour's margin and bounds, and the fingerprints of the shard's training stays."""
    grid, hours = training_hours(shard, stays)
    features, rows, folds = compute_features(grid), hours["row"].to_numpy(), hours["fold"].to_numpy()
    margins = np.empty(hours.height)
    for fold, forest in enumerate(without_fold):
        margins[folds == fold] = forest.margins(features.take(rows[folds == fold], axis=1))
    hours = hours.select("stay", "hour", "label", "onset_hour", "onset_known")
    is_labelled = grid.stays["stay_id"].is_in(stays["stay_id"].implode())
    floor, ceiling = Bounds().around_threshold(features)
    hours = hours.with_columns(margin=margins, floor=floor[rows], ceiling=ceiling[rows], abstain=unobserved(grid)[rows])
    return hours, fingerprints(grid).filter(is_labelled)


def _describe(cohort: Cohort, stays: pl.DataFrame) -> TrainingSource:
    arrival = pl.col("time_zero").dt.date() if cohort.provenance.clock != "offsets" else pl.lit(None)
    return TrainingSource(
        source=cohort.provenance.source,
        definition=cohort.provenance.definition,
        stays=stays.height,
        **stays.select(first_date=arrival.min(), last_date=arrival.max()).row(0, named=True),
    )
