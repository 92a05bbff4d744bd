"""Whose each row of an export is, and when it happened."""

from typing import NamedTuple

import polars as pl

from tocsin.cohort.cohort import Clock
from tocsin.cohort.tables import TIME
from tocsin.errors import InputError
from tocsin.sources.cells import as_id, filled
from tocsin.sources.export.layout import IDS, Layout
from tocsin.sources.export.times import Times, read_times
from tocsin.sources.settings import ReadSettings

_OTHER_TIMES = ("known_at", "time_zero", "admitted_at", "onset")


class RowKeys(NamedTuple):
    frame: pl.DataFrame  # The three ids, `time` and the other times, with a row for each of the table's.
    clock: Clock


def read_row_keys(table: pl.DataFrame, layout: Layout, name: str, settings: ReadSettings) -> RowKeys:
    roles = layout.roles
    times = _measured_at(table, layout, name, settings)
    others = dict.fromkeys(_OTHER_TIMES, pl.lit(None, TIME))
    for role in _OTHER_TIMES:
        if role in roles and table.select(filled(roles[role]).count()).item():
            other = read_times(table[roles[role]], name, settings)
            if role != "admitted_at":
                _check_time_of_day(other, roles[role], name)
            if other.clock != times.clock:
                raise InputError(
                    f'{name}: "{roles["time"]}" and "{roles[role]}" are on different clocks ({times.clock}; '
                    f"{other.clock}). Write both alike, or give --timezone if only one lacks its zone."
                )
            others[role] = pl.lit(other.values)

    stay = _id(table, next(roles[role] for role in IDS if role in roles))
    admission, patient = _id(table, roles.get("admission_id")), _id(table, roles.get("patient_id"))
    frame = table.select(
        stay_id=stay,
        # Offsets start again with each stay, so they cannot place one stay after another.
        admission_id=stay if times.clock == "offsets" else pl.coalesce(admission, stay),
        patient_id=patient,
        time=times.values,
        **others,
    )
    return RowKeys(frame, times.clock)


def _id(table: pl.DataFrame, column: str | None) -> pl.Expr:
    return pl.lit(as_id(table[column])) if column else pl.lit(None, pl.String)


def _measured_at(table: pl.DataFrame, layout: Layout, name: str, settings: ReadSettings) -> Times:
    column, date = layout.roles["time"], layout.roles.get("date")
    written = table[column]
    if date and table.select(filled(column).str.contains(r"^\d\d?:\d\d").any()).item():
        day = filled(date).str.replace(r"[ T]00:00(:00(\.0+)?)?$", "")
        written = table.select((day + " " + filled(column)).alias(column)).to_series()
    times = read_times(written, name, settings)
    if date and times.clock == "offsets":
        raise InputError(
            f'{name}: beside "{date}", "{column}" could be the time of day or the time since arrival. Write it as '
            f'08:30 if it is the first, or remove "{date}".'
        )
    _check_time_of_day(times, column, name)
    return times


def _check_time_of_day(times: Times, column: str, name: str) -> None:
    if not times.has_time_of_day:
        raise InputError(
            f'{name}, column "{column}": has dates but no time of day. Taking midnight would show results hours '
            "before they existed. Export the times too."
        )
