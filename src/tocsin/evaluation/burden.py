"""Alert burden: the false alerts that it costs to catch a share of septic stays in time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tocsin.alerting import PLAIN_SNOOZE, Repeats
from tocsin.arrays import Flags, Floats, Integers
from tocsin.evaluation.batches import by_stay, gathered, selected
from tocsin.evaluation.bins import spaced
from tocsin.evaluation.resampling import block_sums, blocks_of, count_blocks
from tocsin.evaluation.sweep import Swept, sweep

TRUE_ALERT_HOURS = 12
TARGET_CAUGHT = 0.8
EARLY_HOURS = 48

_MAX_THRESHOLDS = 1000
_HOUR, _ONSET, _RISK = pl.col("hour"), pl.col("onset_hour"), pl.col("risk").cast(pl.Float64)

IS_BEFORE_ONSET = ((_HOUR < _ONSET) & pl.col("onset_known")) | _ONSET.is_null()

# Among the hours before onset, those in which an alert is true.
IS_IN_TIME = (_HOUR >= _ONSET - TRUE_ALERT_HOURS).fill_null(False)


@dataclass(frozen=True)
class Walk:
    """The hours that burden counts, in a table in order of `stay` and `hour` with `onset_hour` and `onset_known`."""

    hours: pl.DataFrame
    where: pl.Expr

    @cached_property
    def stays(self) -> pl.DataFrame:
        """Those that have such hours, with how many, and their `patient` if the table has one."""
        patient = {"patient": pl.col("patient").first()} if "patient" in self.hours else {}
        return by_stay(self.hours, self.where, septic=_ONSET.first().is_not_null(), hours=pl.len(), **patient)

    @property
    def septic(self) -> Flags:
        return self.stays["septic"].to_numpy()

    def count(
        self, thresholds: Floats, repeats: Repeats = PLAIN_SNOOZE, group: pl.Expr | None = None, groups: int = 1
    ) -> Swept:
        """Whether risk has risen goes by the column `calibrated` if there is one, and else by `risk`."""
        parts = selected(
            self.hours,
            self.where & ~pl.col("abstain"),
            "stay",
            "hour",
            group=pl.lit(0) if group is None else group,
            score=_RISK,
            level=pl.col("calibrated") if "calibrated" in self.hours else _RISK,
            in_time=IS_IN_TIME,
            label=IS_IN_TIME,
        )
        return sweep(parts, thresholds, groups, repeats)

    def by_block(
        self, thresholds: Floats, patients: int, repeats: Repeats = PLAIN_SNOOZE
    ) -> tuple[Floats, Floats, Swept]:
        """Each block's septic stays, its hours, and its alerts at each threshold."""
        owners = self.stays["patient"].to_numpy()
        septic, hours = (block_sums(owners, patients, column.to_numpy()) for column in self.stays["septic", "hours"])
        return septic, hours, self.count(thresholds, repeats, block_of_hour(patients), count_blocks(patients))


def block_of_hour(patients: int) -> pl.Expr:
    return pl.lit(pl.Series(blocks_of(patients))).gather(pl.col("patient"))


def walk_to_onset(hours: pl.DataFrame, early: bool = False) -> Walk:
    is_early = (_HOUR <= EARLY_HOURS) & (_ONSET <= EARLY_HOURS + 1).fill_null(True)
    return Walk(hours, IS_BEFORE_ONSET & is_early if early else IS_BEFORE_ONSET)


def burden_curve(walk: Walk, repeats: Repeats = PLAIN_SNOOZE) -> pl.DataFrame:
    """`threshold`, `caught` and `false_alerts_per_100_days`. The walk must hold a septic stay."""
    (scores,) = gathered(walk.hours, walk.where & ~pl.col("abstain") & _RISK.is_finite(), _RISK)
    scores.sort()
    thresholds = spaced(scores, _MAX_THRESHOLDS)
    swept = walk.count(thresholds, repeats)
    return pl.DataFrame(
        {
            "threshold": thresholds,
            "caught": swept.stays_caught[:, 0] / walk.septic.sum(),
            "false_alerts_per_100_days": per_100_days(swept.false_alerts[:, 0], int(walk.stays["hours"].sum())),
        }
    )


def cheapest_point(curve: pl.DataFrame) -> dict[str, float] | None:
    """The curve's row with the fewest false alerts among those that catch enough. The snooze makes it uneven."""
    enough = curve.filter(pl.col("caught") >= TARGET_CAUGHT)
    ranked = enough.sort("false_alerts_per_100_days", "threshold", descending=[False, True])
    return ranked.row(0, named=True) if ranked.height else None


def per_100_days(alerts: Floats | Integers, hours: Floats | np.floating | int) -> Floats:
    return np.asarray(alerts * 2400.0 / hours)
