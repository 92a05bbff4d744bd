"""One table of an export, gone through in batches: its ids and times are read, and what it does not use is counted."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from tocsin.dictionary import unit_named
from tocsin.errors import InputError
from tocsin.sources.cells import (
    as_id,
    compact,
    filled,
    find_decimal_mark,
    is_flat,
    map_distinct,
    mark_examples,
    spellings,
    trimmed,
)
from tocsin.sources.export.layout import IDS, Layout
from tocsin.sources.export.names import UNUSED_COLUMN, Names
from tocsin.sources.export.rows import Part, Reading, cell_of
from tocsin.sources.export.time_columns import TIMES, TimeColumn
from tocsin.sources.export.words import says
from tocsin.sources.pieces import Held, Piece, Shelf
from tocsin.sources.tables import Table

# Polars never forgets a category, so what could differ on every row stays as text.
_VARIED = ("value", "source_id", "dose")


class Spooled(NamedTuple):
    part: Part  # With no rows.
    pieces: list[Piece]
    sizes: pl.DataFrame  # Each set of ids that occurs, with the `size` of its rows.


def count_unused(batch: pl.DataFrame, reading: Reading) -> None:
    for cells in batch:
        is_text = cells.dtype in (pl.String, pl.Categorical)
        count = cells.to_frame("cell").select(filled("cell").count()).item() if is_text else cells.count()
        reading.losses.append((cells.name, reading.names.why_unused(cells.name, UNUSED_COLUMN), count))


def spool_table(table: Table, layout: Layout, reading: Reading, shelf: Shelf) -> Spooled:
    for column in layout.columns:
        if not is_flat(cells := table.first_row[column]):
            raise InputError(f'{table.name}, column "{column}": holds {cells.dtype}, not text, numbers or times.')
    table, layout = _without_units_row(table, layout)
    described = {role: f'"{column}"' for role, column in layout.roles.items()}
    described |= {role: f'"{date}" and {described[role]}' for role, date in layout.dates.items()}
    columns = ", ".join(f"{column} as {role}" for role, column in described.items())
    reading.notes.append(f"{table.title} holds {layout.kind}, with {columns}.")

    pieces, marks, has_known_names = [], [], False
    sizes: list[pl.DataFrame] = []
    for rows in _placed_rows(table, layout, reading):
        pieces.append(shelf.put(rows))
        sizes.append(_sizes(rows, layout))
        # Adding up only when the list has doubled keeps the time linear.
        if sum(map(len, sizes)) > 2 * len(sizes[0]):
            sizes = [total_sizes(sizes)]
        numbers = _numbers(rows, layout, reading.names)
        has_known_names = has_known_names or any(map(len, numbers))
        marks.append(mark_examples(numbers))
    totals = total_sizes(sizes)
    key = next((column for column in IDS if totals[column].count()), None)
    mark = find_decimal_mark(marks, table.name)
    return Spooled(Part(table.name, table.title, layout, key, mark, has_known_names, rows.clear()), pieces, totals)


def total_sizes(sizes: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(sizes).group_by(IDS).agg(pl.col("size").sum())


def _placed_rows(table: Table, layout: Layout, reading: Reading) -> Iterator[pl.DataFrame]:
    """Rows with no id, and measurements with no time, are dropped and counted."""
    times = [TimeColumn(table, layout, role, reading) for role in layout.roles if role in TIMES]
    kept = no_id = no_time = 0
    for batch in table.batches():
        count_unused(batch.drop(layout.columns), reading)
        rows = _by_role(batch, layout, times)
        has_id = rows.select(pl.any_horizontal(pl.col(IDS).is_not_null())).to_series()
        placed = has_id & rows["time"].is_not_null() if layout.kind == "measurements" else has_id
        kept += int(placed.sum())
        if not placed.all():
            content = [layout.roles["value"]] if layout.is_long else list(layout.measurements) or layout.columns
            others = pl.DataFrame([batch[column].alias(str(n)) for n, column in enumerate(content)]).filter(~placed)
            is_filled = others.select(pl.any_horizontal(filled(n).is_not_null() for n in others.columns)).to_series()
            had_id = has_id.filter(~placed).filter(is_filled)
            no_id, no_time = no_id + int((~had_id).sum()), no_time + int(had_id.sum())
            rows = rows.filter(placed)
        yield rows
    for column in times:
        column.finish()
    reading.losses += [("rows", "no id", no_id), ("rows", "no time", no_time)]
    if no_id + no_time > kept:
        lacking = "time" if no_time >= no_id else "id"
        raise InputError(f"{table.name}: most rows ({no_id + no_time:,}) have no {lacking}. Fill it in on every row.")


def _by_role(batch: pl.DataFrame, layout: Layout, times: list[TimeColumn]) -> pl.DataFrame:
    """All but the times become trimmed text, null where blank, and most of it categorical."""
    columns = dict.fromkeys(IDS, pl.Series(dtype=pl.Categorical).clear(batch.height))
    for role, column in layout.roles.items():
        if role in IDS:
            columns[role] = map_distinct(batch[column], lambda cells: as_id(cells).cast(pl.Categorical))
        elif role not in TIMES:
            columns[role] = trimmed(batch[column]) if role in _VARIED else compact(batch[column])
    for time in times:
        columns |= time.read(batch)
    columns |= {cell_of(column): trimmed(batch[column]) for column in layout.measurements}
    return pl.DataFrame(columns | {cell_of(column): compact(batch[column]) for column in layout.units.values()})


def _sizes(rows: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    cells = [pl.col(cell_of(column)).count() for column in layout.measurements]
    # Blank cells take room as well.
    return rows.group_by(IDS).agg(size=sum(cells, pl.len() * (1 + len(cells) // 10)).cast(pl.Int64))


def _numbers(rows: pl.DataFrame, layout: Layout, names: Names) -> list[pl.Series]:
    """The cells that will be read as numbers, which alone have a say in the decimal mark."""

    def where(role: str, is_known: Callable[[str], object]) -> pl.DataFrame:
        known = [name for name in spellings(rows[role]) if is_known(name)]
        return rows.filter(pl.col(role).is_in(known))

    if layout.is_long:
        return [where("variable", names.measurement)["value"]]
    if layout.kind == "drugs" and "dose" in rows:
        known = where("drug", names.ingredient)
        return [(known.filter(~says("status", "not_given")) if "status" in rows else known)["dose"]]
    return [rows[cell_of(column)] for column in layout.measurements]


def _without_units_row(table: Table, layout: Layout) -> tuple[Table, Layout]:
    """Where a row of units stands under the header, they go to the measurements."""
    first = table.first_row
    cells = {
        column: str(cell).strip(" ([])") for column in layout.measurements for cell in first[column].cast(pl.String)
    }
    units = {column: cell for column, cell in cells.items() if unit_named(cell) or re.search("/(min|h)", cell)}
    if not units or any(re.match(r"[\d.,]+$", cell) for cell in cells.values()):
        return table, layout
    stated = {column: replace(layout.measurements[column], unit=unit) for column, unit in units.items()}
    pieces = [Held(table.pieces[0].read().slice(1)), *table.pieces[1:]]
    return replace(table, pieces=pieces), replace(layout, measurements=layout.measurements | stated)
