"""The section on groups of patients."""

import polars as pl

from tocsin.evaluation.details import Details
from tocsin.evaluation.result import Evaluation
from tocsin.reports.pages.parts import (
    INTERVALS,
    Block,
    Column,
    RowGroup,
    rows_of,
    table_of,
)
from tocsin.reports.validation import charts
from tocsin.reports.validation.words import group_title, not_estimable

_OF_GROUPS = [
    Column("", "group"),
    Column("Stays", "stays", ","),
    Column("Septic", "septic_stays", ","),
    Column("Caught", "caught", ".0%"),
    Column("False alerts per 100 days", "false_alerts_per_100_days", ".0f"),
    Column("AUROC", "auroc", ".3f"),
    Column("Indeterminate", "indeterminate", ".1%"),
    Column("Why not", "why", blank=""),
]


def subgroups(evaluation: Evaluation, details: Details) -> list[Block]:
    if not details.subgroups:
        return [not_estimable(details.not_estimable["subgroups"])]
    titles = pl.Series("title", [group_title(row["column"]) for row in details.subgroups])
    groups = pl.DataFrame(details.subgroups, infer_schema_length=None).with_columns(titles)
    columns = _OF_GROUPS if "why" in groups else _OF_GROUPS[:-1]
    parts = (
        RowGroup(title, rows_of(rows, columns)) for (title,), rows in groups.partition_by("title", as_dict=True).items()
    )
    caption = (
        f"{INTERVALS} Among this many groups, one may stand out by chance. The audit tests them against a committee's "
        "limits."
    )
    chart = [charts.subgroups(groups, evaluation)] if "caught" in groups and groups["caught"].count() else []
    return [*chart, table_of(parts, columns, caption)]
