"""Chart review: a stratified sheet of stays for a clinician to judge, and how far the labels agree with it."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from tocsin.clinical.sepsis.sheets import read_sheet
from tocsin.cohort.cohort import Clock
from tocsin.cohort.splits import draw
from tocsin.cohort.tables import TIME, conform
from tocsin.errors import InputError
from tocsin.sources import ReadSettings

_VERDICT, _ONSET = "reviewer_septic", "reviewer_onset"

# A missed case is far likelier where there was some sign of infection, so those controls are a stratum of their own.
_STRATUM = (
    pl.when(pl.col("septic").is_null())
    .then(pl.lit("unlabelled"))
    .when("present_on_admission")
    .then(pl.lit("septic on admission"))
    .when("septic")
    .then(pl.lit("septic later"))
    .when("had_antibiotics")
    .then(pl.lit("not septic, had antibiotics"))
    .otherwise(pl.lit("not septic"))
)


@dataclass(frozen=True)
class Agreement:
    """Each stratum is weighted back to its size in the cohort. A figure is None where the verdicts cannot give it."""

    reviewed: int
    agreement: float | None
    kappa: float | None
    sensitivity: float | None
    specificity: float | None
    positive_predictive_value: float | None
    median_onset_gap_hours: float | None  # The label's onset less the reviewer's.
    strata: pl.DataFrame  # stratum, stays, reviewed, reviewer_septic, and that share's 95% interval: low, high
    disagreements: list[str]


def review_sheet(labels: pl.DataFrame, size: int, seed: int) -> pl.DataFrame:
    """Stays drawn evenly from the strata. The sheet is shuffled and shows no label, so that the review is blind.

    `labels` also has each stay's `patient_id`, `time_zero`, `ended_at` and `had_antibiotics`.
    """
    stays = labels.with_columns(draw(labels["stay_id"], seed), stratum=_STRATUM).sort("draw")
    chosen = stays.sort(pl.int_range(pl.len()).over("stratum"), "draw").head(min(size, stays.height))
    blank = dict.fromkeys([_VERDICT, _ONSET, "reviewer_comment"], pl.lit(None, pl.String))
    shuffled = chosen.sort(draw(chosen["stay_id"], seed + 1))
    return shuffled.select("stay_id", "patient_id", arrived="time_zero", left="ended_at", **blank)


def agreement(labels: pl.DataFrame, sheet: Any, clock: Clock, settings: ReadSettings) -> Agreement:
    stays = labels.with_columns(stratum=_STRATUM).join(
        _verdicts(sheet, labels, clock, settings), on="stay_id", how="left"
    )
    verdict, septic = pl.col(_VERDICT), pl.col("septic")
    strata = stays.group_by("stratum").agg(
        pl.len().alias("stays"), septic.first(), reviewed=verdict.count(), reviewer_septic=verdict.sum()
    )
    share, count = pl.col(_VERDICT) / pl.col("reviewed"), pl.col("reviewed")
    # Wilson's interval.
    middle, reach = share + 1.92 / count, 1.96 * (share * (1 - share) / count + 0.96 / count**2).sqrt()
    strata = strata.with_columns(low=(middle - reach) / (1 + 3.84 / count), high=(middle + reach) / (1 + 3.84 / count))

    cases, controls = pl.col("stays") * share, pl.col("stays") * (1 - share)
    hits, misses, false_hits, passes = (n.filter(side).sum() for n in (cases, controls) for side in (septic, ~septic))
    total = hits + misses + false_hits + passes
    observed = (hits + passes) / total
    by_chance = ((hits + false_hits) * (hits + misses) + (passes + misses) * (passes + false_hits)) / total**2
    figures = strata.select(
        agreement=observed,
        kappa=(observed - by_chance) / (1 - by_chance),
        sensitivity=hits / (hits + misses),
        specificity=passes / (passes + false_hits),
        positive_predictive_value=hits / (hits + false_hits),
    )
    gaps = stays.filter(septic, verdict).select((pl.col("onset") - pl.col(_ONSET)).dt.total_seconds().median() / 3600)
    return Agreement(
        reviewed=stays[_VERDICT].count(),
        **figures.fill_nan(None).row(0, named=True),
        median_onset_gap_hours=gaps.item(),
        strata=strata.drop("septic").fill_nan(None).sort("stratum"),
        disagreements=stays.filter(septic != verdict)["stay_id"].sort().to_list(),
    )


def _verdicts(sheet: Any, labels: pl.DataFrame, clock: Clock, settings: ReadSettings) -> pl.DataFrame:
    schema = pl.Schema({"stay_id": pl.String(), _VERDICT: pl.Boolean(), _ONSET: TIME})
    found, name = read_sheet(sheet, schema, {}, clock, settings)
    verdicts = conform(found, schema).drop_nulls(_VERDICT)
    if verdicts.is_empty():
        raise InputError(f'{name}, column "{_VERDICT}": fill it in with yes, no or unsure.')
    if (stay := verdicts.join(labels, on="stay_id", how="anti")["stay_id"].min()) is not None:
        raise InputError(f'{name}: stay "{stay!s}" is not in the data.')
    return verdicts
