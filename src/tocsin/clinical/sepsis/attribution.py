"""From an admission's episodes of sepsis to a label for each of its stays."""

from collections.abc import Sequence
from datetime import timedelta

import polars as pl

from tocsin.cohort.hours import STAY_ENDS
from tocsin.cohort.tables import LABELS, conform

_ONSET, _SEPTIC = pl.col("onset"), pl.col("septic")


def label_stays(
    stays: pl.DataFrame, episodes: pl.DataFrame, arrival_hours: float, evidence: Sequence[str]
) -> pl.DataFrame:
    """Each stay takes the first episode that began by its end and was not over before its start.

    `episodes` has `admission_id`, `septic` (true, or null if in doubt), `onset` (null if it cannot be placed),
    `over_at` (null if never), `note` and the evidence. The result keeps `admission_id`, as its last column.
    """
    spans = stays.select("stay_id", "admission_id", "time_zero", ends=STAY_ENDS)
    pairs = spans.join(episodes, on="admission_id")
    is_later = (pl.col("ends") < _ONSET).fill_null(False)
    is_over = (pl.col("over_at") <= pl.col("time_zero")).fill_null(False)
    on_arrival = pl.col("time_zero") + timedelta(hours=arrival_hours) >= _ONSET
    own = (
        pairs.filter(~is_later, ~is_over)
        .sort("septic", "onset", nulls_last=True)
        .unique("stay_id", keep="first")
        .with_columns(onset=pl.when(_SEPTIC).then(_ONSET), present_on_admission=pl.when(_SEPTIC).then(on_arrival))
    )
    why_not = pl.when(is_later).then(pl.lit("sepsis began after this stay ended"))
    elsewhere = (
        pairs.filter(_SEPTIC)
        .group_by("stay_id")
        .agg(note=why_not.max().fill_null("an earlier episode of sepsis was over before this stay began"))
    )
    controls = (
        spans.join(own, on="stay_id", how="anti")
        .join(elsewhere, on="stay_id", how="left")
        .with_columns(septic=False, present_on_admission=False)
    )
    labels = spans.select("stay_id").join(
        pl.concat([own, controls], how="diagonal"), on="stay_id", maintain_order="left"
    )
    return conform(labels, {**LABELS, **labels.select(*evidence, "note", "admission_id").schema})


def written(number: pl.Expr) -> pl.Expr:
    """A number as the evidence quotes it."""
    return number.round(2).cast(pl.String).str.strip_suffix(".0")


def listed(words: pl.Expr) -> pl.Expr:
    """A group's distinct words, in alphabetical order; null if it has none."""
    return words.drop_nulls().unique().sort().str.join(", ").replace("", None)
