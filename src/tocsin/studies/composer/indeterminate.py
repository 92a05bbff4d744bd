"""How often COMPOSER says that it does not know, and about whom."""

from collections.abc import Iterator

import polars as pl

from tocsin.evaluation.drift import MIN_HOURS_A_WEEK, REVIEW_AT
from tocsin.evaluation.resampling import Row, estimates, ratio
from tocsin.models.abstention import UNOBSERVED
from tocsin.models.composer.model import ADVICE
from tocsin.studies.composer.trial import COMPOSER, Tested, Trial


def indeterminate(tested: Tested, seed: int) -> Iterator[Row]:
    hours = tested.hours[COMPOSER]
    septic_stays = hours.filter("label").group_by("stay").agg(pl.col("abstain").all(), pl.col("patient").first())
    parts = {"non_septic_hours": hours.filter(~pl.col("label")), "septic_hours": hours.filter("label")}
    shares = {
        name: ratio(
            rows["abstain"].to_numpy(),
            rows["abstain"].is_not_null().to_numpy(),
            rows["patient"].to_numpy(),
            tested.patients,
        )
        for name, rows in (parts | {"septic_stays_wholly": septic_stays}).items()
    }
    yield estimates(shares, tested.patients, seed) | _kinds(tested)


def _kinds(tested: Tested) -> Row:
    """Risk is high or low by the study's threshold, which is not the one that the advice went by."""
    is_high, reason = pl.col("risk") >= tested.threshold, pl.col("reason")
    counts = {"no_vital_signs": (reason == UNOBSERVED).sum()}
    for much, amount in {False: "little", True: "much"}.items():
        is_kind = reason.is_in([ADVICE[high, much] for high in (False, True)])
        counts |= {
            f"low_risk_{amount}_missing": (is_kind & ~is_high).sum(),
            f"high_risk_{amount}_missing": (is_kind & is_high).sum(),
        }
    return tested.table.select(**counts).row(0, named=True)


def weekly_rates(trial: Trial) -> Iterator[Row]:
    """In the cohorts that came later, or from elsewhere, and have real dates."""
    limit = REVIEW_AT * trial.usual_indeterminate
    for tested in trial.tested:
        if tested.kind != "internal" and tested.group.has_real_dates:
            weeks = tested.table.group_by(week=pl.col("time").dt.truncate("1w").dt.date()).agg(
                hours=pl.len(), rate=(pl.col("status") == "indeterminate").mean()
            )
            for week in weeks.filter(pl.col("hours") >= MIN_HOURS_A_WEEK).sort("week").iter_rows(named=True):
                yield tested.key | week | {"limit": limit, "review": week["rate"] > limit}
