"""How long before clinicians acted the score was high, as in COMPOSER's Table 1."""

import numpy as np
import polars as pl
from pydantic import BaseModel

from tocsin.evaluation.batches import selected
from tocsin.evaluation.operating_point import IS_HIGH, at_threshold

WINDOW_HOURS = 12

# Each event, and the one around which the alarm is looked for.
_ANCHORS = {
    "onset": "onset",
    "suspicion": "suspicion",
    "culture": "suspicion",
    "antibiotic": "suspicion",
    "lactate": "suspicion",
}
EVENTS = list(_ANCHORS)


class LeadTime(BaseModel, frozen=True):
    """In hours, over the stays with an alarm in the window. Negative where the alarm came later."""

    median: float
    lower_quartile: float
    upper_quartile: float
    stays: int
    eligible_stays: int  # With the event, alarm or not.


class LeadTimes(BaseModel, frozen=True):
    to: dict[str, LeadTime | None]
    not_estimable: dict[str, str]


def lead_times(hours: pl.DataFrame, stays: pl.DataFrame, threshold: float | None = None) -> LeadTimes:
    """In septic stays with a known onset, at this threshold or else by `status`."""
    is_septic = pl.col("onset_hour").is_not_null() & pl.col("onset_known")
    alarms = pl.concat(selected(at_threshold(hours, threshold), is_septic & IS_HIGH, "stay", "hour"))
    events = [column for event in EVENTS if (column := f"{event}_hour") in stays]
    septic = stays.filter(is_septic).select("stay", *events).join(alarms, on="stay", how="left")
    found = {event: _lead_time(septic, event, anchor) for event, anchor in _ANCHORS.items()}
    return LeadTimes(
        to={event: None if isinstance(lead, str) else lead for event, lead in found.items()},
        not_estimable={event: reason for event, reason in found.items() if isinstance(reason, str)},
    )


def _lead_time(septic: pl.DataFrame, event: str, anchor: str) -> LeadTime | str:
    """The lead time, or why there is none. `septic` has a row for each high hour, or one for a stay with none."""
    for column in (f"{anchor}_hour", f"{event}_hour"):
        if column not in septic:
            return f"there is no {column} column"
    happened, centre = pl.col(f"{event}_hour").max(), pl.col(f"{anchor}_hour").max()

    def is_near(hour: pl.Expr) -> pl.Expr:
        return (hour - centre).abs() <= WINDOW_HOURS

    first_alarm = pl.col("hour").filter(is_near(pl.col("hour"))).min()
    has_event = is_near(happened) if event == "lactate" else (happened - centre).is_not_null()
    leads = septic.group_by("stay").agg(lead=happened - first_alarm, eligible=has_event).filter("eligible")["lead"]
    if leads.is_empty():
        return f"no septic stay has a known {event} hour"
    if not leads.count():
        return f"no alarm came within {WINDOW_HOURS} hours of {anchor}"
    lower, median, upper = np.percentile(leads.drop_nulls().to_numpy(), [25, 50, 75])
    return LeadTime(
        median=median, lower_quartile=lower, upper_quartile=upper, stays=leads.count(), eligible_stays=len(leads)
    )
