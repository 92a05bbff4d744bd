"""A hospital's own export: one table, wide or long, under everyday names."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from tocsin.cohort import Cohort, Provenance, Shard
from tocsin.cohort.cohort import Clock
from tocsin.cohort.hours import FIXED_ORIGIN
from tocsin.cohort.tables import DROPPED, LABELS, STAYS, conform
from tocsin.errors import InputError
from tocsin.sources.cells import filled
from tocsin.sources.export.events import read_events
from tocsin.sources.export.layout import Layout, find_layout, known_names, measurement_named, with_units_row
from tocsin.sources.export.rows import read_row_keys
from tocsin.sources.export.stays import read_stays
from tocsin.sources.settings import ReadSettings
from tocsin.sources.sharding import held_in_memory
from tocsin.sources.tables import read_table

_CLOCK_NOTES = {
    "utc": "Times are converted to UTC.",
    "as written": "Times have no zone and stay as written. --timezone converts them to UTC.",
    "offsets": f"The table has only offsets, so every stay starts at {FIXED_ORIGIN:%Y-%m-%d %H:%M}.",
}


def read_export(source: Any, settings: ReadSettings) -> Cohort:
    table, name = read_table(source, known_names)
    table = with_units_row(table)
    layout = find_layout(table.columns, name)
    _check_flat(table, layout, name)
    dropped = [(column, "column not used", count) for column, count in _unused_columns(table, layout)]

    table = table.select(*layout.roles.values(), *layout.measurements)
    if layout.is_long:
        table, unknown = _known_variables(table, layout, name)
        dropped += [(variable, "variable not recognised", count) for variable, count in unknown]
    keys, clock = read_row_keys(table, layout, name, settings)
    table, keys, unplaced = _placed_rows(table, keys, layout, name)
    stays = read_stays(table, keys, layout, clock, name)
    events, repeats = read_events(table, keys, layout, name, settings)

    dropped += [*unplaced, *repeats, ("age", "not an age", int(stays["age_refused"].sum()))]
    account = pl.DataFrame(dropped, DROPPED, orient="row").filter(pl.col("count") > 0)
    provenance = Provenance(
        source=f"hospital export, {'long' if layout.is_long else 'wide'}",
        name=Path(name).name,
        clock=clock,
        definition="as given in the data" if stays["septic"].count() else None,
        notes=tuple(_notes(layout, clock, settings)),
    )
    labels = conform(stays.drop_nulls("septic"), LABELS)
    return Cohort(provenance, held_in_memory(Shard(conform(stays, STAYS), events, labels=labels, dropped=account)))


def _check_flat(table: pl.DataFrame, layout: Layout, name: str) -> None:
    for column in (*layout.roles.values(), *layout.measurements):
        if table[column].dtype.is_nested() or table[column].dtype in (pl.Object, pl.Binary):
            raise InputError(f'{name}, column "{column}": holds {table[column].dtype}, not text, numbers or times.')


def _unused_columns(table: pl.DataFrame, layout: Layout) -> Iterator[tuple[str, int]]:
    for column in table.drop(*layout.roles.values(), *layout.measurements):
        yield (
            column.name,
            column.to_frame("c").select(filled("c").count()).item() if column.dtype == pl.String else column.count(),
        )


def _known_variables(table: pl.DataFrame, layout: Layout, name: str) -> tuple[pl.DataFrame, list[tuple[Any, ...]]]:
    column = layout.roles["variable"]
    table = table.with_columns(pl.col(column).cast(pl.String).str.strip_chars().fill_null(""))
    is_known = pl.col(column).is_in([written for written in table[column].unique() if measurement_named(written)])
    unknown = table.filter(~is_known, filled(layout.roles["value"]).is_not_null())[column].value_counts(name="\0")
    known = table.filter(is_known)
    if known.is_empty() and unknown.height:
        examples = ", ".join(unknown[column].sort().head(10))
        raise InputError(f'{name}, column "{column}": none of these is a known measurement: {examples}.')
    return known, unknown.rows()


def _placed_rows(
    table: pl.DataFrame, keys: pl.DataFrame, layout: Layout, name: str
) -> tuple[pl.DataFrame, pl.DataFrame, list[tuple[str, str, int]]]:
    """The rows that have both an id and a time, and a count of those that held something but lacked one."""
    placed = keys["stay_id"].is_not_null() & keys["time"].is_not_null()
    holds_something = pl.any_horizontal(filled(c).is_not_null() for c in layout.measurements or [layout.roles["value"]])
    lost = keys.filter(~placed).filter(table.filter(~placed).select(holds_something).to_series())
    no_id = lost["stay_id"].null_count()
    counts = [("rows", "no id", no_id), ("rows", "no time", lost.height - no_id)]
    if lost.height > placed.sum():
        lacking = "id" if no_id > lost.height / 2 else "time"
        raise InputError(f"{name}: most rows ({lost.height:,}) have no {lacking}. Fill it in on every row.")
    if not placed.any():
        raise InputError(f"{name}: the table has no rows.")
    return table.filter(placed), keys.filter(placed), counts


def _notes(layout: Layout, clock: Clock, settings: ReadSettings) -> Iterator[str]:
    roles = layout.roles
    yield "Columns: " + ", ".join(f'"{column}" as {role}' for role, column in roles.items()) + "."
    yield _CLOCK_NOTES[clock]
    assumed = f"laboratory results count as known {settings.lab_delay_minutes:g} minutes after their time (--lab-delay)"
    if "known_at" in roles:
        yield f'Results are known at "{roles["known_at"]}". Where that is blank, {assumed}.'
    else:
        yield f"No column says when results became known, so {assumed}, and all else at once."
    if "label" in roles and "onset" not in roles:
        yield f'Onset is taken as 6 hours after "{roles["label"]}" first turns 1.'
