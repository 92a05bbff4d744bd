"""A column of times, as people write them, turned into datetimes."""

from datetime import datetime
from typing import NamedTuple

import polars as pl

from tocsin.cohort.cohort import Clock
from tocsin.cohort.hours import FIXED_ORIGIN, MAX_STAY_HOURS, hours_after
from tocsin.cohort.tables import TIME
from tocsin.errors import InputError
from tocsin.sources.cells import by_distinct, spellings
from tocsin.sources.export.layout import hours_per_unit
from tocsin.sources.settings import ReadSettings

_USUAL = {
    r"^\d{4}-.{5} .{5}$": "%F %R",
    r"^\d{4}-.{5} .{8}$": "%F %T",
    r"^\d{4}-.{5}T.{8}$": "%FT%T",
    r"^\d{4}-.{5} .{8}\.\d{1,6}$": "%F %T%.f",
    r"^\d{4}-.{5}T.{8}\.\d{1,6}$": "%FT%T%.f",
}
_PARTS = (
    r"(?i)^(?<date>.+?)"
    r"(?:(?:T|,?\s+|:)(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?\s*(?<half>[AP]M)?"
    r"\s*(?<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?$"
)
# Dates are matched once their punctuation has become single spaces.
_PLAIN_DATES = {
    r"^\d{4} \d+ \d+$": "%Y %m %d",
    r"^\d{8}$": "%Y%m%d",
    r"^\d+ \pL+ \d{4}$": "%d %B %Y",
    r"^\d+ \pL+ \d\d$": "%d %B %y",
    r"^\d+\pL+\d{4}$": "%d%B%Y",
    r"^\pL+ \d+ \d{4}$": "%B %d %Y",
}
_DAY_FIRST = {r"^\d\d? \d+ \d{4}$": "%d %m %Y", r"^\d\d? \d+ \d\d$": "%d %m %y"}
_MONTH_FIRST = {r"^\d\d? \d+ \d{4}$": "%m %d %Y", r"^\d\d? \d+ \d\d$": "%m %d %y"}
_YEAR_FIRST = {r"^\d\d \d\d \d\d$": "%y %m %d"}

# Other ways to write the time of day, each with the usual way: 202603150800, 2026-03-15 0800, 15-MAR-26 08.00.00.
_RESPELLINGS = {
    r"^((?:19|2[0-2])\d{6})T?(\d\d)(\d\d)(\d\d)?(\D|$)": "${1} ${2}:${3}:${4}${5}",
    r"^([\w/.-]{8,} )(\d\d)(\d\d)$": "${1}${2}:${3}",
    r"^([\w/.-]{8,} )(\d\d?)\.(\d\d)(?:\.(\d\d))?": "${1}${2}:${3}:${4}",
    r"(:\d\d):(\D|$)": "${1}${2}",
}
_COMPACT = r"^(19|2[0-2])\d{6}(\d{4}(\d\d(\.\d+)?)?)?$"

# Spreadsheets count days from here. The range is from 1970 to 2100.
_SERIAL_ORIGIN, _SERIAL_DAYS = datetime(1899, 12, 30), (25_569, 73_051)
_CALENDAR_SECONDS = (-62_135_596_800, 253_402_300_799)
_END_OF_DAY = 24 - 1 / 3600
_WAY_OUT = "Write times as 2026-03-14 08:30."


class Times(NamedTuple):
    values: pl.Series
    clock: Clock
    date_only: pl.Series | None = None  # Which were written with no time of day, where any could be.


def read_times(column: pl.Series, name: str, settings: ReadSettings, end_of_day: bool = False) -> Times:
    """Zoned times become UTC. Others stay as written, unless the settings say where they are from.

    A date alone stands for midnight, or for the `end_of_day`.
    """
    timezone = settings.timezone
    place = f'{name}, column "{column.name}"'
    if isinstance(column.dtype, pl.Datetime) and not column.dt.epoch("s").is_between(*_CALENDAR_SECONDS).all():
        raise InputError(
            f"{place}: holds times outside the years 1 to 9999. They may have been saved in the wrong unit."
        )
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        return Times(column.dt.convert_time_zone("UTC").dt.replace_time_zone(None).cast(TIME), "utc")
    if isinstance(column.dtype, pl.Duration):
        return _offsets(column.dt.total_seconds() / 3600, place)
    if isinstance(column.dtype, pl.Datetime):
        return Times(_to_utc(column.cast(TIME), timezone, place), "utc" if timezone else "as written")

    first = column.drop_nulls().head(1).cast(pl.String)
    if form := next((form for shape, form in _USUAL.items() if first.str.contains(shape).any()), None):
        # Nearly every large file is written one of these ways throughout, and needs none of what follows.
        usual = column.cast(pl.String).str.to_datetime(form, time_unit="us", strict=False)
        if usual.null_count() == column.null_count() and not (usual.dt.year() < 1000).any():
            return read_times(usual, name, settings)

    # Each distinct spelling is parsed once: most times repeat for every measurement.
    distinct = text = spellings(column)
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    scale = hours_per_unit(column.name)
    if len(text) and not numbers.has_nulls() and scale:
        times = _offsets(numbers * scale, place)
    else:
        if not numbers.has_nulls() and not text.str.contains(_COMPACT).all():
            text = _from_serials(numbers, place, column.name)
        times = _from_text(text, place, settings, end_of_day)

    def spread(parsed: pl.Series) -> pl.Series:
        return by_distinct(
            column, lambda cells: cells.replace_strict(distinct, parsed, default=None).cast(parsed.dtype)
        )

    has_dates = times.date_only is not None and times.date_only.any()
    return Times(spread(times.values), times.clock, spread(pl.Series(times.date_only)) if has_dates else None)


