"""An export's stays and their labels, gathered from its rows."""

import polars as pl

from tocsin.cohort.cohort import Clock
from tocsin.cohort.hours import FIXED_ORIGIN, MAX_STAY_HOURS, end_of, hour_of
from tocsin.cohort.outcomes import HORIZON_HOURS
from tocsin.cohort.tables import GROUPS, MAX_AGE, TOP_CODED_AGE
from tocsin.errors import InputError
from tocsin.sources.cells import as_flag, filled
from tocsin.sources.export.layout import Layout

_SEXES = {"m": "male", "male": "male", "man": "male", "f": "female", "female": "female", "woman": "female"}
_TIME = pl.col("time")


def read_stays(table: pl.DataFrame, keys: pl.DataFrame, layout: Layout, clock: Clock, name: str) -> pl.DataFrame:
    """The columns of the stays and labels tables, and `age_refused`."""
    roles = layout.roles
    described = {role: filled(roles[role]) for role in (*GROUPS, "label") if role in roles}
    rows = keys.hstack(table.select(**described)) if described else keys
    rows = rows.with_columns(
        pl.lit(None, pl.String).alias(role) for role in ("age", "sex", "label") if role not in roles
    )
    _check_one_owner(rows, name)
    label = _labels(rows["label"], f'{name}, column "{roles.get("label")}"')

    stays = (
        rows.with_columns(label)
        .group_by("stay_id")
        .agg(
            pl.col("admission_id", "patient_id", "time_zero", "admitted_at", "onset").min(),
            # The earliest entry, since a later one was not known at the start.
            *(pl.col(group).sort_by("time", group).drop_nulls().first() for group in GROUPS if group in rows),
            first_time=_TIME.min(),
            last_time=_TIME.max(),
            septic=pl.col("label").max(),
            first_positive=_TIME.filter("label").min(),
        )
    )
    start = pl.lit(FIXED_ORIGIN) if clock == "offsets" else pl.col("first_time")
    stays = stays.with_columns(
        patient_id=pl.coalesce("patient_id", "admission_id"), time_zero=pl.coalesce("time_zero", start)
    )
    if "onset" in roles:
        outcome = {"septic": pl.col("onset").is_not_null()}
    else:
        outcome = {"onset": end_of(hour_of(pl.col("first_positive")) + HORIZON_HOURS)}
    age = pl.col("age").str.extract(r"(?i)^[>≥= ]*(\d+(?:[.,]\d+)?) ?(?:\+|y\w*)?$").str.replace(",", ".")
    years = age.cast(pl.Float64, strict=False)
    top_coded = pl.col("age").str.contains("[>≥+]") & (years >= TOP_CODED_AGE - 1)
    stays = stays.with_columns(
        first_hour=hour_of(pl.col("first_time")).clip(1) if clock == "offsets" else 1,
        last_hour=hour_of(pl.col("last_time")).clip(1),
        age=pl.when(top_coded).then(TOP_CODED_AGE).when(years <= MAX_AGE).then(years),
        age_top_coded=top_coded,
        age_refused=pl.col("age").is_not_null() & (years > MAX_AGE).fill_null(True),
        sex=pl.col("sex").str.to_lowercase().replace_strict(_SEXES, default=pl.col("sex")),
        **outcome,
    )
    _check_lengths(stays, name)
    return stays.sort("patient_id", "time_zero", "stay_id")


def _labels(written: pl.Series, place: str) -> pl.Series:
    labels = as_flag(written)
    if labels.count() < written.count():
        raise InputError(f'{place}: "{written.filter(labels.is_null()).drop_nulls()[0][:40]}" is not 0 or 1.')
    return labels


def _check_one_owner(rows: pl.DataFrame, name: str) -> None:
    owners = rows.select("stay_id", "admission_id", "patient_id").unique()
    for part, whole in [("stay", "patient"), ("stay", "admission"), ("admission", "patient")]:
        pairs = owners.select(f"{part}_id", f"{whole}_id").drop_nulls().unique()
        shared = pairs.filter(pl.col(f"{part}_id").is_duplicated()).sort(pl.all())
        if shared.height:
            raise InputError(
                f'{name}: {part} "{shared[0, 0]}" belongs to more than one {whole} ("{shared[0, 1]}", '
                f'"{shared[1, 1]}"). Give each {part} an id of its own.'
            )


def _check_lengths(stays: pl.DataFrame, name: str) -> None:
    longest = stays.top_k(1, by="last_hour").row(0, named=True)
    if longest["last_hour"] > MAX_STAY_HOURS:
        raise InputError(
            f'{name}: stay "{longest["stay_id"]}" runs from {longest["time_zero"]} to {longest["last_time"]}, over '
            f'the limit of {MAX_STAY_HOURS // 24:,} days. Correct the date, or add an "encounter_id" column that '
            "tells the patient's visits apart."
        )
