"""What the alarms at one operating point add up to, by hour and by stay.

A protocol first judges each hour. `alarm`: it raises one. `quiet`: it counts as no alarm; an hour may be neither.
`label`: silence in it is a miss. `in_time`: an alarm in it is true.
"""

from dataclasses import asdict, dataclass, fields

import numpy as np
import polars as pl

from tocsin.arrays import Floats, Integers
from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.evaluation.confusion import Confusion, divide
from tocsin.evaluation.operating_point import IS_HIGH
from tocsin.evaluation.resampling import Statistic, drawn_totals, several

EARLY_WARNING_HOURS = 4

# What a protocol keeps of each hour, beside its judgement.
PLACE = ("stay", "patient", "hour", "onset_hour", "onset_known")
CELLS = [field.name for field in fields(Confusion)]

_RATES = [name for name, member in vars(Confusion).items() if isinstance(member, property)]
_STAY_RATES = ["sensitivity_by_stay", "caught_early", "false_alarms_per_patient_hour"]
RATES = [*_RATES, *_STAY_RATES]


@dataclass(frozen=True)
class Counts:
    confusion: Confusion
    hours: int  # Silenced and indeterminate ones too.
    septic_stays: int
    stays_caught: int
    known_onsets: int
    stays_caught_early: int

    @property
    def sensitivity_by_stay(self) -> float:
        return divide(self.stays_caught, self.septic_stays)

    @property
    def caught_early(self) -> float:
        return divide(self.stays_caught_early, self.known_onsets)

    @property
    def false_alarms_per_patient_hour(self) -> float:
        return divide(self.confusion.fp, self.hours)

    def totals(self) -> dict[str, int]:
        totals = asdict(self)
        return {**totals.pop("confusion"), **totals}

    def rates(self) -> list[float]:
        """In the order of RATES."""
        return [*(getattr(self.confusion, name) for name in _RATES), *(getattr(self, name) for name in _STAY_RATES)]


def judge_by_hour(hours: pl.DataFrame) -> pl.DataFrame:
    """The plain protocol: the hours that AUROC counts, each on its own. An indeterminate hour is no alarm."""
    return hours.select(*PLACE, "label", in_time="label", alarm=IS_HIGH, quiet=~IS_HIGH).filter(IS_COUNTED)


def counts_by_patient(judged: pl.DataFrame) -> pl.DataFrame:
    """`patient`, the four cells, and then the other fields of Counts."""
    alarm, quiet, label, in_time = (pl.col(name) for name in ("alarm", "quiet", "label", "in_time"))
    is_early = in_time & pl.col("onset_known") & (pl.col("hour") <= pl.col("onset_hour") - EARLY_WARNING_HOURS)
    # Under a horizon of less than 4 hours no alarm is both true and early, which says nothing about the score.
    can_be_early = bool(judged.select(is_early.any()).item())
    stays = judged.group_by("stay").agg(
        pl.col("patient").first(),
        tp=(alarm & in_time).sum(),
        fp=(alarm & ~in_time).sum(),
        fn=(quiet & label).sum(),
        tn=(quiet & ~label).sum(),
        hours=pl.len(),
        septic_stays=in_time.any(),
        stays_caught=(alarm & in_time).any(),
        known_onsets=(in_time & pl.col("onset_known")).any() & can_be_early,
        stays_caught_early=(alarm & is_early).any(),
    )
    return stays.drop("stay").cast(pl.Int64).group_by("patient").sum().sort("patient")


def total_counts(by_patient: pl.DataFrame) -> Counts:
    return _counts(by_patient.drop("patient").to_numpy().sum(axis=0))


def rate_statistics(by_patient: pl.DataFrame) -> dict[str, Statistic]:
    owners, sums = by_patient["patient"].to_numpy(), by_patient.drop("patient").to_numpy().T

    def rates(weights: Integers) -> Floats:
        return np.array([_counts(draw).rates() for draw in drawn_totals(sums, weights[owners]).T]).T

    return several(RATES, rates)


def _counts(sums: Floats) -> Counts:
    tp, fp, fn, tn, *others = map(int, sums)
    return Counts(Confusion(tp, fp, fn, tn), *others)
