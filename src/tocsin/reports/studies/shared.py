"""What the studies' pages have in common."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl

from tocsin.reports.pages.parts import Block, Column, RowGroup, Text, rows_of, table_of
from tocsin.studies.results import Study


def warnings(study: Study) -> list[Text]:
    return [Text(note, is_warning=True) for note in study.notes]


def grouped(
    frame: pl.DataFrame, title: Callable[[Mapping[str, Any]], str], columns: Sequence[Column], caption: str = ""
) -> Block:
    """A table with a heading over each run of rows that share a title. Simulated ones are marked."""
    if frame.is_empty():
        return Text("The data gives nothing to show here.")
    titles = pl.Series("title", [title(row) for row in frame.iter_rows(named=True)])
    is_simulated = frame.get_column("simulated", default=pl.Series("simulated", [False] * frame.height))
    parts = frame.with_columns(titles, is_simulated).partition_by("title", "simulated", as_dict=True)
    groups = (
        RowGroup(name, rows_of(rows, columns), "simulated" if made_up else "")
        for (name, made_up), rows in parts.items()
    )
    return table_of(groups, columns, caption)


def inclusion_table(study: Study) -> Block:
    columns = [Column("Stays", "step"), Column("Left", "stays", ","), Column("Septic", "septic", ",")]
    return grouped(
        study.tables["inclusion"], lambda row: row["data"], columns, "Each step keeps the stays that meet it."
    )


def sources(study: Study) -> str:
    return ", ".join(study.tables["inclusion"]["data"].unique(maintain_order=True))
