"""When alerts repeat, where they have to be worked out afresh: at another threshold, or for a table that has none."""

import numpy as np
import polars as pl

from tocsin.alerting import ONCE_A_SHIFT, PLAIN_SNOOZE, Repeats, alerts_among
from tocsin.evaluation.batches import EVERY_HOUR, batches, selected
from tocsin.evaluation.operating_point import IS_HIGH


def repeats_of(hours: pl.DataFrame) -> Repeats:
    """The default model's rule if the table's own alerts follow it, and else the plain snooze.

    A repeat that only one of them would raise is a vote for it. A count of alerts would be misled by pauses.
    """
    if not {"status", "alert"} <= set(hours.columns):
        return PLAIN_SNOOZE
    parts = selected(hours, EVERY_HOUR, "stay", "hour", "risk", "alert", was_high=IS_HIGH.shift())
    alerts = pl.concat(part.filter("alert") for part in parts)
    has_risen = pl.col("risk") >= ONCE_A_SHIFT.rise * pl.col("risk").shift()
    repeated = alerts.with_columns(gap=pl.col("hour").diff(), has_risen=has_risen).filter(pl.col("stay").diff() == 0)
    waited = repeated.filter("was_high", gap=ONCE_A_SHIFT.quiet_hours + 1)
    did_not_wait = repeated.filter(~pl.col("has_risen"), pl.col("gap") <= ONCE_A_SHIFT.quiet_hours)
    return ONCE_A_SHIFT if waited.height > did_not_wait.height else PLAIN_SNOOZE


def with_alerts(hours: pl.DataFrame, repeats: Repeats) -> pl.DataFrame:
    """The hours with the `alert` that their `status` gives."""
    return hours.with_columns(pl.concat(_alerts(part, repeats) for part in batches(hours)))


def _alerts(hours: pl.DataFrame, repeats: Repeats) -> pl.Series:
    high = np.flatnonzero(hours.select(IS_HIGH).to_series().to_numpy())
    stays, times = (hours[column].to_numpy()[high].astype(np.int64) for column in ("stay", "hour"))
    alert = np.zeros(hours.height, np.bool_)
    alert[high] = alerts_among(stays, times, hours["risk"].to_numpy()[high].astype(np.float64), repeats)
    return pl.Series("alert", alert)


def describe_repeats(repeats: Repeats) -> str:
    rule = f"Each high hour raises an alert, unless one in the {repeats.snooze_hours} hours before silences it"
    if repeats == PLAIN_SNOOZE:
        return f"{rule}."
    return (
        f"{rule}; for {repeats.quiet_hours - repeats.snooze_hours} hours more, a repeat takes {repeats.rise:g} times "
        "the risk. That is the default model's rule, and the table's own alerts fit it. If the scores are that "
        "model's, a higher threshold would save fewer alerts than it seems to: deranged vital signs stay high."
    )
