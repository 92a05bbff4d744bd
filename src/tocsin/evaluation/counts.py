"""What the alarms at one operating point add up to, by hour and by stay.

A protocol first judges each hour. `alarm`: it raises one. `quiet`: it counts as no alarm; an hour may be neither.
`label`: silence in it is a miss. `in_time`: an alarm in it is true.
"""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
import polars as pl

from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.evaluation.batches import batches
from tocsin.evaluation.confusion import Confusion, divide
from tocsin.evaluation.operating_point import IS_HIGH
from tocsin.evaluation.resampling import Statistic, block_sums, several

EARLY_WARNING_HOURS = 4

# What a protocol keeps of each hour, beside its judgement.
PLACE = ("stay", "patient", "hour", "onset_hour", "onset_known")
CELLS = [field.name for field in fields(Confusion)]

_RATES = [name for name, member in vars(Confusion).items() if isinstance(member, property)]
_STAY_RATES = ["sensitivity_by_stay", "caught_early", "false_alarms_per_patient_hour"]
RATES = [*_RATES, *_STAY_RATES]


@dataclass(frozen=True)
class Counts:
    """Each is a count, or an array with one for each resample."""

    confusion: Confusion
    hours: Any  # Silenced and indeterminate ones too.
    septic_stays: Any
    stays_caught: Any
    known_onsets: Any
    stays_caught_early: Any

    @property
    def sensitivity_by_stay(self) -> Any:
        return divide(self.stays_caught, self.septic_stays)

    @property
    def caught_early(self) -> Any:
        return divide(self.stays_caught_early, self.known_onsets)

    @property
    def false_alarms_per_patient_hour(self) -> Any:
        return divide(self.confusion.fp, self.hours)

    def totals(self) -> dict[str, int]:
        totals = asdict(self)
        return {**totals.pop("confusion"), **totals}

    def rates(self) -> list[Any]:
        """In the order of RATES."""
        return [*(getattr(self.confusion, name) for name in _RATES), *(getattr(self, name) for name in _STAY_RATES)]


def judge_by_hour(hours: pl.DataFrame) -> pl.DataFrame:
    """The plain protocol: the hours that AUROC counts, each on its own. An indeterminate hour is no alarm."""
    return hours.select(*PLACE, "label", in_time="label", alarm=IS_HIGH, quiet=~IS_HIGH).filter(IS_COUNTED)


def counts_by_patient(hours: pl.DataFrame, judge: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
    """`patient`, the four cells, and then the other fields of Counts."""
    stays = pl.concat(_counts_by_stay(judge(part)) for part in batches(hours))
    # Under a horizon of less than 4 hours no alarm is both true and early, which says nothing about the score.
    stays = stays.with_columns(pl.col("known_onsets") & pl.col("can_be_early").any()).drop("stay", "can_be_early")
    return stays.cast(pl.Int64).group_by("patient").sum().sort("patient")


def _counts_by_stay(judged: pl.DataFrame) -> pl.DataFrame:
    alarm, quiet, label, in_time = (pl.col(name) for name in ("alarm", "quiet", "label", "in_time"))
    is_early = in_time & pl.col("onset_known") & (pl.col("hour") <= pl.col("onset_hour") - EARLY_WARNING_HOURS)
    return judged.group_by("stay").agg(
        pl.col("patient").first(),
        tp=(alarm & in_time).sum(),
        fp=(alarm & ~in_time).sum(),
        fn=(quiet & label).sum(),
        tn=(quiet & ~label).sum(),
        hours=pl.len(),
        septic_stays=in_time.any(),
        stays_caught=(alarm & in_time).any(),
        known_onsets=(in_time & pl.col("onset_known")).any(),
        stays_caught_early=(alarm & is_early).any(),
        can_be_early=is_early.any(),
    )


def total_counts(by_patient: pl.DataFrame) -> Counts:
    return _counts(by_patient.drop("patient").sum().row(0))


def rate_statistics(by_patient: pl.DataFrame, patients: int) -> dict[str, Statistic]:
    owners, *counts = (column.to_numpy() for column in by_patient)
    sums = np.concatenate([block_sums(owners, patients, each) for each in counts])
    return several(RATES, lambda weights: np.array(_counts(sums @ weights).rates()))


def _counts(sums: Iterable[Any]) -> Counts:
    tp, fp, fn, tn, *others = sums
    return Counts(Confusion(tp, fp, fn, tn), *others)
