"""Labels from a user's file: what `tocsin label` wrote, perhaps corrected, or a site's own list of onsets."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from tocsin.cohort.cohort import Clock
from tocsin.cohort.tables import LABELS, TIME, conform
from tocsin.dictionary import plain
from tocsin.errors import InputError
from tocsin.sources import ReadSettings
from tocsin.sources.cells import as_flag, as_id, filled
from tocsin.sources.export.times import read_times
from tocsin.sources.tables import read_table

_COLUMNS = {plain(name): name for name in LABELS} | dict.fromkeys(["onsettime", "sepsisonset"], "onset")


def read_labels(source: Any, clock: Clock, settings: ReadSettings) -> tuple[pl.DataFrame, str]:
    """The labels, and the name to use for them in messages."""
    table, name = read_table(source, _known_names)
    found = {_COLUMNS[plain(column)]: column for column in table.columns if plain(column) in _COLUMNS}
    if lacking := [column for column in ("stay_id", "onset") if column not in found]:
        raise InputError(f"{name}: there is no {' and no '.join(lacking)} column. Onset is blank without sepsis.")

    columns = [as_id(table[found.pop("stay_id")]).alias("stay_id")]
    for role, column in found.items():
        if not (text := table.select(filled(column)).to_series()).count():
            columns.append(text.cast(LABELS[role]).alias(role) if LABELS[role] == TIME else as_flag(text).alias(role))
        elif LABELS[role] == TIME:
            columns.append(_times(table[column], name, clock, settings).alias(role))
        elif (flags := as_flag(text)).count() == text.count():
            columns.append(flags.alias(role))
        else:
            raise InputError(f'{name}, column "{column}": must be true, false or blank.')
    labels = pl.DataFrame(columns).drop_nulls("stay_id")
    if "septic" not in labels:
        labels = labels.with_columns(septic=pl.col("onset").is_not_null())
    # A reviewer who changes septic to false need not clear the rest of the row.
    labels = conform(labels, LABELS).with_columns(pl.when("septic").then(pl.exclude("stay_id", "septic"))).unique()

    faults = {
        "appears twice": pl.col("stay_id").is_duplicated(),
        "is septic but has no onset": pl.col("septic") & pl.col("onset").is_null(),
    }
    for fault, is_faulty in faults.items():
        if (stay := labels.filter(is_faulty)["stay_id"].min()) is not None:
            raise InputError(f'{name}: stay "{stay!s}" {fault}.')
    return labels, name


def _known_names(cells: Sequence[str]) -> int:
    return sum(plain(cell) in _COLUMNS for cell in cells)


def _times(column: pl.Series, name: str, clock: Clock, settings: ReadSettings) -> pl.Series:
    times = read_times(column, name, settings)
    if times.date_only is not None and times.date_only.filter(times.values.is_not_null()).all():
        raise InputError(f'{name}, column "{column.name}": has dates but no time of day.')
    if (times.clock == "utc") != (clock == "utc") or (times.clock == "offsets" and clock != "offsets"):
        raise InputError(
            f'{name}, column "{column.name}": its times are on another clock ({times.clock}) than the data\'s '
            f"({clock}). Write both with a zone, or both without."
        )
    return times.values
