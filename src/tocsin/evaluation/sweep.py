"""What a score would do at each of many thresholds, when each alert silences the hours after it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from tocsin.alerting import Repeats, may_repeat
from tocsin.arrays import Flags, Floats, Integers, compiled
from tocsin.evaluation.batches import stay_starts


class Swept(NamedTuple):
    """A row for each threshold, and a column for each group of stays. Silenced hours count as nothing."""

    true_alerts: Integers
    false_alerts: Integers
    missed_hours: Integers
    quiet_hours: Integers
    stays_caught: Integers


def sweep(parts: Iterable[pl.DataFrame], thresholds: Floats, groups: int, repeats: Repeats) -> Swept:
    """Each part has whole stays without their indeterminate hours, and the thresholds ascend.

    Its columns are `stay`, `group`, `hour`, `score`; `level`, by which risk has risen; `in_time`, where an alert is
    true; and `label`, where silence is a miss.
    """
    changes = np.zeros((groups, len(thresholds) + 1, len(Swept._fields)), np.int32)
    for part in parts:
        starts = stay_starts(part)
        typed = part.select(pl.col("hour").cast(pl.Int32), pl.col("level").cast(pl.Float64), "in_time", "label")
        hours, level, in_time, label = (column.to_numpy(writable=True) for column in typed)
        reached = np.searchsorted(thresholds, part["score"].to_numpy(), "right").astype(np.int32)
        group_of = part["group"].to_numpy()[starts[:-1]].astype(np.int64)
        room = len(thresholds) + 2
        scratch = np.zeros((7, room), np.int32), np.zeros(room)
        _add_changes(changes, starts, group_of, hours, reached, level, in_time, label, repeats, *scratch)
    return Swept(*changes.cumsum(axis=1, dtype=np.int32)[:, :-1].T)


@compiled
def _add_changes(
    changes: Integers,
    starts: Integers,
    group_of: Integers,
    hours: Integers,
    reached: Integers,
    level: Floats,
    in_time: Flags,
    label: Flags,
    repeats: Repeats,
    scratch: Integers,
    alerted_risk: Floats,
) -> None:
    """`reached` is how many thresholds an hour's score reaches.

    A stay's alerts change only at the thresholds that one of its own hours is the first to miss, so only those are
    walked. What is added up is the change from each to the next. Scratch space is handed in, which compiles faster.
    """
    is_turn, turns, alerted_at = scratch[4], scratch[5], scratch[6]
    for stay in range(len(starts) - 1):
        is_turn[0], found = 1, 0
        for row in range(starts[stay], starts[stay + 1]):
            is_turn[reached[row]] = 1
        for threshold in range(changes.shape[1]):
            turns[found] = threshold
            found += is_turn[threshold]
            is_turn[threshold] = 0
        for at in range(found):
            alerted_at[at] = hours[starts[stay]] - repeats.quiet_hours - 1
            for cell in range(4):
                scratch[cell, at] = 0

        for row in range(starts[stay], starts[stay + 1]):
            hour, reach, risk = hours[row], reached[row], level[row]
            alerts, quiet = scratch[0 if in_time[row] else 1], scratch[2 if label[row] else 3]
            for at in range(found):
                is_awake = may_repeat(repeats, hour - alerted_at[at], risk, alerted_risk[at])
                alert = is_awake & (reach > turns[at])
                alerted_at[at] = hour if alert else alerted_at[at]
                alerted_risk[at] = risk if alert else alerted_risk[at]
                alerts[at] += alert
                quiet[at] += is_awake ^ alert

        for cell in range(5):
            before = 0
            for at in range(found):
                count = scratch[cell, at] if cell < 4 else int(scratch[0, at] > 0)
                changes[group_of[stay], turns[at], cell] += count - before
                before = count
