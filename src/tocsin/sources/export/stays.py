"""An export's stays and their labels, from the facts about them."""

import polars as pl

from tocsin.cohort.hours import FIXED_ORIGIN, MAX_STAY_HOURS, end_of, hour_of
from tocsin.cohort.outcomes import HORIZON_HOURS
from tocsin.cohort.tables import EVENTS, MAX_AGE, TIME, TOP_CODED_AGE
from tocsin.errors import InputError
from tocsin.sources.assemble import LAST_NEEDED, clean_stays
from tocsin.sources.cells import as_years
from tocsin.sources.export.rows import Reading
from tocsin.sources.export.versions import known_at
from tocsin.sources.export.words import says

_ONSET, _LABEL, _LAST_TIME = pl.col("onset"), pl.col("label"), pl.col("last_time")
_SETTINGS = ("icu", "ed", "ward")


def settle_ids(facts: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    # Offsets start again with each stay, so they cannot place one stay after another.
    admission = pl.col("stay_id") if reading.clock == "offsets" else pl.coalesce("admission_id", "stay_id")
    return facts.with_columns(admission_id=admission, patient_id=pl.coalesce("patient_id", "admission_id", "stay_id"))


def finish_stays(facts: pl.DataFrame, results: pl.DataFrame, reading: Reading, name: str) -> pl.DataFrame:
    """The columns of the stays table, with `septic` and `onset`."""
    stays = _with_bounds(facts, results, reading, name)
    _check_times(stays, reading, name)
    stays = _with_descriptions(stays, reading)
    cleaned = clean_stays(stays.with_columns(ended_at="end"), EVENTS.to_frame(), name)
    stated = _with_labels(stays, name).select(
        "stay_id",
        "ended_at",
        "septic",
        "onset",
        first_hour=hour_of(pl.col("first_time")).fill_null(1).clip(1) if reading.clock == "offsets" else 1,
    )
    stays = cleaned.drop("ended_at", "first_hour").join(stated, on="stay_id", maintain_order="left")
    return stays.with_columns(first_hour=pl.min_horizontal("first_hour", "last_hour"))


def _with_bounds(stays: pl.DataFrame, results: pl.DataFrame, reading: Reading, name: str) -> pl.DataFrame:
    """Fills in `time_zero`, and adds `end`: where none is stated, when the stay's last results were known."""
    spans = (
        results.lazy()
        .with_columns(known_at(reading.settings))
        .group_by("admission_id", "stay_id")
        .agg(earliest=pl.col("time").min(), needed=LAST_NEEDED.max())
        .cast({pl.Categorical: pl.String})
        .collect(engine="streaming")
    )
    of_admission = spans.group_by("admission_id").agg(pl.col("earliest").min(), all_needed=pl.col("needed").max())
    stays = stays.join(spans.drop("earliest"), on=["admission_id", "stay_id"], how="left")
    stays = stays.join(of_admission, on="admission_id", how="left")

    # A table of stays that gives an admission's times, and no others, means them as the stay's.
    is_only = pl.len().over("admission_id") == 1
    is_whole = pl.col("listed") & is_only
    admitted = pl.when(is_whole, ~pl.col("date_only")).then("admitted_at")
    start = [pl.lit(FIXED_ORIGIN)] if reading.clock == "offsets" else [admitted, pl.col("first_time")]
    stays = stays.with_columns(
        time_zero=pl.coalesce("time_zero", *start, pl.when(is_only).then(pl.coalesce("earliest", "admitted_at"))),
        ended_at=pl.coalesce("ended_at", pl.when(is_whole).then("discharged_at")),
    )
    listed = stays.filter("listed")["earliest"]
    reading.shares.add(
        "listed stays",
        listed.null_count(),
        len(listed),
        f"{name}: none of the listed stays has a measurement. Check that the files share an id column, written alike "
        "(007 is not 7).",
    )
    reading.losses.append(("stays", "no arrival time and no measurements", stays["time_zero"].null_count()))
    if (
        lost := stays.filter(pl.col("time_zero").count().over("admission_id") == 0, pl.col("earliest").is_not_null())
    ).height:
        raise InputError(
            f'{name}: stay "{lost["stay_id"].min()!s}" has no arrival time to tell it from the next. Add one.'
        )
    stays = stays.drop_nulls("time_zero").sort("time_zero", "stay_id")
    following = pl.col("time_zero").shift(-1).over("admission_id")
    needed = pl.when(following.is_null()).then("all_needed").otherwise(pl.min_horizontal("needed", following))
    return stays.with_columns(end=pl.coalesce("ended_at", pl.max_horizontal(_LAST_TIME, needed), "time_zero"))


def _check_times(stays: pl.DataFrame, reading: Reading, name: str) -> None:
    def describe(faulty: pl.DataFrame, fault: str) -> str:
        first = faulty.head(1).with_columns(pl.col(TIME).dt.to_string("%F %T")).to_dicts()
        return "".join(f'{name}: stay "{row["stay_id"]}" {fault.format(**row)}' for row in first)

    early = stays.filter(pl.col("time_zero") > _LAST_TIME)
    reading.losses.append(("stays' hours", "every row of the stay is before its arrival", early.height))
    late = "arrives at {time_zero}, after its last row at {last_time}, as most stays do. Check the arrival times."
    reading.shares.add("arrivals", early.height, stays["last_time"].count(), describe(early, late), most=True)
    apart = 'Correct the date, or add an "encounter_id" column that tells the patient\'s visits apart.'
    faults = {
        f"runs from {{time_zero}} to {{end}}, over the limit of {MAX_STAY_HOURS // 24:,} days. {apart}": (
            hour_of(pl.col("end")) > MAX_STAY_HOURS
        ),
        "ends at {ended_at}, before it starts at {time_zero}. Correct the time.": (
            pl.col("listed") & (pl.col("ended_at") < pl.min_horizontal("time_zero", "admitted_at"))
        ),
    }
    for fault, is_faulty in faults.items():
        if (faulty := stays.filter(is_faulty)).height:
            raise InputError(describe(faulty, fault))


def _with_descriptions(stays: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    years = as_years("age")
    top_coded = pl.col("age").str.contains("[>≥+]") & (years >= TOP_CODED_AGE - 1)
    refused = stays.filter(pl.col("age").is_not_null(), (years > MAX_AGE).fill_null(True))
    setting = pl.coalesce(pl.when(says("setting", f"in_{kind}")).then(pl.lit(kind)) for kind in _SETTINGS)
    unknown = stays.filter(pl.col("setting").is_not_null(), setting.is_null())
    reading.losses += [("age", "not an age", refused.height), ("setting", "not ED, ward or ICU", unknown.height)]
    # Hospitals number their dispositions in different ways.
    is_coded = says("disposition", "number")
    reading.losses.append(("disposition", "a number, not words", stays.filter(is_coded).height))
    # A date of death may come from a registry, years later.
    died = says("died", "yes") | (pl.col("died_at") <= pl.coalesce("discharged_at", "end") + pl.duration(hours=24))
    survived = pl.when(says("died", "no")).then(pl.lit("discharged"))
    return stays.with_columns(
        age=pl.when(top_coded).then(TOP_CODED_AGE).when(years <= MAX_AGE).then(years),
        age_top_coded=top_coded,
        setting=setting,
        disposition=pl.when(died)
        .then(pl.lit("died"))
        .otherwise(pl.coalesce(pl.when(~is_coded).then("disposition"), survived)),
    )


def _with_labels(stays: pl.DataFrame, name: str) -> pl.DataFrame:
    has_onset = pl.col("has_onset").fill_null(False)
    clashes = stays.filter(has_onset, (_LABEL & _ONSET.is_null()) | (~_LABEL & (_ONSET <= _LAST_TIME)))
    if clashes.height:
        raise InputError(
            f'{name}: for stay "{clashes["stay_id"][0]}", the onset column and the label column disagree on whether '
            "there was sepsis. Remove one, or ignore it with --map."
        )
    from_label = end_of(hour_of(pl.col("first_positive")) + HORIZON_HOURS)
    return stays.with_columns(
        septic=pl.when(has_onset).then(_ONSET.is_not_null()).otherwise(_LABEL),
        onset=pl.when(has_onset).then(_ONSET).otherwise(from_label),
    )
