"""Whose each row of an export is, and when it happened."""

from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from tocsin.cohort.cohort import Clock
from tocsin.cohort.tables import TIME
from tocsin.errors import InputError
from tocsin.sources.assemble import Loss
from tocsin.sources.cells import as_id, by_distinct, compact, spellings
from tocsin.sources.export.layout import IDS, Layout, hours_per_unit
from tocsin.sources.export.names import Names, split_remark
from tocsin.sources.export.times import Times, read_times
from tocsin.sources.settings import ReadSettings
from tocsin.sources.tables import Table

# A date alone means the end of that day for these, so that nothing is known, or over, too soon.
_LATE_TIMES = ("known_at", "ended_at", "discharged_at", "died_at", "comfort_care_at", "stop")
_TIMES = ("time", "start", "time_zero", "admitted_at", "onset", *_LATE_TIMES)
_NEED_TIME_OF_DAY = ("time", "start", "known_at", "time_zero", "onset")
_PARTS_OF_A_TIME = {"day", "days", "hour", "hours", "min", "mins", "minute", "minutes"}


class Part(NamedTuple):
    """One of an export's tables, once read."""

    table: Table  # Only its columns of measurements and their units are left.
    layout: Layout
    rows: pl.DataFrame  # As `read_roles` gives them.


@dataclass
class Reading:
    """One export being read: what the user said, and what has been decided and dropped so far."""

    settings: ReadSettings
    names: Names
    losses: list[Loss] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    clock: Clock = "as written"
    clock_set_by: str | None = None

    def agree_on(self, clock: Clock, place: str) -> None:
        if self.clock_set_by is None:
            self.clock, self.clock_set_by = clock, place
        elif clock != self.clock:
            raise InputError(
                f"{self.clock_set_by} and {place} are on different clocks ({self.clock}; {clock}). Write both alike, "
                "or give --timezone if only one lacks its zone."
            )


def read_roles(table: Table, layout: Layout, reading: Reading) -> pl.DataFrame:
    """A column for each role: times as datetimes, and the rest as categorical text. All three ids are there."""
    columns: dict[str, pl.Series | pl.Expr] = dict.fromkeys(IDS, pl.lit(None, pl.Categorical))
    for role, column in layout.roles.items():
        cells = table.rows[column]
        if role in IDS:
            distinct = cells.unique()
            ids = pl.DataFrame({"cell": distinct, "id": as_id(distinct).cast(pl.Categorical)})
            columns[role] = cells.to_frame("cell").join(ids, on="cell", how="left", maintain_order="left")["id"]
        elif role not in _TIMES:
            columns[role] = compact(cells)
        elif _is_blank(cells) and role not in layout.dates:
            columns[role] = pl.lit(None, TIME)
        else:
            times = _read_time(table, layout, role, reading)
            columns[role] = times.values
            if (layout.kind, role) in [("cultures", "time"), ("stays", "admitted_at")]:
                columns["date_only"] = pl.lit(False) if times.date_only is None else times.date_only
    return table.rows.select(pl.first().alias("\0"), **columns).drop("\0")


def _is_blank(cells: pl.Series) -> bool:
    # The first few cells nearly always settle it.
    return spellings(cells.head(100)).is_empty() and spellings(cells).is_empty()


def _read_time(table: Table, layout: Layout, role: str, reading: Reading) -> Times:
    column, date = layout.roles[role], layout.dates.get(role)
    place = f'{table.name}, column "{column}"'
    written = _with_date(table.rows[date], table.rows[column], place) if date else table.rows[column]
    times = read_times(written, table.name, reading.settings, end_of_day=role in _LATE_TIMES)
    if times.clock == "offsets" and role == "time":
        unused = [c for c in table.rows.columns if c not in layout.columns and not reading.names.is_mapped(c)]
        if other := date or next((c for c in unused if split_remark(c)[0] in _PARTS_OF_A_TIME), None):
            raise InputError(
                f'{table.name}: beside "{other}", "{column}" could be part of the time of day, or the whole time since '
                f'arrival. Write times as 2026-03-14 08:30 if it is the first, or else ignore "{other}" with --map.'
            )
    reading.agree_on(times.clock, place)
    if times.date_only is None:
        return times
    if times.date_only.all() and role in _NEED_TIME_OF_DAY and layout.kind not in ("cultures", "diagnoses"):
        raise InputError(
            f"{place}: has dates but no time of day. Taking midnight would show results hours before they existed. "
            "Export the times too, or ignore the column with --map."
        )
    meaning = "the end of that day" if role in _LATE_TIMES else "midnight"
    reading.notes.append(
        f'{table.title}, "{column}": {times.date_only.sum():,} dates with no time of day are taken as {meaning}.'
    )
    return times


def _with_date(dates: pl.Series, times: pl.Series, place: str) -> pl.Series:
    """The two columns as one, unless the times have dates of their own."""
    # A workbook's time of day comes with the day before its calendar starts.
    of_day = by_distinct(times, lambda text: text.str.replace(r"^1899-12-3[01] ?", "").replace("", "00:00"))
    written = spellings(of_day)
    if not hours_per_unit(times.name) and written.str.contains(r"^\d{1,4}$").all():
        if len(written) and not written.str.contains(r"\d{4}|^[1-9][0-5]\d$").any():
            raise InputError(f"{place}: could be the time of day or the time since arrival. Write it as 08:30.")
        of_day = of_day.str.zfill(4).str.replace(r"(\d\d)(\d\d)", "${1}:${2}")
    elif not written.str.contains(r"^\d\d?:\d\d").any():
        return times
    day = by_distinct(dates, lambda text: text.str.replace(r"[ T]00:00(:00(\.0+)?)?$", ""))
    return (day + (" " + of_day).fill_null("")).alias(times.name)
