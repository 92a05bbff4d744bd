"""The section in which a committee tries thresholds."""

import polars as pl

from tocsin.evaluation.burden import TARGET_CAUGHT
from tocsin.evaluation.details import Details
from tocsin.evaluation.repeats import describe_repeats
from tocsin.reports.pages.parts import (
    INTERVALS,
    Block,
    Chooser,
    Column,
    Text,
    table_of,
)
from tocsin.reports.validation.words import not_estimable

_PRINTED_SHARES = (0.3, 0.5, 0.6, 0.7, 0.8, 0.9)


def chooser(details: Details, beds: int) -> list[Block]:
    if not details.workload:
        return [not_estimable(details.not_estimable["workload"])]
    points = pl.DataFrame(details.workload).with_row_index("at")
    cheapest = [
        points.filter(pl.col("caught") >= share).bottom_k(1, by="false_alerts_per_100_days")
        for share in (TARGET_CAUGHT, *_PRINTED_SHARES)
    ]
    own = points.filter(threshold=details.threshold) if details.threshold is not None else points.clear()
    printed = pl.concat([own, *cheapest]).unique("at").sort("at")
    printed = printed.with_columns(
        pl.col("^alerts_per_100_days.*$") * beds / 100, is_own=pl.col("at").is_in(own["at"].implode())
    )
    columns = [
        Column("Threshold", "threshold", ".4g"),
        Column("Septic stays caught", "caught", ".0%"),
        Column(f"Alerts a day in {beds:,} beds", "alerts_per_100_days", ",.1f"),
        Column("Number needed to evaluate", "alerts_per_stay_caught", ",.0f"),
        Column("False alerts per 100 days", "false_alerts_per_100_days", ".0f"),
        Column("", "is_own", words={True: "in use here", False: ""}),
    ]
    meaning = Text(
        "Alerts a day are for a full unit, and count every alert, after onset too. The number needed to evaluate is "
        "the alerts before onset that staff answer for each septic stay that is caught. A threshold chosen here will "
        "do a little worse on new patients."
    )
    rule = Text(
        "Alerts are worked out afresh here, with no pauses for treatment, so they can differ from a table's own in the "
        f"conclusions. {describe_repeats(details.repeats)}"
    )
    start = pl.concat([own, cheapest[0], points])["at"][0]
    return [
        meaning,
        rule,
        Chooser(details.workload, start, beds),
        *([table_of(printed, columns, INTERVALS)] if printed.height else []),
    ]
