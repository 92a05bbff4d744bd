"""An export's events, from either shape of table."""

from collections.abc import Iterator

import polars as pl

from tocsin.cohort.tables import EVENTS, conform
from tocsin.dictionary import VARIABLES
from tocsin.errors import InputError
from tocsin.sources.cells import filled, find_decimal_mark
from tocsin.sources.export.layout import Layout, Measurement, measurement_named
from tocsin.sources.export.measurements import read_measurement
from tocsin.sources.settings import ReadSettings

_RETRACTED = r"(?i)^(entered.in.error|in.?error|error|retracted|deleted|cancell?ed|void(ed)?|[DWX])$"
_LABORATORY = [name for name, variable in VARIABLES.items() if variable.kind == "laboratory"]


def read_events(
    table: pl.DataFrame, keys: pl.DataFrame, layout: Layout, name: str, settings: ReadSettings
) -> tuple[pl.DataFrame, list[tuple[str, str, int]]]:
    """The events, and a count of the repeats that were left out."""
    roles = layout.roles
    decimal_mark = find_decimal_mark(table.select(list(layout.measurements) or roles["value"]), name)
    optional = {
        role: filled(roles[role]) if role in roles else pl.lit(None, pl.String)
        for role in ("value_unit", "source_id", "status")
    }
    rows = keys.select("admission_id", "time", "known_at").hstack(
        table.with_columns(**optional).select(
            "source_id",
            declared="value_unit",
            retracted=pl.col("status").str.contains(_RETRACTED).fill_null(False),
        )
    )
    parts = [EVENTS.to_frame()]
    for place, meaning, cells in _measurements(table, rows, layout):
        retracted = cells.filter("retracted").with_columns(rejected=pl.lit("retracted"))
        found = [retracted.with_columns(variable=pl.lit(variable.name)) for variable in meaning.variables]
        values = cells.filter(~pl.col("retracted")).drop_nulls("cell")
        found += read_measurement(values, meaning, decimal_mark, f"{name}, {place}")
        parts += [conform(part, EVENTS) for part in found]

    time = pl.col("time")
    delay = pl.duration(seconds=pl.col("variable").is_in(_LABORATORY) * round(settings.lab_delay_minutes * 60))
    events = pl.concat(parts).with_columns(known_at=pl.max_horizontal(time, pl.col("known_at").fill_null(time + delay)))
    if events.is_empty():
        raise InputError(f"{name}: the table holds no measurements.")
    distinct = events.unique()
    _check_versions(distinct, name)
    counts = events["variable"].value_counts().join(distinct["variable"].value_counts(), on="variable")
    return distinct, [(variable, "repeated", before - after) for variable, before, after in counts.rows()]


def _measurements(
    table: pl.DataFrame, rows: pl.DataFrame, layout: Layout
) -> Iterator[tuple[str, Measurement, pl.DataFrame]]:
    """Each measurement's place in the table, its meaning, and its rows with their `cell`."""
    for column, meaning in layout.measurements.items():
        yield f'column "{column}"', meaning, rows.with_columns(cell=_cells(table, column))
    if layout.is_long:
        rows = rows.with_columns(cell=_cells(table, layout.roles["value"]))
        for (written,), cells in rows.group_by(table[layout.roles["variable"]].alias("\0"), maintain_order=True):
            if named := measurement_named(written):
                yield f'variable "{written}"', named, cells


def _cells(table: pl.DataFrame, column: str) -> pl.Series:
    cells = table[column]
    if cells.dtype.is_float():
        return cells.fill_nan(None)
    return cells if cells.dtype.is_integer() else table.select(filled(column)).to_series()


def _check_versions(events: pl.DataFrame, name: str) -> None:
    versions = events.drop_nulls(["source_id", "value"]).select("admission_id", "variable", "source_id", "known_at")
    clashes = versions.filter(versions.is_duplicated())
    if clashes.height:
        raise InputError(
            f'{name}: result "{clashes["source_id"].min()!s}" has two values, and nothing says which came later. '
            'Add a "known_at" column, or keep only the final value.'
        )
