"""One variable's recent history, summed up for each hour."""

import numpy as np

from tocsin.arrays import Floats, compiled
from tocsin.cohort.grid import Rows, Series, look_back

# Shorter than the hours trained on, so that the model has met a full window and a long stay is nothing new.
HISTORY_HOURS = 48

# `age` is the hours since the last value, `change` is from the one before, and `count` is hours with a value.
SPARSE = ("value", "age", "change", "mean", "count")

# For what is charted most hours. A count would tell the time since arrival, so it becomes a rate: `pace`.
FREQUENT = (
    *("value", "age", "change", "mean", "pace", "above_mean"),
    *("mean_6h", "min_6h", "max_6h", "change_6h"),
    *("mean_24h", "min_24h", "max_24h", "spread_24h"),
)


@compiled
def summarise(series: Series, rows: Rows, out: Floats) -> None:
    """Fill `out`, which has a row for each of SPARSE or of FREQUENT, with NaN where there is no history."""
    is_frequent = len(out) == len(FREQUENT)
    found = np.empty(HISTORY_HOURS, np.uint32)
    out[:] = np.nan
    out[4] = 0
    for stay in range(len(rows.starts) - 1):
        end = series.starts[stay]
        if end == series.starts[stay + 1]:
            continue
        for row in range(rows.starts[stay], rows.starts[stay + 1]):
            hour = rows.hour[row]
            count, end = look_back(series, stay, end, hour, HISTORY_HOURS, found, len(found))
            if not count:
                continue
            value = lowest = highest = older = series.median[found[0]]
            total = squares = 0.0
            taken = 0
            for span in (6, 24, HISTORY_HOURS):
                while taken < count and hour - series.hour[found[np.uint64(taken)]] < span:
                    older = series.median[found[np.uint64(taken)]]
                    # Sums of differences are exactly 0 for a steady value.
                    total += older - value
                    squares += (older - value) ** 2
                    lowest, highest = min(lowest, older), max(highest, older)
                    taken += 1
                if is_frequent and taken and span < HISTORY_HOURS:
                    at, shift = 6 if span == 6 else 10, total / taken
                    out[at, row], out[at + 1, row], out[at + 2, row] = value + shift, lowest, highest
                    out[at + 3, row] = value - older if span == 6 else np.sqrt(max(squares / taken - shift**2, 0.0))

            out[0, row], out[1, row] = value, hour - series.hour[found[0]]
            if count > 1:
                out[2, row] = value - series.median[found[1]]
            out[3, row], out[4, row] = value + total / count, count
            if is_frequent:
                out[4, row] = count / (hour - series.hour[found[count - 1]] + 1)
                out[5, row] = -total / count
