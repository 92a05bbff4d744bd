"""Hours of a stay. Hour h covers the time after h-1 and up to h hours; hour 1 includes time zero."""

from datetime import datetime

import polars as pl

# Sources that have only offsets count them from here.
FIXED_ORIGIN = datetime(2000, 1, 1)

# No score sees further back than this, so a live service needs no more history.
LOOKBACK_HOURS = 72

# A longer stay is a mistyped year, and would fill memory with empty hours.
MAX_STAY_HOURS = 3 * 366 * 24

_HOUR = 3_600_000_000  # In microseconds.
_TIME_ZERO = pl.col("time_zero")


def hour_of(time: pl.Expr) -> pl.Expr:
    """The hour in which a time falls, in a frame with `time_zero`. Earlier times are in hours 0, -1, ..."""
    elapsed = (time - _TIME_ZERO).dt.total_microseconds()
    return ((elapsed + (_HOUR - 1)) // _HOUR + (elapsed == 0)).cast(pl.Int32)


def hours_after(start: pl.Expr, hours: pl.Expr) -> pl.Expr:
    return start + (hours.cast(pl.Float64) * _HOUR).round().cast(pl.Int64).cast(pl.Duration("us"))


def end_of(hour: pl.Expr) -> pl.Expr:
    """When an hour closes, in a frame with `time_zero`."""
    return hours_after(_TIME_ZERO, hour)


STAY_ENDS = pl.coalesce("ended_at", end_of(pl.col("last_hour")))
