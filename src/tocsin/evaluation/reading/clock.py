"""When each row of a score table is from: a whole `hour`, a `time`, or both."""

import polars as pl

from tocsin.clinical.sepsis.sheets import times_on_clock
from tocsin.cohort.cohort import Clock
from tocsin.cohort.hours import FIXED_ORIGIN, MAX_STAY_HOURS, hours_after
from tocsin.errors import InputError
from tocsin.sources import ReadSettings
from tocsin.sources.export.times import read_times

_HOUR = pl.col("hour")


def with_times(
    rows: pl.DataFrame, roles: dict[str, str], clock: Clock | None, name: str, settings: ReadSettings
) -> tuple[pl.DataFrame, Clock]:
    """Also the clock that the times are on, which must be `clock` if that is given. With neither, rows count hours."""
    if "date" in rows:
        time = pl.concat_str("date", "time", separator=" ") if "time" in rows else pl.col("date")
        is_whole = "time" in rows and rows["time"].cast(pl.String).str.contains(r"\d{4}").any()
        rows = (rows if is_whole else rows.with_columns(time=time)).drop("date")
    if "hour" in rows and rows.select((_HOUR.round() != _HOUR).any() & (_HOUR.abs() <= MAX_STAY_HOURS).all()).item():
        if "time" not in rows:
            rows = rows.with_columns(time=hours_after(pl.lit(FIXED_ORIGIN), _HOUR) - FIXED_ORIGIN)
        rows = rows.drop("hour")

    if "time" in rows:
        written = rows["time"].alias(roles.get("time") or roles.get("date") or roles["hour"])
        if "hour" not in rows and written.has_nulls():
            raise InputError(f'{name}, column "{written.name}": {written.null_count():,} rows have no time.')
        clock = clock or read_times(written, name, settings).clock
        return rows.with_columns(time=times_on_clock(written, name, clock, settings)), clock
    if "hour" not in rows:
        rows = rows.with_columns(hour=pl.int_range(1, pl.len() + 1).over("stay_id"))
    if arrival := next((column for column in ("time_zero", "admitted_at") if column in rows), None):
        clock = clock or read_times(rows[arrival], name, settings).clock
        rows = rows.rename({arrival: "time_zero"})
    return rows, clock or "offsets"
