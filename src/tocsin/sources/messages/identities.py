"""Who is who, across the whole source: merged records, other identifiers, and visit numbers that are not unique."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import polars as pl

from tocsin.errors import InputError
from tocsin.wire.records import Patient, Reading, SameAs, StayChange


@dataclass(frozen=True)
class Identities:
    owners: pl.DataFrame  # Each `patient` key with its `patient_id`.
    shared_encounters: pl.Series  # Keys that several patients use.
    taken_ids: pl.Series  # Patient ids that are also the key of an encounter.


def identify(scan: Callable[[type], pl.LazyFrame], patient_keys: Iterable[str], name: str) -> Identities:
    """`scan` gives the records of a kind."""
    patients = scan(Patient)
    _refuse_clashes(patients, name)
    keys = pl.Series("patient", list(patient_keys), pl.String)
    links = scan(SameAs).filter(pl.col("encounter").is_null(), pl.col("alias") != pl.col("patient"))
    # An identifier that two patients have, such as a made-up insurance number, says nothing.
    usable = pl.col("merged") | (
        pl.col("alias").is_in(keys.implode()) & (pl.col("patient").n_unique().over("alias") == 1)
    )
    successors = dict(links.filter(usable).sort("known_at", "patient").select("alias", "patient").collect().iter_rows())
    shown = dict(patients.select("patient", "shown_id").drop_nulls().unique().sort(pl.all()).collect().iter_rows())
    survivors = _survivors(keys.to_list(), successors)
    owners = keys.to_frame().with_columns(
        patient_id=pl.Series([shown.get(key, key) for key in survivors], dtype=pl.String)
    )

    used = pl.concat(scan(kind).select("patient", "encounter").drop_nulls() for kind in (StayChange, Reading))
    users = used.unique().collect(engine="streaming").join(owners, on="patient")
    counts = users.group_by("encounter").agg(pl.col("patient_id").n_unique())
    return Identities(
        owners,
        counts.filter(pl.col("patient_id") > 1)["encounter"],
        owners["patient_id"].filter(owners["patient_id"].is_in(counts["encounter"].implode())),
    )


def _survivors(keys: list[str], successors: dict[str, str]) -> list[str]:
    found: dict[str, str] = {}
    for key in keys:
        path: dict[str, None] = {}
        while key in successors and key not in path and key not in found:
            path[key], key = None, successors[key]
        # Two records that were each merged into the other are still one patient.
        survivor = found.get(key) or (min(list(path)[list(path).index(key) :]) if key in path else key)
        found |= dict.fromkeys([*path, key], survivor)
    return [found[key] for key in keys]


def _refuse_clashes(patients: pl.LazyFrame, name: str) -> None:
    facts = patients.select("patient", "issuer", pl.col("born").dt.date()).drop_nulls().unique()
    counts = facts.group_by("patient").agg(pl.col("issuer", "born").n_unique())
    clashes = counts.filter(pl.col("issuer") > 1, pl.col("born") > 1).collect(engine="streaming")
    if clashes.height:
        raise InputError(
            f'{name}: the record number "{clashes["patient"].min()!s}" comes from two authorities, with two dates of '
            "birth, so it stands for two people. Read each hospital's messages by themselves."
        )
