"""A shard's stays, gathered into the admissions that messages tell of."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import polars as pl

from tocsin.cohort import Shard
from tocsin.cohort.hours import end_of
from tocsin.cohort.tables import MAX_AGE, TOP_CODED_AGE
from tocsin.wire.updates import Admission, Person, Stay

Beds = Mapping[str, tuple[str | None, str | None]]  # From a stay's id to the patient's name and bed.

# What was known longer before an admission than this, which is mostly a mistyped date, is sent when it opens.
_EARLIEST = timedelta(days=30)

_ZERO, _AGE = pl.col("time_zero"), pl.col("age").floor().cast(pl.Int32)


def admissions_in(shard: Shard, beds: Beds) -> dict[str, Admission]:
    next_starts = _ZERO.shift(-1).over("admission_id")
    end = pl.coalesce("ended_at", pl.min_horizontal(next_starts, end_of(pl.col("last_hour"))))
    # A stay of no length could not be told of, and has one hour like any that is short.
    stays = shard.stays.sort("time_zero", "stay_id").with_columns(end=end.clip(_ZERO + timedelta(seconds=1)))
    known = [
        shard.events.select("admission_id", "known_at"),
        shard.drugs.select("admission_id", "known_at"),
        shard.cultures.select("admission_id", known_at="time"),
    ]
    first_known = pl.concat(known).group_by("admission_id").min()
    stays = _with_births(stays).join(first_known, on="admission_id", how="left", maintain_order="left")
    stays = stays.with_columns(is_treated=pl.col("admission_id").is_in(shard.drugs["admission_id"].implode()))
    rows: dict[str, list[dict[str, Any]]] = {}
    for stay in stays.iter_rows(named=True):
        rows.setdefault(stay["admission_id"], []).append(stay)
    return {admission_id: _admission(its_stays, beds) for admission_id, its_stays in rows.items()}


def _admission(rows: list[dict[str, Any]], beds: Beds) -> Admission:
    first, last = rows[0], rows[-1]
    names, its_beds = zip(*(beds.get(row["stay_id"], (None, None)) for row in rows), strict=True)
    stays = [
        Stay(row["stay_id"], row["time_zero"], row["end"], row["setting"], row["unit"], bed)
        for row, bed in zip(rows, its_beds, strict=True)
    ]
    begins = min(first["time_zero"], first["admitted_at"] or first["time_zero"])
    closes = max(filter(None, [last["discharged_at"], *(stay.end for stay in stays)]))
    # With no discharge on record the admission ends with its stays. But labels tell a course of antibiotics that
    # was over from one that the data cuts short, so one with drugs is left open.
    is_left_open = first["is_treated"] and not last["disposition"]
    demographics = (first[column] for column in ("born", "sex", "race", "ethnicity", "language"))
    return Admission(
        id=first["admission_id"],
        person=Person(first["patient_id"], next(filter(None, names), None), *demographics),
        stays=stays,
        site=first["site"],
        opens=min(begins, max(first["known_at"] or begins, begins - _EARLIEST)),
        closes=closes,
        admitted_at=first["admitted_at"],
        discharged_at=last["discharged_at"] or (None if is_left_open else closes),
        disposition=last["disposition"],
    )


def _with_births(stays: pl.DataFrame) -> pl.DataFrame:
    """A date of birth that gives each stay its age.

    Where a source starts every admission at the same made-up time, no one date may fit all of a patient's. Each
    admission is then a patient of its own.
    """
    # Readers take an impossible age as a top-coded one.
    years = pl.when(pl.col("age_top_coded").fill_null(False).all()).then(int(MAX_AGE) + 1).otherwise(_AGE)
    born = _ZERO.dt.date().dt.offset_by(pl.format("-{}y", years.over("patient_id"))).min().over("patient_id")
    next_birthday = pl.col("born").dt.offset_by(pl.format("{}y", _AGE + 1))
    is_too_old = ((next_birthday <= _ZERO.dt.date()) & (_AGE < TOP_CODED_AGE)).any().over("patient_id")
    is_readmitted = pl.col("admission_id").n_unique().over("patient_id") > 1
    apart = pl.when(is_too_old & is_readmitted).then(pl.format("{}.{}", "patient_id", "admission_id"))
    stays = stays.with_columns(born=born).with_columns(patient_id=pl.coalesce(apart, "patient_id"))
    return stays.with_columns(born=born)
