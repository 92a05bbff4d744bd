"""An export's drugs: a table of them, or infusion rates charted among the measurements."""

from datetime import timedelta

import polars as pl

from tocsin.cohort.tables import DRUGS, TIME, conform
from tocsin.sources.assemble import clean_drugs
from tocsin.sources.cells import read_numbers
from tocsin.sources.export.layout import IDS
from tocsin.sources.export.links import Links
from tocsin.sources.export.names import UNKNOWN_DRUG, key
from tocsin.sources.export.rows import Part, Reading
from tocsin.sources.export.words import is_said, says
from tocsin.sources.rates import running

# A charted rate holds until the next, or for this long if that is sooner.
_RATE_HOLDS = timedelta(hours=4)

_WRITTEN = {
    **dict.fromkeys(["drug", "route", "dose", "dose_unit", "status", "prophylactic"], pl.String()),
    **dict.fromkeys(["start", "stop", "time"], TIME),
}


def read_drugs(parts: list[Part], rates: pl.DataFrame, links: Links, reading: Reading) -> pl.DataFrame:
    listed = [_from_table(part, links, reading) for part in parts]
    infused = [_from_rates(links.place(rates, "infusion rates", "time"), reading)] if rates.height else []
    drugs = pl.concat([DRUGS.to_frame(), *(conform(rows, DRUGS) for rows in [*listed, *infused])])
    return clean_drugs(drugs, reading.losses)


def _from_table(part: Part, links: Links, reading: Reading) -> pl.DataFrame:
    roles = part.layout.roles
    # Beside a time of administration, the start and stop are those of the order.
    was_given = pl.col("time").is_not_null()
    is_order = "time" in roles or any(is_said(name, "ordered") for name in (part.title, *roles.values()))
    rows = conform(part.rows, {**_WRITTEN, **dict.fromkeys(IDS, pl.Categorical())}).with_columns(
        start=pl.coalesce("time", "start"),
        stop=pl.when(~was_given | pl.col("start").is_null()).then("stop"),
        is_order=is_order & ~was_given & ~says("status", "given"),
    )
    rows = links.place(rows, "drugs", "start", part.name)

    withheld = says("status", "not_given")
    lost = rows.filter(withheld)["status"].value_counts().rows()
    reading.losses += [("drugs", f'status is "{status[:30]}"', count) for status, count in lost]
    rows = _named(rows.filter(~withheld), reading)
    amounts = read_numbers(rows["dose"], part.decimal_mark)
    return rows.hstack(amounts).with_columns(
        # A range, such as 1-2, is no dose.
        dose=pl.when(~pl.col("after").str.contains(r"^[-/\d]")).then("number"),
        dose_unit=pl.coalesce("dose_unit", pl.when(pl.col("after").str.contains(r"^\pL")).then("after")),
        prophylactic=says("prophylactic", "yes") | says("prophylactic", "prophylaxis"),
    )


def _named(rows: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    """The drugs that the dictionary or the map knows, under a `name` that holds the ingredient."""
    names = {}
    for drug, count in rows["drug"].drop_nulls().value_counts().rows():
        if ingredient := reading.names.ingredient(drug):
            names[drug] = f"{ingredient} ({drug})" if key(drug) in reading.names.drugs else drug
        else:
            reason = "ignored by the map" if key(drug) in reading.names.drugs else UNKNOWN_DRUG
            reading.losses.append((drug, reason, count))
    rows = rows.filter(pl.col("drug").is_in(list(names)).fill_null(True))
    return rows.with_columns(name=pl.col("drug").replace(names))


def _from_rates(rates: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    rates = rates.cast({pl.Categorical: pl.String})
    is_on = says("cell", "yes") | (pl.col("number") > 0)
    faults = {
        "retracted": pl.col("retracted").any().over("admission_id", "name", "time", "cell"),
        "not a rate": says("dose_unit", "concentration") | ~(is_on | says("cell", "no") | (pl.col("number") == 0)),
    }
    for reason, is_faulty in faults.items():
        kept = rates.filter(~is_faulty)
        reading.losses.append(("infusion rates", reason, rates.height - kept.height))
        rates = kept
    return running(rates.with_columns(start="time", dose="number"), is_on, _RATE_HOLDS)
