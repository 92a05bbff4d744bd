"""Which hours are high, and which of those raise an alert."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from tocsin.alerting.repeats import PLAIN_SNOOZE, Repeats
from tocsin.alerting.walk import NEVER, SECONDS_AN_HOUR, Hours, Memory, walk
from tocsin.arrays import Flags, Floats
from tocsin.cohort.grid import Grid

_STATUSES = pl.Series("status", ["low", "high", "indeterminate"])


class Signals(NamedTuple):
    """What the policy goes by, for each row of a grid."""

    risk: Floats
    news2: Floats
    abstain: Flags
    escalate: Flags | None = None  # High whatever the risk.


class Resumption(NamedTuple):
    """For a grid that takes up where an earlier one stopped."""

    memories: Mapping[str, Memory]  # By admission.
    now: datetime  # Hours that have not closed by then are provisional, and leave no trace.


class Decision(NamedTuple):
    hours: pl.DataFrame  # status, alert, ends_pause, and paused_for with paused_until in a pause.
    memories: dict[str, Memory]  # To resume from, if a `Resumption` was given.


@dataclass(frozen=True)
class AlertPolicy:
    threshold: float
    repeats: Repeats = PLAIN_SNOOZE
    by_setting: Mapping[str, float] = field(default_factory=dict)  # Care settings with a threshold of their own.

    def thresholds(self, settings: pl.Series) -> Floats:
        return settings.replace_strict(self.by_setting, default=self.threshold, return_dtype=pl.Float64).to_numpy()

    def is_over(self, grid: Grid, risk: Floats) -> Flags:
        return np.asarray(risk >= self.thresholds(grid.stays["setting"])[grid.stay_of_row])

    def apply(self, grid: Grid, signals: Signals, pauses: pl.DataFrame, resume: Resumption | None = None) -> Decision:
        high = self.is_over(grid, signals.risk)
        if signals.escalate is not None:
            high |= signals.escalate
        high &= ~signals.abstain

        # A transfer keeps the snooze, so an admission's hours are walked as one, by the clock.
        admissions = grid.stays["admission_id"].unique(maintain_order=True)
        admission = grid.stays["admission_id"].cast(pl.Enum(admissions)).to_physical().to_numpy()[grid.stay_of_row]
        closes = (
            _seconds(grid.stays["time_zero"])[grid.stay_of_row] + grid.rows.hour.astype(np.float64) * SECONDS_AN_HOUR
        )
        pause = _latest_pauses(grid, closes, pauses)
        hours = Hours(
            admission.astype(np.int64),
            closes,
            high,
            signals.abstain,
            signals.risk.astype(np.float64),
            np.nan_to_num(signals.news2.astype(np.float64)),
            _seconds(pause["paused_at"]),
            _seconds(pause["paused_until"]),
        )
        flags = np.zeros((3, len(grid)), np.bool_)

        def walk_over(chosen: Flags, memories: Floats) -> None:
            rows = np.flatnonzero(chosen)
            rows = rows[np.lexsort((closes[rows], admission[rows]))]
            flags[:, rows] = walk(Hours._make(column[rows] for column in hours), memories, self.repeats)

        remembered: dict[str, Memory] = {}
        if resume is None:
            # Other hours count only as what came before a pause.
            has_pause = admissions.is_in(pauses["admission_id"].implode()).to_numpy()
            walk_over(high | has_pause[admission], np.tile(Memory(), (len(admissions), 1)))
        else:
            memories = np.array([resume.memories.get(name, Memory()) for name in admissions])
            is_closed = closes < resume.now.replace(tzinfo=UTC).timestamp()
            walk_over(is_closed, memories)
            walk_over(~is_closed, memories.copy())
            remembered = {name: Memory(*row) for name, row in zip(admissions, memories.tolist(), strict=True)}

        alert, paused, ends_pause = flags
        decided = pause.select(pl.when(pl.Series(paused)).then(pl.col("paused_for", "paused_until")))
        status = _STATUSES.gather(high + 2 * signals.abstain)
        return Decision(decided.with_columns(status=status, alert=alert, ends_pause=ends_pause), remembered)


def _seconds(times: pl.Series) -> Floats:
    return np.asarray(np.nan_to_num(times.to_physical().to_numpy() / 1e6, nan=NEVER))


def _latest_pauses(grid: Grid, closes: Floats, pauses: pl.DataFrame) -> pl.DataFrame:
    """For each row, the last of its admission's pauses to have started by its close."""
    if pauses.is_empty():
        return pauses.clear(len(grid))
    rows = grid.frame("admission_id").with_columns(at=closes).with_row_index().sort("at")
    started = pauses.with_columns(at=_seconds(pauses["paused_at"])).sort("at", "paused_until", "paused_for")
    return rows.join_asof(started, on="at", by="admission_id", check_sortedness=False).sort("index")
