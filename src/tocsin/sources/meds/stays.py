"""Stays from MEDS rows that have the `kind` and `detail` of their codes."""

import polars as pl

from tocsin.cohort.tables import STAYS, TOP_CODED_AGE, conform
from tocsin.sources.assemble import BEFORE_ADMISSION, admission_by_time

_KIND, _TIME, _ADMISSION = pl.col("kind"), pl.col("time"), pl.col("admission_id")
_IDS = ["patient_id", "admission_id"]


def admissions_and_stays(rows: pl.DataFrame, only_icu: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The admissions' spans, as `admission_by_time` takes them; and the ICU stays and the admissions without one."""
    admissions = _periods(rows, "admission", "discharge", "admission_id").select(
        *("patient_id", "race", "insurance"),
        pl.col("language").replace("?", None),
        admission_id="id",
        admitted_at="time",
        discharged_at="end",
        disposition=pl.coalesce("end_detail", pl.when(pl.col("end").is_not_null()).then(pl.lit("discharged"))),
    )
    periods = admissions.select(*_IDS, opens="admitted_at", closes="discharged_at")
    icu = _periods(rows, "icu admission", "icu discharge", "stay_id")
    icu = admission_by_time(icu, periods.with_columns(pl.col("opens") - BEFORE_ADMISSION)).select(
        "patient_id",
        admission_id=pl.coalesce(_ADMISSION, "id"),
        stay_id="id",
        time_zero="time",
        ended_at="end",
        unit="detail",
        setting=pl.lit("icu"),
    )
    others = periods.join(icu, on=_IDS, how="anti").select(
        *_IDS, stay_id=_ADMISSION, time_zero="opens", ended_at="closes"
    )
    stays = pl.concat([icu, others.clear() if only_icu else others], how="diagonal")

    moves = rows.filter(_KIND == "transfer").join(periods, on=_IDS, how="semi").select(*_IDS, opens="time")
    times = pl.concat([periods, moves, stays.select(*_IDS, opens="time_zero", closes="ended_at")], how="diagonal")
    is_open = _ADMISSION.is_in(periods.filter(pl.col("closes").is_null())["admission_id"].implode())
    spans = times.group_by(_IDS).agg(pl.col("opens").min() - BEFORE_ADMISSION, pl.col("closes").max())
    return spans.with_columns(closes=pl.when(~is_open).then("closes")), stays.join(admissions, on=_IDS, how="left")


def stays_from_measurements(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The same where no code marks an admission: each `admission_id` is a stay, from its first measurement."""
    measured = rows.filter(_KIND.is_in(["measurement", "item", "output"])).drop_nulls(["admission_id", "time"])
    spans = measured.group_by(_IDS).agg(opens=_TIME.min(), closes=_TIME.max())
    stays = spans.select(*_IDS, stay_id=_ADMISSION, time_zero="opens")
    return spans, conform(stays, STAYS)


def with_demographics(stays: pl.DataFrame, rows: pl.DataFrame, top_code: bool) -> pl.DataFrame:
    """Adds sex and age, and makes an admission in which the patient died say so."""
    facts = (
        rows.filter(_KIND.is_in(["sex", "birth", "death"]))
        .group_by("patient_id")
        .agg(
            sex=pl.col("detail").filter(_KIND == "sex").min(),
            born=_TIME.filter(_KIND == "birth").min(),
            died=_TIME.filter(_KIND == "death").max(),
        )
    )
    arrived, born, died, left = pl.col("time_zero"), pl.col("born"), pl.col("died"), pl.col("discharged_at")
    age = arrived.dt.year() - born.dt.year() - (arrived.dt.to_string("%m%d") < born.dt.to_string("%m%d"))
    top_coded = (age >= TOP_CODED_AGE) & top_code
    # A death with only a date may have come after a discharge on that day.
    has_time = died != died.dt.truncate("1d")
    died_here = (
        (died <= left) & (died >= arrived.dt.truncate("1d")) & (has_time | (pl.col("disposition") == "discharged"))
    )
    return (
        stays.drop("sex", strict=False)
        .join(facts, on="patient_id", how="left")
        .with_columns(
            age=pl.when(top_coded).then(TOP_CODED_AGE).otherwise(age),
            age_top_coded=top_coded,
            disposition=pl.when(died_here).then(pl.lit("died")).otherwise("disposition"),
            discharged_at=pl.when(died_here & has_time).then(died).otherwise(left),
        )
    )


def _periods(rows: pl.DataFrame, opening: str, closing: str, key: str) -> pl.DataFrame:
    """Opening rows with an `id`, and the `end` and `end_detail` of the next closing row with the same key."""
    keys = ["patient_id", "key"]
    marks = rows.filter(_KIND.is_in([opening, closing])).drop_nulls("time").with_columns(key=pl.col(key).fill_null(""))
    marks = marks.sort("time", pl.exclude("time"))
    numbered = pl.format("{}-{}{}", "patient_id", pl.lit(key[0]), _TIME.rank("dense").over("patient_id"))
    starts = marks.filter(opening == _KIND).with_columns(id=pl.coalesce(key, numbered))
    starts = starts.unique(["patient_id", "id"], keep="first", maintain_order=True)
    ends = marks.filter(closing == _KIND).select(*keys, end="time", end_detail="detail")
    paired = starts.join_asof(
        ends,
        left_on="time",
        right_on="end",
        by=keys,
        strategy="forward",
        allow_exact_matches=False,
        check_sortedness=False,
    )
    is_own = (pl.col("end") <= _TIME.shift(-1).over(keys)).fill_null(True)
    return paired.with_columns(pl.when(is_own).then(pl.col("end", "end_detail")))
