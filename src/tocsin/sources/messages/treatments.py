"""Drugs, cultures and diagnoses, each put together from its versions and from what it refers to."""

import polars as pl

from tocsin.sources.assemble import Loss
from tocsin.sources.messages.names import names_of
from tocsin.sources.messages.results import without

_SOURCE = ["patient_id", "source_id"]


def _combined(rows: pl.DataFrame, order: list[str], **otherwise: pl.Expr) -> pl.DataFrame:
    """One row for each source id, with the latest of each field that was ever filled."""
    versions = rows.drop_nulls("source_id").sort(*order, pl.all())
    latest = pl.exclude(*_SOURCE, *otherwise).drop_nulls().last()
    return pl.concat(
        [versions.group_by(_SOURCE).agg(latest, **otherwise), rows.filter(pl.col("source_id").is_null())],
        how="diagonal",
    )


def settle_drugs(drugs: pl.DataFrame, listed: pl.LazyFrame, losses: list[Loss]) -> pl.DataFrame:
    # A change to a running order does not move its start.
    drugs = _combined(drugs, ["updated_at", "void"], known_at=pl.col("known_at").min(), start=pl.col("start").min())
    drugs = drugs.join(names_of(drugs["name_key"], listed), left_on="name_key", right_on="key", how="left")
    drugs = drugs.with_columns(worded=pl.coalesce("named", "name"))
    orders = drugs.filter("is_order").select(
        "patient_id", order="source_id", ordered="worded", by="route", against="prophylactic"
    )
    drugs = drugs.join(orders, on=["patient_id", "order"], how="left").with_columns(
        name=pl.coalesce("worded", "ordered", "code", "name_key"),
        route=pl.coalesce("route", "by"),
        prophylactic=pl.col("prophylactic").fill_null(False) | pl.col("against").fill_null(False),
        time="start",
        only_coded=pl.col("worded").is_null() & pl.col("ordered").is_null(),
    )
    return without(drugs, pl.col("void"), "drugs", "cancelled, not given or entered in error", losses)


def settle_cultures(cultures: pl.DataFrame, specimens: pl.DataFrame) -> pl.DataFrame:
    """One row for each specimen, however many orders, reports, tests and organisms tell of it."""
    cultures = _combined(cultures, ["updated_at", "cancelled"], ordered_at=pl.col("ordered_at").min())
    tests = cultures.filter(pl.col("found_in").is_null())
    organisms = (
        cultures.drop_nulls("found_in")
        .group_by("patient_id", source_id="found_in")
        .agg(grew=(pl.col("positive") & ~pl.col("cancelled")).any(), voided=pl.col("cancelled").all())
    )
    orders = tests.select("patient_id", order="source_id", order_time="ordered_at")
    tests = (
        tests.join(tests.select("patient_id", source_id="order"), on=_SOURCE, how="anti")
        .join(orders, on=["patient_id", "order"], how="left")
        .join(organisms, on=_SOURCE, how="left")
        .join(specimens, on=["patient_id", "specimen_key"], how="left")
    )
    kind = pl.coalesce("kind", "specimen")
    # "Whole blood" or "BLD" says more than "culture", but "Blood culture" says more than "venous line".
    says_more = kind.is_not_null() & ~pl.col("name").str.contains("(?i)^blood c|in blood by").fill_null(False)
    tests = tests.with_columns(
        name=pl.when(says_more | kind.str.contains("(?i)blood")).then(kind).otherwise("name"),
        time=pl.coalesce(
            pl.when(pl.col("date_only")).then("time"), "collected_at", "time", "ordered_at", "order_time", "known_at"
        ),
        positive=pl.when(pl.col("grew")).then(True).otherwise("positive"),
        cancelled=pl.col("cancelled") | pl.col("voided").fill_null(False),
    )
    sample = pl.coalesce("specimen_key", pl.concat_str("time", "name", separator=" "), "source_id")
    return tests.group_by("patient_id", "own_id", sample=sample).agg(
        pl.col("encounter", "known_at", "name", "date_only").max(),
        pl.col("time", "source_id").min(),
        pl.col("cancelled").all(),
        pl.col("positive").filter(~pl.col("cancelled")).max(),
    )


def settle_diagnoses(diagnoses: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    is_withdrawn = pl.col("void").any().over("patient_id", "encounter", "source_id", "code")
    return without(diagnoses, is_withdrawn, "diagnoses", "refuted or entered in error", losses)
