"""Example stays, drawn at random so that they are no better than the rest."""

from typing import Literal

import polars as pl
from pydantic import BaseModel

from tocsin.evaluation.figures import alert_counts

_OF_EACH_KIND = 2
_MIN_HOURS = 12  # Where there is a choice. A shorter stay shows little.


class Example(BaseModel, frozen=True):
    kind: Literal["caught", "missed", "false"]
    stay_id: str | None  # Only on request.
    onset_hour: float | None
    hour: list[int]
    risk: list[float]
    alert: list[bool]
    indeterminate: list[bool]


def examples(hours: pl.DataFrame, ids: pl.Series | None, seed: int) -> list[Example]:
    """`ids` has each stay's, if they are to be shown."""
    kind = pl.when("caught").then(pl.lit("caught")).when("septic").then(pl.lit("missed"))
    kind = kind.when(pl.col("false_alerts") > 0).then(pl.lit("false"))
    stays = alert_counts(hours).select("stay", kind=kind, is_short=pl.col("walked") < _MIN_HOURS).drop_nulls()
    stays = stays.sort("stay").with_columns(order=pl.int_range(pl.len()).shuffle(seed)).sort("is_short", "order")
    found = []
    for name, stay in stays.group_by("kind", maintain_order=True).head(_OF_EACH_KIND).select("kind", "stay").rows():
        rows = hours.filter(stay=stay)
        series = rows.select("hour", "risk", pl.col("alert").fill_null(False), indeterminate="abstain").to_dict(
            as_series=False
        )
        stay_id = None if ids is None else ids[stay]
        found.append(Example(kind=name, stay_id=stay_id, onset_hour=rows["onset_hour"][0], **series))
    return sorted(found, key=lambda example: ["caught", "missed", "false"].index(example.kind))
