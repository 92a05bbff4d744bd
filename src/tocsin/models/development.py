"""The labelled stays that a model is developed on, and the steps that every kind of training takes over them.

Each kind fits once without each fold and once on everything. Calibration and threshold then come from the hours of
patients whom the fit never saw.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from tocsin.alerting import PLAIN_SNOOZE, Repeats
from tocsin.arrays import Floats
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.grid import Grid, build_grid
from tocsin.cohort.lookup import Lookup
from tocsin.cohort.outcomes import COUNTED_HOURS_AFTER_ONSET, IS_COUNTED, is_onset_known, is_positive, labelled_stays
from tocsin.cohort.splits import assign_folds, draw
from tocsin.errors import InputError, log
from tocsin.evaluation.ranking import auroc
from tocsin.models.abstention import Check, doubts
from tocsin.models.abstention.learning import learn_check
from tocsin.models.calibration import Calibration
from tocsin.models.facts import Facts, TrainingSource
from tocsin.models.fingerprints import fingerprints
from tocsin.models.recipe import Recipe

FOLDS = 5
MIN_STAYS_OF_EACH_KIND = 2 * FOLDS

# Hours are comparable until the odds that a stay still on record is septic have grown this many times.
_MAX_ODDS_GROWTH = 5

# Neighbouring negative hours say much the same, so most can go. Small cohorts keep more.
_ENOUGH_HOURS = 100_000

# These two bound memory: the hours of the stays that are used, and the negative ones among them that are fitted to.
MOST_HOURS, _MOST_NEGATIVE_HOURS = 8_000_000, 350_000
_HOURS = pl.col("last_hour").cast(pl.Int64) - pl.col("first_hour") + 1

_OF_EACH_HOUR = ("stay", "fold", "source", "setting", "first_hour", "onset_hour", "onset_known", "draw")


@dataclass(frozen=True)
class Sample:
    """Hours to learn from."""

    features: Floats  # A row for each hour.
    hours: pl.DataFrame  # With `stay`, `hour`, `fold` and `target`.


@dataclass(frozen=True)
class Development:
    cohorts: list[Cohort]
    recipe: Recipe
    stays: pl.DataFrame  # Numbered as `stay` in order of id, with each one's `fold` and random `draw`.

    def last_comparable_hour(self) -> int | None:
        """The last hour at which controls are still about as common as they were on arrival.

        Where the records of controls are cut short, as in PhysioNet 2019, nearly everyone left after that is septic.
        Those hours would teach that a long stay is sepsis.
        """
        ends = pl.min_horizontal("last_hour", pl.col("onset_hour") + COUNTED_HOURS_AFTER_ONSET)
        septic, controls = (
            np.sort(self.stays.filter(septic=flag).select(ends).to_numpy()[:, 0]) for flag in (True, False)
        )
        hours = np.arange(1, septic[-1] + 1)
        septic_left, controls_left = (1 - np.searchsorted(last, hours) / len(last) for last in (septic, controls))
        lopsided = hours[septic_left > _MAX_ODDS_GROWTH * controls_left]
        return int(lopsided[0]) - 1 if len(lopsided) else None

    def thinning(self, at_most: int) -> int:
        """One in how many negative hours to keep."""
        hours: int = self.stays.select(_HOURS.sum()).item()
        return max(min(hours // _ENOUGH_HOURS + 1, at_most), hours // _MOST_NEGATIVE_HOURS + 1)

    def map[Result](self, stage: Callable[[Grid, pl.DataFrame], Result], description: str) -> list[Result]:
        """A stage gets a shard's grid, and its hours that count, each with its `row`, `label` and stay's facts."""
        job = partial(_run, stage, Lookup(self.stays.select("stay_id", *_OF_EACH_HOUR)), self.recipe.horizon_hours)
        return [part for cohort in self.cohorts for part in cohort.map(job, description)]

    def sample(self, stage: Callable[[Grid, pl.DataFrame], Sample]) -> Sample:
        parts = self.map(stage, "Sampling hours")
        hours = pl.concat(part.hours for part in parts)
        # In one order, so that the model does not depend on how the stays were split into shards.
        order = hours.select(pl.arg_sort_by("stay", "hour")).to_series().to_numpy()
        return Sample(np.concatenate([part.features for part in parts])[order], hours[order])

    def check(self, variables: Iterable[str]) -> Check:
        """For a model that reads these variables."""
        return learn_check(self.cohorts, self.stays, variables, self.recipe.seed)

    def out_of_fold(
        self, stage: Callable[[Grid, pl.DataFrame], pl.DataFrame], check: Check | None
    ) -> tuple[pl.DataFrame, pl.Series]:
        """The hours as the stage returns them, with `abstain`; and the stays' fingerprints."""

        def judge(grid: Grid, hours: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
            hours = hours.with_columns(abstain=doubts(grid, check).stops_alerts[hours["row"].to_numpy()])
            return stage(grid, hours), fingerprints(grid)

        parts, seen = zip(*self.map(judge, "Calibrating"), strict=True)
        return pl.concat(parts).sort("stay", "hour"), pl.concat(seen).unique().sort()

    def facts(
        self,
        hours: pl.DataFrame,
        calibration: Calibration,
        threshold_margin: float,
        rule: str,
        repeats: Repeats = PLAIN_SNOOZE,
        **more: Any,
    ) -> Facts:
        """`hours` has each one's `risk` out of fold."""
        folds = hours.select("fold", "risk", "label").sort("fold", maintain_order=True).partition_by("fold")
        areas = [auroc(rows["risk"].to_numpy(), rows["label"].to_numpy()) for rows in folds]
        return Facts(
            preset=self.recipe.preset,
            definition=self.recipe.definition,
            horizon_hours=self.recipe.horizon_hours,
            threshold=float(calibration.risk(np.array(threshold_margin))),
            threshold_rule=rule,
            snooze_hours=repeats.snooze_hours,
            quiet_hours=repeats.quiet_hours,
            repeat_rise=repeats.rise,
            calibration=calibration,
            seed=self.recipe.seed,
            sources=[describe_source(cohort, self.stays.filter(source=at)) for at, cohort in enumerate(self.cohorts)],
            stays=self.stays.height,
            septic_stays=int(self.stays["septic"].sum()),
            fold_aurocs=[round(area, 4) for area in areas if not np.isnan(area)],
            **more,
        )


def _run[Result](stage: Callable[[Grid, pl.DataFrame], Result], known: Lookup, horizon: int, shard: Shard) -> Result:
    stays = known.rows(shard.stays["stay_id"])
    grid = build_grid(shard.with_stays(shard.stays.filter(pl.col("stay_id").is_in(stays["stay_id"].implode()))))
    rows = grid.frame().with_row_index("row").join(stays, on="stay_id", maintain_order="left").drop("stay_id")
    return stage(grid, rows.filter(IS_COUNTED).with_columns(label=is_positive(horizon)))


def develop_on(cohorts: list[Cohort], recipe: Recipe) -> Development:
    labelled = _within_memory(labelled_stays(cohorts), recipe.seed)
    stays = labelled.join(assign_folds(labelled, FOLDS, recipe.seed), on="patient_id").sort("stay_id")
    stays = stays.with_columns(
        draw(stays["stay_id"], recipe.seed + 1), onset_known=is_onset_known(recipe.horizon_hours)
    )
    check_enough(stays, recipe.horizon_hours)
    return Development(cohorts, recipe, stays.with_row_index("stay"))


def _within_memory(stays: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Whole patients at random, whatever their outcome, so that calibration holds."""
    if stays.select(_HOURS.sum()).item() <= MOST_HOURS:
        return stays
    patients = stays.group_by("patient_id").agg(hours=_HOURS.sum())
    drawn = patients.sort(draw(patients["patient_id"], seed + 2), "patient_id")
    kept = stays.join(drawn.filter(pl.col("hours").cum_sum() <= MOST_HOURS), on="patient_id", how="semi")
    counts = (f"{count:,}" for count in (MOST_HOURS, kept.height, stays.height))
    log.warning("Training takes up to %s hours, so it learns from %s of the %s stays, drawn by patient.", *counts)
    return kept


# Where onset may have been earlier than it is put, no hour before it is known to be negative.
HAS_SURE_LABEL = pl.col("label") | pl.col("onset_known")


def is_thinned_in(one_in: int) -> pl.Expr:
    """Every `target` hour, and one in so many of the others."""
    return pl.col("target") | ((pl.col("hour") + pl.col("draw")) % one_in == 0)


def check_enough(stays: pl.DataFrame, horizon: int, which: str = "to train on") -> None:
    onsets, controls = stays.filter("septic", "onset_known").height, stays.filter(~pl.col("septic")).height
    if min(onsets, controls) < MIN_STAYS_OF_EACH_KIND:
        raise InputError(
            f"Too few stays {which}: {onsets:,} whose sepsis starts over {horizon} hours into the record, "
            f"and {controls:,} without sepsis. It takes {MIN_STAYS_OF_EACH_KIND} of each, and hundreds to do well."
        )


def check_learnable(sample: Sample, last_hour: int | None) -> None:
    if sample.hours.filter("target")["fold"].n_unique() < 2:
        cause = "the records end before it" if last_hour is None else f"stays without it mostly end by hour {last_hour}"
        raise InputError(f"Too few hours just before sepsis can be compared with hours without it: {cause}.")


def describe_source(cohort: Cohort, stays: pl.DataFrame) -> TrainingSource:
    arrival = pl.col("time_zero").dt.date() if cohort.provenance.clock != "offsets" else pl.lit(None)
    return TrainingSource(
        source=cohort.provenance.source,
        definition=cohort.provenance.definition,
        stays=stays.height,
        **stays.select(first_date=arrival.min(), last_date=arrival.max()).row(0, named=True),
    )
