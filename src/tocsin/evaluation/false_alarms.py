"""What COMPOSER's false alarms turned out to be, beside the same for hours with no alarm."""

import polars as pl
from pydantic import BaseModel

from tocsin.clinical.other_conditions import CONDITIONS, Conditions
from tocsin.evaluation.batches import batches
from tocsin.evaluation.operating_point import at_threshold
from tocsin.evaluation.snoozed import judge_snoozed

FOLLOW_UP_HOURS = 72

_HOUR = pl.col("hour")


class Followed(BaseModel, frozen=True):
    """The shares that the condition followed, of the hours in which the source could have shown it."""

    after_false_alarms: float
    after_quiet_hours: float | None
    false_alarms: int
    quiet_hours: int


class FalseAlarms(BaseModel, frozen=True):
    count: int
    followed_by: dict[str, Followed | None]  # Each of the six conditions, and "any".
    any_is_lower_bound: bool  # Some condition could not be seen in some stay.
    stays_not_in_cohort: int | None
    not_estimable: dict[str, str]


def false_alarms(
    hours: pl.DataFrame, stays: pl.DataFrame, conditions: Conditions | None = None, threshold: float | None = None
) -> FalseAlarms:
    """Under the snoozed protocol, at this threshold or else by `status`. `conditions` is from `find_conditions`."""
    why, unmatched = dict.fromkeys(CONDITIONS, "it needs the data that was scored (--cohort)"), None
    if conditions is not None:
        spans, can_show = (each.join(stays["stay", "stay_id"], on="stay_id").sort("stay") for each in conditions)
        conditions, unmatched = Conditions(spans, can_show), stays.height - can_show.height
        why = {name: f"the data has no {condition.needs} in these stays" for name, condition in CONDITIONS.items()}
    tally = pl.concat(_tally(part, conditions) for part in batches(at_threshold(hours, threshold)))
    is_lower_bound = conditions is None or any(column.has_nulls() for column in tally)
    tally = tally.with_columns(any=pl.any_horizontal(pl.exclude("alarm", "len").fill_null(False)))

    count = int(tally.filter("alarm")["len"].sum())
    found = {name: _shares(tally, name) if name in tally else None for name in (*CONDITIONS, "later_sepsis", "any")}
    return FalseAlarms(
        count=count,
        followed_by=found,
        any_is_lower_bound=is_lower_bound,
        stays_not_in_cohort=unmatched,
        not_estimable={name: why[name] if count else "no alarm is false" for name in found if found[name] is None},
    )


def _tally(hours: pl.DataFrame, conditions: Conditions | None) -> pl.DataFrame:
    """How many false alarms and quiet hours had each set of things follow them."""
    rows = judge_snoozed(hours).filter(~pl.col("in_time"), pl.col("alarm") | pl.col("quiet"))
    later_sepsis = (pl.col("onset_hour") - _HOUR).is_between(0, FOLLOW_UP_HOURS, closed="right").fill_null(False)
    flags = rows.select("alarm", later_sepsis=later_sepsis)
    if conditions is not None:
        is_here = pl.col("stay").is_between(hours["stay"].min(), hours["stay"].max())
        here = Conditions(*(each.filter(is_here) for each in conditions))
        flags = flags.with_columns(_followed(rows, here, name) for name in CONDITIONS)
    return flags.group_by(flags.columns).len()


def _followed(rows: pl.DataFrame, conditions: Conditions, name: str) -> pl.Series:
    """Whether the condition holds at any time in the 72 hours after each row. Null where that cannot be seen."""
    seen = conditions.can_show.filter(name)["stay"]
    is_followed = _before_or_during(rows, conditions.spans.filter(condition=name))
    return rows.select(pl.when(pl.col("stay").is_in(seen.implode())).then(is_followed).alias(name)).to_series()


def _before_or_during(rows: pl.DataFrame, spans: pl.DataFrame) -> pl.Series:
    # Of the spans that start by the end of follow-up, the one that ends last decides.
    reach = spans.group_by("stay", hour=pl.col("first_hour") - FOLLOW_UP_HOURS).agg(pl.col("last_hour").max())
    reach = reach.sort("stay", "hour").with_columns(pl.col("last_hour").cum_max().over("stay"))
    joined = rows.select("stay", "hour").join_asof(reach, on="hour", by="stay", check_sortedness=False)
    return joined.select((pl.col("last_hour") > _HOUR).fill_null(False)).to_series()


def _shares(tally: pl.DataFrame, name: str) -> Followed | None:
    def count(is_alarm: bool) -> tuple[int, int]:
        seen = tally.filter(pl.col(name).is_not_null(), alarm=is_alarm)
        return int(seen.filter(name)["len"].sum()), int(seen["len"].sum())

    (after_alarms, alarms), (after_quiet, quiet) = count(True), count(False)
    if not alarms:
        return None
    return Followed(
        after_false_alarms=after_alarms / alarms,
        after_quiet_hours=after_quiet / quiet if quiet else None,
        false_alarms=alarms,
        quiet_hours=quiet,
    )
