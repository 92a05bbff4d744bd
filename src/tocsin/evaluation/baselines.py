"""What a score must beat to be worth anything: NEWS2, chance, elapsed time and a blind timer."""

import numpy as np
import polars as pl

from tocsin.alerting import SNOOZE_HOURS
from tocsin.evaluation.burden import IS_IN_TIME, TARGET_CAUGHT, Walk, cheapest_point, per_100_days
from tocsin.evaluation.figures import burden_curves, ranking_figures
from tocsin.evaluation.resampling import point

Figures = dict[str, float | None]

NEWS2 = pl.col("news2").cast(pl.Float64).fill_null(0)

# A slower timer cannot reach 80% of the 12-hour windows, unless onsets bunch at one hour.
_TIMER_PERIODS = range(SNOOZE_HOURS + 1, 25)


def baseline_scores(hours: pl.DataFrame, seed: int) -> dict[str, pl.Expr]:
    scores = {
        "random": pl.lit(np.random.default_rng(seed).random(hours.height)),
        "elapsed_time": pl.col("hour").cast(pl.Float64),
    }
    return {"news2": NEWS2, **scores} if "news2" in hours else scores


def baselines(hours: pl.DataFrame, patients: int, seed: int) -> dict[str, Figures]:
    found: dict[str, Figures] = {}
    for name, score in baseline_scores(hours, seed).items():
        rows = scored_by(hours, score)
        curves = burden_curves(rows)
        found[name] = {figure: point(statistic, patients) for figure, statistic in ranking_figures(rows).items()}
        found[name] |= {figure: _cost(curve) for figure, (_, curve) in curves.items()}
    found["blind_timer"] = {figure: _best_timer(walk) for figure, (walk, _) in curves.items()}
    return found


def scored_by(hours: pl.DataFrame, score: pl.Expr) -> pl.DataFrame:
    """The hours with another score in place of their own. It never abstains."""
    return hours.drop("status", "alert", strict=False).with_columns(risk=score, abstain=False)


def _cost(curve: pl.DataFrame) -> float | None:
    best = cheapest_point(curve)
    return best["false_alerts_per_100_days"] if best else None


def _best_timer(walk: Walk) -> float | None:
    """An alert every N hours, the first at whichever hour of the stay does best. The snooze never meets it."""
    hours, lengths = walk.rows["hour"].to_numpy(), np.diff(walk.starts)
    elapsed, stay = hours - np.repeat(hours[walk.starts[:-1]], lengths), np.repeat(np.arange(len(lengths)), lengths)
    in_time = walk.rows.select(IS_IN_TIME).to_series().to_numpy()
    costs = []
    for period in _TIMER_PERIODS:
        false_alerts = np.bincount(elapsed[~in_time] % period, minlength=period)
        catches = np.unique(stay[in_time] * period + elapsed[in_time] % period)
        caught = np.bincount(catches % period, minlength=period) / walk.septic.sum()
        costs += per_100_days(false_alerts, len(hours))[caught >= TARGET_CAUGHT].tolist()
    return min(costs, default=None)
