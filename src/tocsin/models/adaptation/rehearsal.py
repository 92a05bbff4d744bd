"""A model's hours at a site, kept in a form that can be replayed at any threshold without scoring them again."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from tocsin.alerting.pauses import treatment_pauses
from tocsin.alerting.policy import Signals
from tocsin.arrays import Floats, offsets
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.grid import Grid, Rows, Series, build_grid
from tocsin.cohort.outcomes import IS_COUNTED, is_onset_known, is_positive, stay_outcomes
from tocsin.evaluation.burden import IS_IN_TIME
from tocsin.models.abstention import doubts
from tocsin.models.adaptation.retuning import (
    HIGH_FROM,
    LEAST_RISK,
    bounds_of,
    retuned,
    threshold_margin,
    with_bounds_for,
)
from tocsin.models.boosted.bounds import Bounds
from tocsin.models.boosted.features import compute_features
from tocsin.models.boosted.model import BoostedModel
from tocsin.models.calibration import Calibration
from tocsin.models.guarantees import Counts, Guarantee, guaranteed_threshold
from tocsin.models.judgement import judge
from tocsin.models.trained import TrainedModel

# Between the thresholds that are tried, as a margin. It changes the alert rate by about 2%.
_STEP = 0.02
_FAR_BELOW = -100.0


@dataclass(frozen=True)
class Rehearsal:
    model: TrainedModel
    grid: Grid  # For the alert policy, which reads no measurements.
    hours: pl.DataFrame  # A row for each of the grid's, with its `margin` before any bounds.
    pauses: pl.DataFrame

    def margins(self, at: float, bounds: Bounds | None = None) -> Floats:
        """The boosted model's bounds move with the threshold. They are its own, unless others are given."""
        names = "margin", f"floor {bounds.high_from}" if bounds else "floor", "ceiling"
        margin, floor, ceiling = (self.hours[name].to_numpy() for name in names)
        return np.asarray(at + (margin - at).clip(floor, ceiling))

    def labelled(self, at: float) -> pl.DataFrame:
        """The hours that accuracy is counted on, with the bounded margin as `risk`."""
        return self.hours.with_columns(risk=self.margins(at)).filter(pl.col("septic").is_not_null(), IS_COUNTED)

    @cached_property
    def _catching(self) -> pl.DataFrame:
        rows = self.hours.with_row_index("row")
        return rows.filter("onset_known", IS_IN_TIME, pl.col("hour") < pl.col("onset_hour")).select("row", "stay")

    def count(self, calibration: Calibration, at: float) -> Counts:
        """Under the whole alert policy: repeats, transfers, and pauses for treatment."""
        model = retuned(with_bounds_for(self.model, at), calibration, at)
        policy, risk = model.policy, calibration.risk(self.margins(at, bounds_of(model)))
        news2, abstain, doubted = (each.to_numpy() for each in self.hours["news2", "abstain", "doubted"])
        signals = Signals(risk, news2, abstain | (doubted & ~policy.is_over(self.grid, risk)))
        alert, stays = policy.apply(self.grid, signals, self.pauses).hours["alert"].to_numpy(), self.grid.stays
        rows, stay = (each.to_numpy() for each in self._catching)
        by_stay = (
            stays["onset_known"].to_numpy(),
            np.bincount(stay, alert[rows], stays.height) > 0,
            np.diff(self.grid.rows.starts),
            np.bincount(self.grid.stay_of_row[alert], minlength=stays.height),
        )
        return Counts(*(np.bincount(stays["patient"].to_numpy(), amounts).astype(np.float64) for amounts in by_stay))

    def guaranteed(self, calibration: Calibration, guarantee: Guarantee, models: int = 1) -> TrainedModel:
        # Beyond these ends no hour changes sides, so the patients have no say in which thresholds are tried.
        margins = (self.hours["margin"] - self.hours["offset"]).to_numpy()
        thresholds = np.arange(margins.min() // _STEP - 1, margins.max() // _STEP + 3) * _STEP
        at = guaranteed_threshold(guarantee, thresholds.tolist(), partial(self.count, calibration), models)
        model, rule = with_bounds_for(self.model, at), f"which {guarantee}"
        if (bounds := bounds_of(model)) and bounds.high_from > HIGH_FROM[0]:
            rule += f"; vital signs alert by themselves from {bounds.high_from:g} points, in place of {HIGH_FROM[0]:g}"
        if not guarantee.sensitivity:
            rule += f"; {_describe_catch(self.count(calibration, at))}"
        return retuned(model, calibration, at, threshold_rule=rule, guarantee=guarantee)


def _describe_catch(counts: Counts) -> str:
    """A budget is met by missing sepsis, so it is never stated without its price."""
    if not counts.septic.any():
        return "how much sepsis it misses was not measured"
    return f"it catches {counts.caught.sum():,.0f} of the {counts.septic.sum():,.0f} septic stays that it was set on"


def rehearse(model: TrainedModel, cohorts: list[Cohort]) -> Rehearsal:
    parts = [part for cohort in cohorts for part in cohort.map(partial(_rehearse, model), "Scoring") if part]
    stays = pl.concat(part.grid.stays for part in parts).with_row_index("stay")
    stays = stays.with_columns(
        patient=pl.col("patient_id").rank("dense").cast(pl.Int64) - 1,
        onset_known=(pl.col("septic") & is_onset_known(model.horizon_hours)).fill_null(False),
    )
    hours = pl.concat(part.hours for part in parts)
    lengths = np.concatenate([np.diff(part.grid.rows.starts) for part in parts])
    grid = replace(parts[0].grid, stays=stays, rows=Rows(offsets(lengths), hours["hour"].to_numpy(writable=True)))
    own = [model.facts.calibration.margin(each) for each in model.policy.thresholds(stays["setting"])]
    facts = stays.select("stay", "patient", "patient_id", "septic", "onset_hour", "onset_known")
    hours = hours.hstack(facts.with_columns(offset=np.array(own) - threshold_margin(model))[grid.stay_of_row])
    pauses = pl.concat(part.pauses for part in parts)
    return Rehearsal(model, grid, hours.with_columns(label=is_positive(model.horizon_hours)), pauses)


def _rehearse(model: TrainedModel, shard: Shard) -> Rehearsal | None:
    if shard.stays.is_empty():
        return None
    grid, pauses = build_grid(shard), treatment_pauses(shard)
    # At the lowest threshold, the hours left indeterminate are those that could never alert.
    eager = retuned(model, model.facts.calibration, _FAR_BELOW)
    limits = {"floor": np.full(len(grid), -np.inf), "ceiling": np.full(len(grid), np.inf)}
    if isinstance(model, BoostedModel) and model.bounds:
        eager, features = replace(model, facts=eager.facts, bounds=None), compute_features(grid)
        limits["floor"], limits["ceiling"] = model.bounds.around_threshold(features)
        for points in HIGH_FROM:
            limits[f"floor {points}"], _ = replace(model.bounds, high_from=points).around_threshold(features)
    judged = judge(grid, eager, pauses).hours
    risk, calibration = judged["risk"].to_numpy().clip(LEAST_RISK, 1 - LEAST_RISK), model.facts.calibration
    hours = judged.select(
        "hour",
        "news2",
        abstain=pl.col("status") == "indeterminate",
        doubted=doubts(grid, model.check).reason.is_not_null(),  # Indeterminate unless high.
        margin=(np.log(risk / (1 - risk)) - calibration.intercept) / calibration.slope,
        **limits,
    )
    no_cells = Series(*np.empty((len(Series._fields), 0), np.int64))
    return Rehearsal(model, replace(grid, stays=stay_outcomes(shard), cells=no_cells), hours, pauses)
