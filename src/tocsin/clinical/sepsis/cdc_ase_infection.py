"""The CDC's presumed infection: a blood culture, and a run of qualifying antimicrobial days that starts near it."""

import polars as pl

from tocsin.clinical.sepsis.attribution import listed
from tocsin.clinical.sepsis.cdc_ase_rules import ROUTE, Rules, follows_a_break
from tocsin.cohort import Shard

# All the blood cultures of one day share a window.
WINDOW = ["admission_id", "culture_day"]

_DAY, _FIRST, _LAST = pl.col("day"), pl.col("first_day"), pl.col("last_day")


def presumed_infections(shard: Shard, rules: Rules) -> pl.DataFrame:
    """A row for each window that has one, with its evidence. `septic` is null where the data ends in mid-course."""
    admissions = _admissions(shard, rules)
    windows = _windows(shard.cultures, rules)
    runs = _runs(windows, _new_courses(shard.drugs, admissions, rules)).join(admissions, on="admission_id")

    days, disposition = _LAST - _FIRST + 1, pl.col("disposition")
    reaches_end = pl.col("end_day") <= _LAST + rules.cut_short_within_days
    reaches_comfort_care = pl.col("comfort_day").is_between(_FIRST, _LAST + rules.cut_short_within_days)
    cut_short_by = pl.coalesce(
        pl.when(reaches_end & disposition.is_in(rules.cut_short_by)).then(disposition),
        pl.when(reaches_comfort_care & ("comfort care" in rules.cut_short_by)).then(pl.lit("comfort care")),
    )
    is_complete = days >= rules.antimicrobial_days
    judged = runs.with_columns(
        antimicrobial_days=days,
        septic=pl.when(is_complete | cut_short_by.is_not_null()).then(True),
        note=pl.when(~is_complete).then(
            pl.coalesce("course cut short: " + cut_short_by, pl.lit("the data ends in mid-course, with no outcome"))
        ),
    ).filter(pl.col("septic") | (reaches_end & disposition.is_null()))
    return judged.sort("septic", "first_day", nulls_last=True).unique(WINDOW, keep="first").join(windows, on=WINDOW)


def _admissions(shard: Shard, rules: Rules) -> pl.DataFrame:
    """`end_day` is the day of discharge or, failing that, of the last thing recorded."""
    times = [
        shard.events.select("admission_id", "time"),
        shard.cultures.select("admission_id", "time"),
        shard.drugs.select("admission_id", time="start"),
        shard.stays.select("admission_id", time=pl.coalesce("ended_at", "time_zero")),
    ]
    last = pl.concat(times).group_by("admission_id").agg(pl.col("time").max())
    admissions = shard.stays.group_by("admission_id").agg(
        pl.col("admitted_at", "time_zero", "comfort_care_at").min(),
        pl.col("discharged_at", "sex").max(),
        pl.col("disposition").sort_by("time_zero", "stay_id").drop_nulls().last(),
    )
    return admissions.join(last, on="admission_id").select(
        *("admission_id", "disposition", "sex"),
        admission_day=rules.day(pl.coalesce("admitted_at", "time_zero")),
        discharge_day=rules.day(pl.col("discharged_at")),
        end_day=rules.day(pl.coalesce("discharged_at", "time")),
        comfort_day=rules.day(pl.col("comfort_care_at")),
    )


def _windows(cultures: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Each day's blood cultures are told by the first that has a time of day, and are positive if any is."""
    drawn = cultures.filter(pl.col("specimen") == "blood", ~pl.col("cancelled") | rules.cancelled_cultures_count)
    time, day = pl.col("time"), pl.col("culture_day")
    return (
        drawn.with_columns(
            culture_day=pl.when("date_only").then(time.dt.date().cast(pl.Int64)).otherwise(rules.day(time))
        )
        .sort("date_only", "time", "name")
        .group_by(WINDOW)
        .agg(culture=pl.col("name").first(), culture_time=time.first(), culture_positive=pl.col("positive").max())
        .with_columns(opens=day - rules.window_days, closes=day + rules.window_days)
    )


def _new_courses(drugs: pl.DataFrame, admissions: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Each drug's spells of days that began with it being new, short gaps bridged."""
    ingredient = pl.col("ingredient")
    systemic = drugs.filter(
        pl.col("drug_class").is_in(rules.antimicrobial_classes),
        ~ingredient.is_in(rules.not_antimicrobials),
        ROUTE.is_in(rules.routes),
    )
    is_another = ingredient.is_in(rules.another_drug_by_mouth) & (ROUTE == "enteral")
    drug = ["admission_id", "drug"]
    days = (
        rules.by_day(systemic.with_columns(drug=pl.when(is_another).then("oral " + ingredient).otherwise(ingredient)))
        .join(admissions, on="admission_id")
        # An order often runs on past the patient's leaving.
        .filter((pl.col("discharge_day") >= _DAY).fill_null(True))
        .group_by(*drug, "day")
        .agg(pl.col("start").min(), parenteral=ROUTE.is_in(rules.parenteral_routes).any())
        .sort(*drug, "day")
        .with_columns(is_new=follows_a_break(rules.new_after_days, *drug))
        .with_columns(course=(pl.col("is_new") | follows_a_break(rules.bridged_gap_days + 1, *drug)).cum_sum())
    )
    courses = days.group_by(*drug, "course").agg(
        pl.col("start", "is_new").first(),
        first_day=_DAY.min(),
        last_day=_DAY.max(),
        parenteral_day=_DAY.filter("parenteral").min(),
    )
    return courses.filter("is_new")


def _runs(windows: pl.DataFrame, courses: pl.DataFrame) -> pl.DataFrame:
    """Unbroken runs of days, which one new drug may take over from another, that start in a window."""
    leaves_a_gap = (_LAST.cum_max().shift() + 1 < _FIRST).fill_null(True)
    return (
        windows.join(courses, on="admission_id")
        .filter(pl.col("opens") <= _FIRST)
        .filter((pl.col("parenteral_day") <= pl.col("closes")).any().over(WINDOW))
        .sort("start", "drug")
        .with_columns(run=leaves_a_gap.cum_sum().over(WINDOW))
        .group_by(*WINDOW, "closes", "run")
        .agg(
            _FIRST.min(),
            _LAST.max(),
            antibiotic=pl.col("drug").first(),
            antibiotic_time=pl.col("start").first(),
            antimicrobials=listed(pl.col("drug")),
        )
        .filter(pl.col("closes") >= _FIRST)
        .drop("closes")
    )
