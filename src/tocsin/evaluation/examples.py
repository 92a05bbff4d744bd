"""Example stays, drawn at random so that they are no better than the rest."""

from typing import Literal

import polars as pl
from pydantic import BaseModel

from tocsin.evaluation.burden import IS_IN_TIME, walk_to_onset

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


def examples(hours: pl.DataFrame, seed: int, show_ids: bool) -> list[Example]:
    alert, is_septic = pl.col("alert").fill_null(False), pl.col("onset_hour").is_not_null().any()
    kind = pl.when((alert & IS_IN_TIME).any()).then(pl.lit("caught")).when(is_septic).then(pl.lit("missed"))
    kind = kind.when(alert.any()).then(pl.lit("false"))
    stays = walk_to_onset(hours).rows.group_by("stay").agg(kind=kind, is_short=pl.len() < _MIN_HOURS).drop_nulls()
    stays = stays.sort("stay").with_columns(order=pl.int_range(pl.len()).shuffle(seed)).sort("is_short", "order")
    found = []
    for name, stay in stays.group_by("kind", maintain_order=True).head(_OF_EACH_KIND).select("kind", "stay").rows():
        rows = hours.filter(stay=stay)
        series = rows.select("hour", "risk", alert, indeterminate="abstain").to_dict(as_series=False)
        stay_id = rows["stay_id"][0] if show_ids else None
        found.append(Example(kind=name, stay_id=stay_id, onset_hour=rows["onset_hour"][0], **series))
    return sorted(found, key=lambda example: ["caught", "missed", "false"].index(example.kind))
