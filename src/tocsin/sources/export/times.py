"""A column of times, as people write them, turned into datetimes."""

from typing import NamedTuple

import polars as pl

from tocsin.cohort.cohort import Clock
from tocsin.cohort.hours import FIXED_ORIGIN, MAX_STAY_HOURS, hours_after
from tocsin.cohort.tables import TIME
from tocsin.errors import InputError
from tocsin.sources.cells import as_text, is_blank
from tocsin.sources.export.layout import hours_per_unit
from tocsin.sources.settings import ReadSettings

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
_WAY_OUT = "Write times as 2026-03-14 08:30."


class Times(NamedTuple):
    values: pl.Series
    clock: Clock
    has_time_of_day: bool = True


def read_times(column: pl.Series, name: str, settings: ReadSettings) -> Times:
    """Zoned times become UTC. Others stay as written, unless the settings say where they are from."""
    timezone = settings.timezone
    place = f'{name}, column "{column.name}"'
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        return Times(column.dt.convert_time_zone("UTC").dt.replace_time_zone(None).cast(TIME), "utc")
    if isinstance(column.dtype, pl.Duration):
        return _offsets(column.dt.total_seconds() / 3600, place)
    if isinstance(column.dtype, pl.Datetime):
        return Times(_to_utc(column.cast(TIME), timezone, place), "utc" if timezone else "as written")

    # Each distinct spelling is parsed once: most times repeat for every measurement.
    text = column.to_frame("text").select(as_text(pl.col("text"))).to_series()
    distinct = text.unique().to_frame().filter(~is_blank(pl.col("text"))).sort("text")["text"]
    numbers = distinct.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if len(distinct) and not numbers.has_nulls():
        if (scale := hours_per_unit(column.name)) is None:
            raise InputError(
                f"{place}: holds bare numbers such as {distinct[0]}, whose unit is not stated. {_WAY_OUT} If they "
                f'count hours or minutes from arrival, name the column "{column.name} (h)" or "{column.name} (min)".'
            )
        times = _offsets(numbers * scale, place)
    else:
        times = _from_text(distinct, place, timezone, settings.date_order)
    return times._replace(values=text.replace_strict(distinct, times.values, default=None, return_dtype=TIME))


def _offsets(hours: pl.Series, place: str) -> Times:
    if not (hours.abs() <= MAX_STAY_HOURS).all():
        raise InputError(f"{place}: holds offsets of over {MAX_STAY_HOURS:,} hours, the limit for a stay.")
    return Times(pl.select(hours_after(pl.lit(FIXED_ORIGIN), pl.lit(hours))).to_series(), "offsets")


def _from_text(text: pl.Series, place: str, timezone: str | None, date_order: str | None) -> Times:
    parts = text.str.extract_groups(_PARTS).struct.unnest()
    hour, minute = pl.col("hour").cast(pl.Int64, strict=False), pl.col("minute").cast(pl.Int64, strict=False)
    second = pl.col("second").str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
    is_afternoon = pl.col("half").str.to_uppercase() == "PM"
    hour = pl.when(is_afternoon.is_null() | (hour > 12)).then(hour).otherwise(hour % 12 + 12 * is_afternoon)
    hours = hour + minute / 60 + second / 3600
    # Spreadsheets leave out the time at midnight.
    of_day = pl.when(pl.col("hour").is_null()).then(0).when(minute < 60, second <= 60, hours <= 24).then(hours)
    digits = pl.col("zone").str.replace_all(r"\D", "").str.pad_end(4, "0").cast(pl.Int64, strict=False)
    east = (digits // 100 + digits % 100 / 60) * (1 - 2 * pl.col("zone").str.starts_with("-").cast(pl.Int64))

    parts = parts.with_columns(day=_dates(parts["date"], place, date_order).cast(TIME))
    parts = parts.with_columns(local=hours_after(pl.col("day"), of_day))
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
    return Times(
        values, "utc" if timezone or zoned.any() else "as written", parts["hour"].count() > 0 or text.is_empty()
    )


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
    return day_first if day_first.null_count() <= month_first.null_count() else month_first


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
