"""The alerts that the model's own policy would raise if it never abstained, or if it went by NEWS2."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from tocsin.alerting import AlertPolicy
from tocsin.alerting.pauses import treatment_pauses
from tocsin.alerting.policy import Signals
from tocsin.arrays import Floats
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.grid import build_grid
from tocsin.evaluation.burden import EARLY_HOURS, IS_IN_TIME, walk_to_onset
from tocsin.evaluation.figures import alert_figures
from tocsin.evaluation.resampling import Row, Statistic, difference, estimates, point, ratio
from tocsin.studies.robustness.accuracy import MIN_ONSETS

NEWS2_EMERGENCY = 7
MODEL, MATCHED, GAP = "The model", "NEWS2 at the model's alert rate", "The model less NEWS2 at that rate"

_POINTS = range(15)
_RATE, _LATE = "alerts_per_100_days", "late_onsets_caught"
_COMPARED = (_RATE, _LATE, "caught")
_HOUR, _ONSET = pl.col("hour"), pl.col("onset_hour")


def with_other_alerts(hours: pl.DataFrame, cohort: Cohort, policy: AlertPolicy) -> pl.DataFrame:
    """The cohort's scored hours, with the columns `never_abstaining`, `news2_0`, `news2_1` and so on."""
    alerts = pl.concat(cohort.map(partial(_other_alerts, hours, policy), "Alerting"))
    return hours.join(alerts, on=["stay_id", "hour"], maintain_order="left")


def _other_alerts(hours: pl.DataFrame, policy: AlertPolicy, shard: Shard) -> pl.DataFrame:
    grid, pauses = build_grid(shard), treatment_pauses(shard)
    places = grid.frame().cast({"hour": hours["hour"].dtype})
    # Stays with an unknown outcome are not among the hours, and raise no alert.
    rows = places.join(hours, on=["stay_id", "hour"], how="left", maintain_order="left")
    risk, news2 = (rows[column].cast(pl.Float64).to_numpy() for column in ("risk", "news2"))

    def alerts(by: AlertPolicy, score: Floats) -> pl.Series:
        return by.apply(grid, Signals(score, news2, np.zeros(len(grid), np.bool_)), pauses).hours["alert"]

    by_points = {f"news2_{at}": alerts(replace(policy, threshold=at, by_setting={}), news2) for at in _POINTS}
    return places.with_columns(never_abstaining=alerts(policy, risk), **by_points)


def hidden_sepsis(hours: pl.DataFrame, seed: int) -> Row:
    """Where the indeterminate hours fall, and the septic stays that they cost."""
    patients, is_before = hours["patient"].n_unique(), IS_IN_TIME & (_HOUR < _ONSET)
    parts = {"before_onset": is_before, "other_hours": ~is_before, "very_sick": pl.col("news2") >= NEWS2_EMERGENCY}
    abstains, owners = hours["abstain"].to_numpy(), hours["patient"].to_numpy()
    masks = hours.select(**parts).fill_null(False)
    found = {mask.name: ratio(abstains & mask.to_numpy(), mask.to_numpy(), owners, patients) for mask in masks}
    onsets = int(walk_to_onset(hours).septic.sum())
    if onsets < MIN_ONSETS:
        del found["before_onset"]
    else:
        own, bold = (_figures(hours, column)["caught"] for column in ("alert", "never_abstaining"))
        found |= {"caught": own, "caught_never_abstaining": bold, "caught_gap": difference(own, bold)}
    return {"onsets": onsets} | estimates(found, patients, seed)


def late_onsets(hours: pl.DataFrame, seed: int) -> Iterator[Row]:
    """The model; NEWS2 at the whole thresholds on either side of its alert rate; and NEWS2 between those two."""
    patients = hours["patient"].n_unique()
    onsets = walk_to_onset(hours.filter(_ONSET > EARLY_HOURS + 1)).stays.height
    own, news2 = _figures(hours, "alert"), [_figures(hours, f"news2_{at}") for at in _POINTS]
    own_rate, *rates = (point(figures[_RATE], patients) or 0.0 for figures in (own, *news2))
    lower = max((at for at in _POINTS[:-1] if rates[at] >= own_rate), default=0)
    matched = {name: partial(_at_rate, own[_RATE], news2, name) for name in _COMPARED}
    rows: dict[str, Mapping[str, Statistic]] = {
        MODEL: own,
        **{f"NEWS2 of {at} or more": news2[at] for at in (lower, lower + 1)},
        MATCHED: matched,
        GAP: {name: difference(own[name], matched[name]) for name in _COMPARED if name != _RATE},
    }
    for score, figures in rows.items():
        shown = {name: of for name, of in figures.items() if name != _LATE or onsets >= MIN_ONSETS}
        yield {"score": score, "late_onsets": onsets} | estimates(shown, patients, seed)


def _figures(hours: pl.DataFrame, alert: str) -> dict[str, Statistic]:
    alerts = hours.select("stay", "patient", "hour", "onset_hour", "onset_known", alert=alert)
    found = alert_figures(alerts, hours["patient"].n_unique())
    return {name: found[name] for name in _COMPARED}


def _at_rate(rate: Statistic, by_threshold: list[dict[str, Statistic]], name: str, weights: Floats) -> Floats:
    """In each resample, the figure on the straight line between the two thresholds on either side of the rate."""
    rates, values = (np.column_stack([each[key](weights) for each in by_threshold]) for key in (_RATE, name))
    order = np.argsort(rates, axis=1)
    curves = zip(rate(weights), *(np.take_along_axis(each, order, axis=1) for each in (rates, values)), strict=True)
    return np.array([np.interp(at, known, found, left=np.nan, right=np.nan) for at, known, found in curves])
