"""One shard's records become its stays, events, drugs, cultures and diagnoses."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from tocsin.cohort.tables import MAX_AGE, TOP_CODED_AGE
from tocsin.sources.assemble import Loss
from tocsin.sources.export.names import Names
from tocsin.sources.messages.admissions import admit
from tocsin.sources.messages.identities import Identities
from tocsin.sources.messages.local_codes import map_drugs
from tocsin.sources.messages.names import names_of
from tocsin.sources.messages.results import settle_readings
from tocsin.sources.messages.treatments import settle_cultures, settle_diagnoses, settle_drugs
from tocsin.wire.records import Culture, Diagnosis, Drug, Patient, Reading, SameAs, Specimen, StayChange

_PATIENT = pl.col("patient_id")
_DEMOGRAPHICS = ["sex", "race", "ethnicity", "language"]


class Settled(NamedTuple):
    """As `assemble` takes them."""

    stays: pl.DataFrame
    readings: pl.DataFrame
    drugs: pl.DataFrame
    cultures: pl.DataFrame
    diagnoses: pl.DataFrame
    losses: list[Loss]


def settle(read: Callable[[type], pl.DataFrame], listed: pl.LazyFrame, identities: Identities, names: Names) -> Settled:
    """`read` gives the shard's records of a kind, and `listed` has every `Name`."""
    losses: list[Loss] = []

    def owned(kind: type) -> pl.DataFrame:
        return read(kind).join(identities.owners, on="patient")

    aliases = _encounter_aliases(owned(SameAs))

    def load(kind: type) -> pl.DataFrame:
        rows = owned(kind)
        for column in {"encounter", "part_of"}.intersection(rows.columns):
            rows = rows.join(aliases, left_on=["patient_id", column], right_on=["patient_id", "alias"], how="left")
            key = pl.coalesce("aliased", column)
            is_shared = key.is_in(identities.shared_encounters.implode())
            rows = rows.with_columns(pl.when(is_shared).then(_PATIENT + "/" + key).otherwise(key).alias(column))
            rows = rows.drop("aliased")
        is_taken = _PATIENT.is_in(identities.taken_ids.implode())
        return rows.with_columns(own_id=pl.when(is_taken).then("patient-" + _PATIENT).otherwise(_PATIENT))

    specimens = (
        owned(Specimen)
        .group_by("patient_id", "specimen_key")
        .agg(pl.col("kind").drop_nulls().unique().sort().str.join(" ").replace("", None), pl.col("collected_at").min())
    )
    tables = [
        settle_readings(load(Reading), specimens, losses),
        map_drugs(settle_drugs(load(Drug), listed, losses), names, losses),
        settle_cultures(load(Culture), specimens),
        settle_diagnoses(load(Diagnosis), losses),
    ]
    changes = load(StayChange)
    changes = changes.join(names_of(changes["unit_key"], listed), left_on="unit_key", right_on="key", how="left")
    stays, tables = _admit_all(tables, changes.with_columns(unit=pl.coalesce("named", "unit")), losses)
    readings, drugs, cultures, diagnoses = tables
    return Settled(_with_patients(stays, owned(Patient)), readings, drugs, cultures, diagnoses, losses)


def _encounter_aliases(links: pl.DataFrame) -> pl.DataFrame:
    """An account number that covers several visits points at none of them."""
    links = links.drop_nulls("encounter").select("patient_id", "alias", aliased="encounter").unique()
    return links.filter(pl.len().over("patient_id", "alias") == 1)


def _admit_all(
    tables: list[pl.DataFrame], changes: pl.DataFrame, losses: list[Loss]
) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
    # All versions of a reading go where its first one goes.
    first_time = pl.col("time").first().over("patient_id", "source_id", "variable")
    times = [pl.when(pl.col("source_id").is_null()).then("time").otherwise(first_time), *[pl.col("time")] * 3]
    tables = [table.with_row_index("row") for table in tables]
    rows = pl.concat(
        table.select("row", "patient_id", "own_id", "encounter", time=time).with_columns(table=n, is_reading=n == 0)
        for n, (table, time) in enumerate(zip(tables, times, strict=True))
    )
    stays, rows = admit(rows, changes, losses)
    placed = [
        rows.filter(table=n).select("row", "admission_id", "charted_in", "placed_by_time") for n in range(len(tables))
    ]
    return stays, [table.join(places, on="row") for table, places in zip(tables, placed, strict=True)]


def _with_patients(stays: pl.DataFrame, patients: pl.DataFrame) -> pl.DataFrame:
    # What a surviving record says counts for more than what a merged one said.
    ordered = patients.sort(pl.col("patient") == _PATIENT, "known_at", pl.all())
    facts = ordered.group_by("patient_id").agg(pl.col("born", "died_at", *_DEMOGRAPHICS).drop_nulls().last())
    stays = stays.drop(_DEMOGRAPHICS).join(facts, on="patient_id", how="left")
    arrival, born, died_at = pl.col("time_zero"), pl.col("born"), pl.col("died_at")
    before_birthday = arrival.dt.strftime("%m%d") < born.dt.strftime("%m%d")
    age = (arrival.dt.year() - born.dt.year() - before_birthday).cast(pl.Float64)
    is_last = arrival.max().over("admission_id") == arrival.max().over("patient_id")
    has_died = is_last & (died_at <= pl.col("discharged_at"))
    return stays.with_columns(
        age=pl.when(age > MAX_AGE).then(TOP_CODED_AGE).when(age >= 0).then(age),
        age_top_coded=age > MAX_AGE,
        disposition=pl.when(has_died).then(pl.lit("died")).otherwise("disposition"),
    )
