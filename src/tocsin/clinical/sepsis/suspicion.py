"""Suspicion of infection: a course of antibiotics, and a culture taken near its start."""

from datetime import timedelta

import polars as pl

from tocsin.clinical.sepsis.sepsis3_settings import Sepsis3Choices
from tocsin.cohort import Shard
from tocsin.cohort.hours import STAY_ENDS
from tocsin.cohort.tables import TIME

_START, _LAST, _CULTURE = pl.col("antibiotic_time"), pl.col("last_given"), pl.col("culture_time")

# An order that runs this long stands for more than one dose.
_HOURS_PER_DOSE = 24


def antibiotics(drugs: pl.DataFrame, route: str) -> pl.DataFrame:
    """Where a source states no route, the drug counts under any."""
    given_by = pl.col("route").fill_null("intravenous")
    allowed = {"intravenous": given_by == "intravenous", "systemic": given_by != "local", "any": pl.lit(True)}
    return drugs.filter(pl.col("drug_class") == "antibacterial", allowed[route])


def suspicions(shard: Shard, choices: Sepsis3Choices) -> pl.DataFrame:
    """A row for each start of an antibiotic that shows suspicion.

    `course` is "complete", "cut short" by death, hospice or transfer, or "unfinished" where the data ends.
    """
    starts = _starts(shard, choices)
    if choices.culture == "none":
        nothing = {"culture": pl.String(), "culture_time": TIME, "culture_positive": pl.Boolean()}
        return starts.with_columns(suspicion_time=_START, **{n: pl.lit(None, t) for n, t in nothing.items()})
    return _with_cultures(starts, shard.cultures, choices)


def _starts(shard: Shard, choices: Sepsis3Choices) -> pl.DataFrame:
    given = antibiotics(shard.drugs, choices.antibiotic_route).filter(
        ~pl.col("ingredient").is_in(choices.excluded_drugs), ~pl.col("prophylactic") | choices.count_prophylaxis
    )
    given = given.select(
        "admission_id",
        "ingredient",
        antibiotic="name",
        is_open_ended=pl.col("is_order").fill_null(False) & pl.col("stop").is_null(),
        antibiotic_time="start",
        last_given=pl.coalesce("stop", "start"),
    ).sort("admission_id", "antibiotic_time", "last_given", "antibiotic")

    def hours_since_last(*within: str) -> pl.Expr:
        return (_START - _LAST.cum_max().shift()).over("admission_id", *within).dt.total_seconds() / 3600

    is_new = pl.lit(True)
    if choices.new_after_hours is not None:
        is_new = (hours_since_last("ingredient") > choices.new_after_hours).fill_null(True)
    given = given.with_columns(
        is_new=is_new, number=(hours_since_last() > choices.course_gap_hours).fill_null(True).cum_sum()
    ).with_columns(course_ends=_LAST.max().over("number"))

    lasts = (pl.col("course_ends") - _START).dt.total_seconds() / 3600
    # A dose on the stroke of day 3 is in it, and an order that stops then is not.
    ends_with_a_dose = (_START.max() == _LAST.max()).over("number")
    days = pl.when(ends_with_a_dose).then(lasts // 24 + 1).otherwise((lasts / 24).ceil())
    # An order and its own dose, or two drugs given together, are one dose.
    is_another = (_START.diff() >= timedelta(hours=1)).fill_null(True)
    later_doses = (is_another.sum() - is_another.cum_sum()).over("number")
    doses = pl.max_horizontal(later_doses + 1, (lasts / _HOURS_PER_DOSE).ceil())
    is_complete = (days >= choices.course_days) & (lasts >= choices.course_hours) & (doses >= choices.course_doses)

    def runs_until(moment: str) -> pl.Expr:
        return pl.col(moment).is_between(_START, pl.col("course_ends") + timedelta(hours=choices.course_gap_hours))

    is_cut_short = pl.col("disposition").is_in(["died", "hospice", "transfer"]) & runs_until("data_ends")
    course = (
        pl.when(is_complete)
        .then(pl.lit("complete"))
        .when(is_cut_short | runs_until("comfort_care_at"))
        .then(pl.lit("cut short"))
        .when((~pl.col("has_left") & runs_until("data_ends")) | pl.col("is_open_ended"))
        .then(pl.lit("unfinished"))
    )
    given = given.join(_endings(shard), on="admission_id", maintain_order="left").with_columns(course=course)
    kept = given.filter("is_new", pl.col("course").is_not_null())
    return kept.select("admission_id", "antibiotic", "antibiotic_time", "course", "course_ends").with_row_index("start")


def _endings(shard: Shard) -> pl.DataFrame:
    """How and when each admission's data ends."""
    last_seen = [
        shard.stays.select("admission_id", time=STAY_ENDS),
        shard.events.group_by("admission_id").agg(pl.col("time").max()),
        shard.drugs.select("admission_id", time="start"),
    ]
    stated = shard.stays.group_by("admission_id").agg(pl.col("discharged_at", "disposition", "comfort_care_at").max())
    endings = stated.join(pl.concat(last_seen).group_by("admission_id").max(), on="admission_id")
    return endings.with_columns(
        data_ends=pl.coalesce("discharged_at", "time"),
        has_left=pl.col("discharged_at").is_not_null() | pl.col("disposition").is_not_null(),
    )


def _with_cultures(starts: pl.DataFrame, cultures: pl.DataFrame, choices: Sepsis3Choices) -> pl.DataFrame:
    taken = cultures.filter(
        (pl.col("specimen") == "blood") | (choices.culture == "any"),
        ~pl.col("cancelled") | choices.count_cancelled_cultures,
    ).select("admission_id", "date_only", culture="name", culture_time="time", culture_positive="positive")
    day_ends = _CULTURE + pl.duration(minutes=pl.col("date_only") * (24 * 60 - 1))
    nearest = pl.min_horizontal(pl.max_horizontal(_START, _CULTURE), day_ends)
    pairs = starts.join(taken, on="admission_id").filter(
        _START - nearest <= timedelta(hours=choices.antibiotic_within_hours),
        nearest - _START <= timedelta(hours=choices.culture_within_hours),
        (_START != _CULTURE) | pl.col("date_only") | choices.count_simultaneous_cultures,
    )
    if choices.dated_cultures == "nearest":
        pairs = pairs.with_columns(culture_time=nearest)
    # The first culture counts. Within a day, one with a time comes before one without, and a positive one first.
    first = pairs.sort(
        _CULTURE.dt.date(), "date_only", "culture_time", ~pl.col("culture_positive"), "culture", nulls_last=True
    ).unique("start", keep="first")
    return first.with_columns(suspicion_time=pl.min_horizontal(_START, _CULTURE)).drop("date_only")
