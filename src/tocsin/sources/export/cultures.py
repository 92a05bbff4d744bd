"""An export's cultures."""

import polars as pl

from tocsin.cohort.tables import CULTURES, conform
from tocsin.sources.assemble import clean_cultures
from tocsin.sources.export.links import Links
from tocsin.sources.export.rows import Part, Reading
from tocsin.sources.export.words import is_said, says

_WORDS = dict.fromkeys(["specimen", "culture", "result", "organism", "status", "cancelled"], pl.String())


def read_cultures(parts: list[Part], links: Links, reading: Reading) -> pl.DataFrame:
    return clean_cultures(pl.concat([CULTURES.to_frame(), *(_from_table(part, links, reading) for part in parts)]))


def _from_table(part: Part, links: Links, reading: Reading) -> pl.DataFrame:
    rows = conform(links.place(part.rows, "cultures", "time", part.name), {**CULTURES, **_WORDS})
    source = pl.col("specimen")
    if "specimen" not in part.layout.roles:
        if any(is_said(name, "of_blood_cultures") for name in (part.title, *part.layout.columns)):
            # Unless the test's own name gives another specimen.
            source = pl.when(~says("culture", "not_blood")).then(pl.lit("blood"))
        elif "culture" not in part.layout.roles:
            reading.notes.append(f"{part.title} names no specimen, so none of its cultures counts as blood.")

    def any_says(meaning: str, *columns: str) -> pl.Expr:
        return pl.any_horizontal(says(column, meaning) for column in columns)

    is_negative = any_says("no_growth", "result", "organism") | says("result", "no")
    is_named = pl.col("organism").is_not_null() & ~any_says("no_growth", "organism") & ~says("organism", "pending")
    grew = (says("result", "growth") | says("result", "yes")) & ~says("result", "no_growth")
    cultures = rows.with_columns(
        name=pl.concat_str(source, "culture", separator=", ", ignore_nulls=True).replace("", None),
        positive=pl.when(is_named | grew).then(True).when(is_negative).then(False),
        cancelled=says("cancelled", "yes") | any_says("retracted", "cancelled", "status", "result", "organism"),
    )
    unread = cultures.filter(pl.col("result").is_not_null(), pl.col("positive").is_null(), ~pl.col("cancelled"))
    reading.losses.append(("results of cultures", "neither positive nor negative", unread.height))
    return conform(cultures, CULTURES)
