"""Everything in a shard, in the order in which it became known."""

import heapq
from collections.abc import Iterator
from datetime import datetime, time
from itertools import groupby
from operator import itemgetter

import polars as pl

from tocsin.cohort import Shard
from tocsin.cohort.grid import IS_REJECTED
from tocsin.cohort.tables import TIME
from tocsin.dictionary.drugs import ingredient_named
from tocsin.dictionary.terms import classify
from tocsin.progress import track
from tocsin.wire.records import Status
from tocsin.wire.updates import Admission, Coded, Growth, Movement, News, Result, Sample, Treatment, Update

Admissions = dict[str, Admission]
Timed = tuple[datetime, str, Update]  # When, and about which admission.

_WHEN_AND_WHOSE = itemgetter(0, 1)
_SPANS = pl.Schema({"admission_id": pl.String(), "opens": TIME, "closes": TIME})

# The cohort keeps only the kind of route. These two are not words that a reader knows.
_ROUTES = {"local": "local, such as topical", "other": "other, such as subcutaneous"}
_FINDINGS = {True: "Positive", False: "No growth", None: "See note"}


def timeline(shard: Shard, admissions: Admissions) -> Iterator[tuple[datetime, News]]:
    others = [
        *_movements(admissions),
        *_treatments(shard.drugs, admissions),
        *_cultures(shard.cultures, admissions),
        *_diagnoses(shard.diagnoses, admissions),
    ]
    versions = _versions(shard.events, admissions)
    results = ((moment, whose, Result(*rest)) for moment, whose, *rest in versions.iter_rows())
    # Ties keep this order, so an admission is told of before its results.
    merged = heapq.merge(sorted(others, key=_WHEN_AND_WHOSE), results, key=_WHEN_AND_WHOSE)
    for moment, now in groupby(track(merged, "Replaying", len(others) + versions.height), itemgetter(0)):
        yield moment, [(admissions[whose], [one[2] for one in its]) for whose, its in groupby(now, itemgetter(1))]


def _movements(admissions: Admissions) -> Iterator[Timed]:
    for admission in admissions.values():
        moments = {admission.opens, admission.closes, *(t for stay in admission.stays for t in (stay.start, stay.end))}
        if admitted_at := admission.admitted_as_of(admission.admitted_at or admission.opens):
            moments.add(min(admitted_at, admission.stays[0].start))
        yield from ((moment, admission.id, Movement()) for moment in moments)


def _versions(events: pl.DataFrame, admissions: Admissions) -> pl.DataFrame:
    """The moment, the admission, and the fields of a `Result`."""
    spans = pl.DataFrame([(one.id, one.opens, one.closes) for one in admissions.values()], _SPANS, orient="row")
    # Abstention goes by rejected values, so they are sent too.
    is_said, result = pl.col("value").is_not_null() | IS_REJECTED, ["admission_id", "number"]
    row = pl.int_range(1, pl.len() + 1).over("admission_id")
    first_row = pl.col("row").first().over("admission_id", "variable", "source_id")
    return (
        events.join(spans, on="admission_id")
        .with_columns(pl.col("placed_by_time").fill_null(False) & pl.col("time").is_between("opens", "closes"))
        # The order of `standing`, which decides between versions that were known at the same instant.
        .sort("known_at", "value", "time", "variable", "source_id", "charted_in", nulls_last=True)
        .with_columns(row=row, moment=pl.max_horizontal("known_at", "time", "opens"))
        .with_columns(number=pl.when(pl.col("source_id").is_null()).then("row").otherwise(first_row))
        .unique([*result, "moment"], keep="last", maintain_order=True)
        .filter(is_said | is_said.shift().over(result))
        .with_columns(
            status=pl.when(~is_said)
            .then(Status.RETRACTED.value)
            .when(pl.struct(result).is_first_distinct())
            .then(Status.FINAL.value)
            .otherwise(Status.CORRECTED.value)
        )
        .sort("moment", *result)
        .select("moment", "admission_id", *Result._fields)
    )


def _numbered(table: pl.DataFrame) -> pl.DataFrame:
    return table.sort(pl.all()).with_columns(number=pl.int_range(1, pl.len() + 1).over("admission_id"))


def _treatments(drugs: pl.DataFrame, admissions: Admissions) -> Iterator[Timed]:
    """Each when it was known, and again when it stops."""
    drugs = _numbered(drugs).with_columns(
        pl.col("is_order", "prophylactic").fill_null(False),
        pl.col("known_at").fill_null(pl.col("start")),
        pl.col("route").replace(_ROUTES),
        dose=pl.when(pl.col("dose").is_finite()).then("dose"),
        is_running=False,
    )
    for row in drugs.iter_rows(named=True):
        admission, drug = admissions[row["admission_id"]], Treatment(*(row[name] for name in Treatment._fields))
        if ingredient_named(drug.name or "") != row["ingredient"]:  # Only a map told what it is.
            drug = drug._replace(name=f"{row['ingredient']} {drug.name or ''}".strip())
        moment = max(drug.known_at, admission.opens)
        if drug.stop and drug.stop > moment:
            yield moment, admission.id, drug._replace(stop=None, is_running=True)
        yield max(moment, drug.stop or moment), admission.id, drug


def _cultures(cultures: pl.DataFrame, admissions: Admissions) -> Iterator[Timed]:
    """Each when it is taken, and again with its result. A result with no time waits until the admission closes."""
    is_blood = pl.col("specimen") == "blood"
    says_so = classify(pl.col("name"), "specimen").eq_missing("blood") == is_blood
    plain = pl.when(is_blood).then(pl.lit("Blood culture")).otherwise(pl.lit("Culture"))
    cultures = _numbered(cultures).with_columns(
        name=pl.coalesce(pl.when(says_so).then("name"), plain), is_blood=is_blood
    )
    for row in cultures.iter_rows(named=True):
        admission, taken = admissions[row["admission_id"]], row["time"]
        is_dated = row["date_only"] and taken.time() == time()
        sample = Sample(row["number"], row["name"], row["is_blood"], taken.date() if is_dated else taken)
        moment = max(taken, admission.opens)
        yield moment, admission.id, sample
        if row["known_at"] or row["cancelled"] or row["positive"] is not None:
            finding = "Cancelled" if row["cancelled"] else _FINDINGS[row["positive"]]
            growth = Growth(sample, row["known_at"], finding, bool(row["cancelled"]))
            yield max(moment, row["known_at"] or admission.closes), admission.id, growth


def _diagnoses(diagnoses: pl.DataFrame, admissions: Admissions) -> Iterator[Timed]:
    """They are coded on discharge."""
    for whose, *diagnosis in _numbered(diagnoses).select("admission_id", *Coded._fields).iter_rows():
        yield admissions[whose].closes, whose, Coded(*diagnosis)
