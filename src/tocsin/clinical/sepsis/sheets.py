"""Reading a table that a person keeps about stays: a list of onsets, or a reviewer's sheet."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from tocsin.cohort.cohort import Clock
from tocsin.cohort.tables import TIME
from tocsin.dictionary import plain
from tocsin.errors import InputError
from tocsin.sources import ReadSettings
from tocsin.sources.cells import as_flag, as_id, filled
from tocsin.sources.export.times import read_times
from tocsin.sources.tables import read_table


def read_sheet(
    source: Any, schema: Mapping[str, pl.DataType], others: Mapping[str, str], clock: Clock, settings: ReadSettings
) -> tuple[pl.DataFrame, str]:
    """A row for each stay, with those of the schema's flags and times that it has; and its name for messages.

    `others` gives other names for the columns. Times must be on the same `clock` as the data.
    """
    names = {plain(name): role for name, role in {**{role: role for role in schema}, **others}.items()}
    table, name = read_table(source, lambda cells: sum(plain(cell) in names for cell in cells))
    found: dict[str, str] = {}
    for column in table.columns:
        if (role := names.get(plain(column.partition("(")[0]))) and found.setdefault(role, column) != column:
            raise InputError(f'{name}: both "{found[role]}" and "{column}" could be {role}. Remove one.')
    if "stay_id" not in found:
        raise InputError(f"{name}: there is no stay_id column.")

    columns = [as_id(table[found.pop("stay_id")]).alias("stay_id")]
    for role, column in found.items():
        text = table.select(filled(column)).to_series()
        if not text.count():
            columns.append(pl.repeat(None, table.height, dtype=schema[role], eager=True).alias(role))
        elif schema[role] == TIME:
            columns.append(times_on_clock(table[column], name, clock, settings).alias(role))
        else:
            words = text.str.to_lowercase().replace({"y": "yes", "n": "no", "unsure": None})
            columns.append(as_flag(words).alias(role))
            if columns[-1].count() < words.count():
                raise InputError(f'{name}, column "{column}": must be yes, no, unsure or blank.')
    sheet = pl.DataFrame(columns).drop_nulls("stay_id").unique()
    if (stay := sheet.filter(pl.col("stay_id").is_duplicated())["stay_id"].min()) is not None:
        raise InputError(f'{name}: stay "{stay!s}" appears twice.')
    return sheet, name


def times_on_clock(column: pl.Series, name: str, clock: Clock, settings: ReadSettings) -> pl.Series:
    times = read_times(column, name, settings)
    if times.date_only is not None and times.date_only.filter(times.values.is_not_null()).all():
        raise InputError(f'{name}, column "{column.name}": has dates but no time of day.')
    if times.clock == "utc" and clock == "as written" and settings.timezone:
        return (
            times.values.dt.replace_time_zone("UTC").dt.convert_time_zone(settings.timezone).dt.replace_time_zone(None)
        )
    if (times.clock == "utc") != (clock == "utc") or (times.clock == "offsets" and clock != "offsets"):
        raise InputError(
            f'{name}, column "{column.name}": its times are on another clock ({times.clock}) than the data\'s '
            f"({clock}). Write them as dates and times, with a zone only if the data has one, or give --timezone."
        )
    return times.values
