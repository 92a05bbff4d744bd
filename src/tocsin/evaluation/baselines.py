"""What a score must beat to be worth anything: NEWS2, chance, elapsed time and a blind timer."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from tocsin.alerting import SNOOZE_HOURS
from tocsin.evaluation.batches import selected, stay_starts
from tocsin.evaluation.burden import IS_IN_TIME, TARGET_CAUGHT, Walk, cheapest_point, per_100_days
from tocsin.evaluation.figures import Score
from tocsin.evaluation.resampling import point

Figures = dict[str, float | None]

# A slower timer cannot reach 80% of the 12-hour windows, unless onsets bunch at one hour.
_TIMER_PERIODS = range(SNOOZE_HOURS + 1, 25)


class Baselines(NamedTuple):
    figures: dict[str, Figures]
    curves: dict[str, pl.DataFrame]  # Of burden.


def by_news2(own: Score) -> Score | None:
    return _scored_by(own, pl.col("news2").fill_null(0)) if "news2" in own.hours else None


def baseline_scores(own: Score, news2: Score | None, seed: int) -> Iterator[tuple[str, Score]]:
    if news2:
        yield "news2", news2
    yield "random", _scored_by(own, pl.Series(np.random.default_rng(seed).random(own.hours.height)))
    yield "elapsed_time", _scored_by(own, pl.col("hour"))


def baselines(own: Score, news2: Score | None, seed: int) -> Baselines:
    found = Baselines({}, {})
    for name, score in baseline_scores(own, news2, seed):
        figures = {figure: point(statistic, own.patients) for figure, statistic in score.ranking.items()}
        found.figures[name] = figures | {figure: _cost(curve) for figure, (_, curve) in score.curves.items()}
        if "burden" in score.curves:
            found.curves[name] = score.curves["burden"][1]
    found.figures["blind_timer"] = {figure: _best_timer(walk) for figure, (walk, _) in own.curves.items()}
    return found


def _scored_by(own: Score, risk: pl.Expr | pl.Series) -> Score:
    """The same hours with another score. It never abstains."""
    return Score(own.hours.drop("status", "alert", strict=False).with_columns(risk=risk, abstain=False), own.patients)


def _cost(curve: pl.DataFrame) -> float | None:
    best = cheapest_point(curve)
    return best["false_alerts_per_100_days"] if best else None


def _best_timer(walk: Walk) -> float | None:
    """An alert every N hours, the first at whichever hour of the stay does best. The snooze never meets it."""
    counts = {period: np.zeros((2, period)) for period in _TIMER_PERIODS}
    for part in selected(walk.hours, walk.where, "stay", "hour", in_time=IS_IN_TIME):
        (stay, hours, in_time), starts = (column.to_numpy() for column in part), stay_starts(part)
        elapsed = hours - np.repeat(hours[starts[:-1]], np.diff(starts))
        too_soon, stay, elapsed = np.bincount(elapsed[~in_time]), stay[in_time].astype(np.int64), elapsed[in_time]
        for period, (false_alerts, caught) in counts.items():
            false_alerts += np.bincount(np.arange(len(too_soon)) % period, too_soon, period)
            caught += np.bincount(np.unique(stay * period + elapsed % period) % period, minlength=period)
    false_alerts, caught = np.concatenate(list(counts.values()), axis=1)
    costs = per_100_days(false_alerts, int(walk.stays["hours"].sum()))[caught / walk.septic.sum() >= TARGET_CAUGHT]
    return min(costs.tolist(), default=None)