def _from_serials(days: pl.Series, place: str, column: str) -> pl.Series:
    if not days.is_between(*_SERIAL_DAYS).all():
        raise InputError(
            f"{place}: holds bare numbers such as {days[0]:g}, whose unit is not stated. {_WAY_OUT} If they count "
            f'hours or minutes from arrival, name the column "{column} (h)" or "{column} (min)".'
        )
    # A spreadsheet saves five or six decimals, which is right to within half a second.
    times = pl.select(hours_after(pl.lit(_SERIAL_ORIGIN), pl.lit(days) * 24).dt.round("1s")).to_series()
    return times.dt.to_string("%F %T").str.strip_suffix(" 00:00:00")


def _offsets(hours: pl.Series, place: str) -> Times:
    if not (hours.abs() <= MAX_STAY_HOURS).all():
        raise InputError(f"{place}: holds offsets of over {MAX_STAY_HOURS:,} hours, the limit for a stay.")
    return Times(pl.select(hours_after(pl.lit(FIXED_ORIGIN), pl.lit(hours))).to_series(), "offsets")


def _from_text(text: pl.Series, place: str, settings: ReadSettings, end_of_day: bool) -> Times:
    timezone, usual = settings.timezone, text
    for other, respelled in _RESPELLINGS.items():
        usual = usual.str.replace(other, respelled)
    parts = usual.str.extract_groups(_PARTS).struct.unnest()
    hour, minute = pl.col("hour").cast(pl.Int64, strict=False), pl.col("minute").cast(pl.Int64, strict=False)
    second = pl.col("second").str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
    is_afternoon = pl.col("half").str.to_uppercase() == "PM"
    hour = pl.when(is_afternoon.is_null() | (hour > 12)).then(hour).otherwise(hour % 12 + 12 * is_afternoon)
    hours = hour + minute / 60 + second / 3600
    # Spreadsheets leave out the time at midnight.
    of_day = pl.when(minute.is_null()).then(_END_OF_DAY if end_of_day else 0)
    of_day_or_null = of_day.when(minute < 60, second <= 60, hours <= 24).then(hours)
    digits = pl.col("zone").str.replace_all(r"\D", "").str.pad_end(4, "0").cast(pl.Int64, strict=False)
    east = (digits // 100 + digits % 100 / 60) * (1 - 2 * pl.col("zone").str.starts_with("-").cast(pl.Int64))

    parts = parts.with_columns(day=_dates(parts["date"], place, settings.date_order).cast(TIME))
    parts = parts.with_columns(local=hours_after(pl.col("day"), of_day_or_null))
    if parts["local"].has_nulls():
        raise InputError(f'{place}: "{text.filter(parts["local"].is_null())[0][:60]}" is not a time. {_WAY_OUT}')
    zoned = parts["zone"].is_not_null()
    if zoned.any() and not zoned.all() and not timezone:
        raise InputError(
            f'{place}: some times have a zone ("{text.filter(zoned)[0]}") and some have none '
            f'("{text.filter(~zoned)[0]}"). Say where those are from with --timezone.'
        )
    unzoned = _to_utc(parts.select(pl.when(~zoned).then("local")).to_series(), timezone, place)
    values = parts.select(pl.coalesce(hours_after(pl.col("local"), -east), unzoned)).to_series()
    return Times(values, "utc" if timezone or zoned.any() else "as written", parts["hour"].is_null())


def _dates(written: pl.Series, place: str, date_order: str | None) -> pl.Series:
    spaced = written.str.replace_all(r"[\s/.,\-]+", " ").to_frame("date")

    def parse(formats: dict[str, str]) -> pl.Series:
        date = pl.col("date")
        attempts = [
            pl.when(date.str.contains(shape)).then(date).str.to_date(form, strict=False)
            for shape, form in (_PLAIN_DATES | formats).items()
        ]
        return spaced.select(pl.coalesce(attempts)).to_series()

    day_first, month_first = parse(_DAY_FIRST), parse(_MONTH_FIRST)
    if date_order:
        return day_first if date_order == "day-first" else month_first
    # Nobody writes the month first with dots.
    if day_first.null_count() == month_first.null_count() and not written.str.contains(r"^\d\d?\.").any():
        doubtful = written.filter(day_first != month_first)
        if len(doubtful) and not day_first.has_nulls():
            raise InputError(
                f'{place}: in "{doubtful[0]}" the day could come first or second, and no date settles it. '
                "Give --date-order day-first or --date-order month-first."
            )
    dates = day_first if day_first.null_count() <= month_first.null_count() else month_first
    year_first = parse(_YEAR_FIRST)
    if not year_first.has_nulls() and len(doubtful := written.filter(year_first != dates)):
        # Read the wrong way round, days that follow each other lie years apart.
        span, other_span = (pl.select(pl.lit(days).max() - pl.lit(days).min()).item() for days in (dates, year_first))
        if other_span < span or (other_span == span and "." not in doubtful[0]):
            raise InputError(
                f'{place}: in "{doubtful[0]}" the year could come first or last. If it is first, write it with four '
                "digits. If it is last, give --date-order day-first or --date-order month-first."
            )
    return dates


def _to_utc(local: pl.Series, timezone: str | None, place: str) -> pl.Series:
    if timezone is None:
        return local
    # Of the hour that autumn repeats, take the later: then nothing is seen before it was known.
    zoned = local.dt.replace_time_zone(timezone, ambiguous="latest", non_existent="null")
    if zoned.null_count() > local.null_count():
        skipped = local.filter(zoned.is_null()).drop_nulls()[0]
        raise InputError(
            f"{place}: {skipped} never happened in {timezone}, as the clocks went forward. Check --timezone."
        )
    return zoned.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
