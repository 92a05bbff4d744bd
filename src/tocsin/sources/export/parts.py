"""One table of an export, with its roles read and what it does not use counted."""

import re
from dataclasses import replace

import polars as pl

from tocsin.dictionary import unit_named
from tocsin.errors import InputError
from tocsin.sources.cells import compact, is_flat
from tocsin.sources.export.layout import IDS, Layout
from tocsin.sources.export.names import UNUSED_COLUMN
from tocsin.sources.export.rows import Part, Reading, read_roles
from tocsin.sources.tables import Table


def count_unused(table: Table, used: list[str], reading: Reading) -> None:
    for cells in table.rows.drop(used):
        count = compact(cells).count() if cells.dtype in (pl.String, pl.Categorical) else cells.count()
        reading.losses.append((cells.name, reading.names.why_unused(cells.name, UNUSED_COLUMN), count))


def read_part(table: Table, layout: Layout, reading: Reading) -> Part:
    """Rows with no id, and measurements with no time, are dropped and counted."""
    for column in layout.columns:
        if not is_flat(table.rows[column]):
            dtype = table.rows[column].dtype
            raise InputError(f'{table.name}, column "{column}": holds {dtype}, not text, numbers or times.')
    table, layout = _without_units_row(table, layout)
    count_unused(table, layout.columns, reading)
    described = {role: f'"{column}"' for role, column in layout.roles.items()}
    described |= {role: f'"{date}" and {described[role]}' for role, date in layout.dates.items()}
    columns = ", ".join(f"{column} as {role}" for role, column in described.items())
    reading.notes.append(f"{table.title} holds {layout.kind}, with {columns}.")

    rows = read_roles(table, layout, reading)
    cells = table.rows.select(*dict.fromkeys([*layout.measurements, *layout.units.values()]))
    has_id = rows.select(pl.any_horizontal(pl.col(IDS).is_not_null())).to_series()
    placed = has_id & rows["time"].is_not_null() if layout.kind == "measurements" else has_id
    if not placed.all():
        content = [layout.roles["value"]] if layout.is_long else list(layout.measurements) or layout.columns
        others = table.rows.select(content).filter(~placed)
        is_filled = pl.DataFrame([compact(column) for column in others]).select(
            pl.any_horizontal(pl.all().is_not_null())
        )
        _count_lost(has_id.filter(~placed).filter(is_filled.to_series()), int(placed.sum()), table.name, reading)
        rows, cells = rows.filter(placed), cells.filter(placed) if cells.width else cells
    return Part(table._replace(rows=cells), layout, rows)


def _count_lost(had_id: pl.Series, kept: int, name: str, reading: Reading) -> None:
    no_time = int(had_id.sum())
    reading.losses += [("rows", "no id", len(had_id) - no_time), ("rows", "no time", no_time)]
    if len(had_id) > kept:
        lacking = "time" if no_time >= len(had_id) / 2 else "id"
        raise InputError(f"{name}: most rows ({len(had_id):,}) have no {lacking}. Fill it in on every row.")


def _without_units_row(table: Table, layout: Layout) -> tuple[Table, Layout]:
    """Where a row of units stands under the header, they go to the measurements."""
    cells = {column: str(table.rows[0, column]).strip(" ([])") for column in layout.measurements if table.rows.height}
    units = {column: cell for column, cell in cells.items() if unit_named(cell) or re.search("/(min|h)", cell)}
    if not units or any(re.match(r"[\d.,]+$", cell) for cell in cells.values()):
        return table, layout
    stated = {column: replace(layout.measurements[column], unit=unit) for column, unit in units.items()}
    return table._replace(rows=table.rows.slice(1)), replace(layout, measurements=layout.measurements | stated)
