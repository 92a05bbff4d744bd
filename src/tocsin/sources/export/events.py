"""An export's measurements, from either shape of table.

Each distinct cell is read once, and the rows only point at the result, so that ten million of them fit in memory.
"""

from collections.abc import Iterator

import polars as pl

from tocsin.cohort.tables import EVENTS, TIME, conform
from tocsin.dictionary import ARTERIAL_ONLY, plain
from tocsin.errors import InputError
from tocsin.sources.cells import compact, find_decimal_mark, read_numbers, spellings
from tocsin.sources.export.layout import IDS, Layout
from tocsin.sources.export.measurements import read_measurement
from tocsin.sources.export.names import UNKNOWN_VARIABLE, UNUSED_COLUMN, Measurement
from tocsin.sources.export.rows import Part, Reading
from tocsin.sources.export.words import says
from tocsin.sources.tables import Table

_TEXT = pl.Categorical()
_OF_ROW = {
    **dict.fromkeys([*IDS, "source_id"], _TEXT),
    **dict.fromkeys(["time", "known_at"], TIME),
    **dict.fromkeys(["retracted", "corrected"], pl.Boolean()),
}
_OF_CELL = {
    "variable": EVENTS["variable"],
    "value": pl.Float64(),
    "converted": _TEXT,
    "rejected": _TEXT,
    "written": _TEXT,
}
_CELL = ["cell", "declared", "specimen"]

# Events before they are given to an admission. `known_at` is null where it is not stated.
RESULTS = pl.Schema(_OF_ROW | _OF_CELL)

# Rates of infusion, which become drugs.
RATES = pl.Schema(_OF_ROW | dict.fromkeys(["name", "cell", "dose_unit"], _TEXT) | {"number": pl.Float64()})


def read_results(part: Part, reading: Reading) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The table's RESULTS, and its RATES."""
    table, layout, rows = part
    rows = _with_status(rows, layout)
    if layout.is_long:
        rows = _known_variables(rows.filter(pl.col("value").is_not_null() | pl.col("retracted")), layout, reading)
    cells = [compact(table.rows[column]) for column in layout.measurements] or [rows["value"]]
    decimal_mark = find_decimal_mark(map(spellings, cells), table.name)
    optional = dict.fromkeys(["value_unit", "specimen", "variable"], _TEXT)
    rows = conform(rows, _OF_ROW | optional).rename({"value_unit": "declared"})
    early = pl.col("known_at") < pl.col("time")
    reading.losses.append(("times of results", "before the measurement", rows.select(early.sum()).item()))
    rows = rows.with_columns(known_at=pl.when(~early).then("known_at"))

    results, rates = [RESULTS.to_frame()], [RATES.to_frame()]
    for name, meaning, its_rows in _measurements(table, rows, cells, layout, reading):
        if meaning.drug:
            rates.append(_read_rates(its_rows, meaning, decimal_mark))
            continue
        place = f'{table.name}, {"variable" if layout.is_long else "column"} "{name}"'
        values = _read_cells(its_rows, meaning, decimal_mark, place, reading)
        results.append(conform(its_rows.drop("variable").join(values, on=_CELL, nulls_equal=True), RESULTS))
    return pl.concat(results, rechunk=False), pl.concat(rates)


def _read_rates(rows: pl.DataFrame, meaning: Measurement, decimal_mark: str) -> pl.DataFrame:
    numbers = read_numbers(rows["cell"].cast(pl.String), decimal_mark)
    unit = pl.coalesce(pl.col("after").replace("", None), pl.col("declared").cast(pl.String), pl.lit(meaning.unit))
    return conform(rows.hstack(numbers).with_columns(name=pl.lit(meaning.drug), dose_unit=unit), RATES)


def _with_status(rows: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    if "status" not in rows:
        return rows.with_columns(retracted=False, corrected=False)
    status = spellings(rows["status"]).to_frame("status")
    retracts = says("status", "retracted") | (says("status", "retracted_code") & layout.is_long)
    meanings = {"retracted": retracts, "corrected": says("status", "corrected")}
    return rows.with_columns(
        pl.col("status").is_in(status.filter(meant)["status"].to_list()).fill_null(False).alias(name)
        for name, meant in meanings.items()
    )


def _measurements(
    table: Table, rows: pl.DataFrame, cells: list[pl.Series], layout: Layout, reading: Reading
) -> Iterator[tuple[str, Measurement, pl.DataFrame]]:
    """Each measurement's name, its meaning, and its rows with their `cell`."""
    if layout.is_long:
        rows = rows.with_columns(cell=cells[0])
        for name in spellings(rows["variable"]):
            if meaning := reading.names.measurement(name):
                yield name, meaning, rows.filter(variable=name)
        return
    if rows["declared"].count() and len(layout.measurements) > 1:
        raise InputError(
            f'{table.name}: "{layout.roles["value_unit"]}" holds units, but not which column they are for. Put each in '
            'its column\'s name, as in "Lactate (mg/dL)", or ignore the column with --map.'
        )
    # A retraction with no cell filled in is of the whole row.
    whole = rows["retracted"] & pl.DataFrame(cells).select(pl.all_horizontal(pl.all().is_null())).to_series()
    for column in cells:
        unit = compact(table.rows[layout.units[column.name]]) if column.name in layout.units else pl.col("declared")
        its_rows = rows.with_columns(cell=column, declared=unit).filter(pl.col("cell").is_not_null() | whole)
        yield column.name, layout.measurements[column.name], its_rows


def _known_variables(rows: pl.DataFrame, layout: Layout, reading: Reading) -> pl.DataFrame:
    counts = dict(rows["variable"].value_counts().rows())
    known = [name for name in counts if name and reading.names.measurement(name)]
    if not known and plain(layout.roles["variable"]) == "name":
        # These may be the names of patients.
        reading.losses.append((layout.roles["variable"], UNUSED_COLUMN, rows.height))
        return rows.clear()
    for name in counts.keys() - set(known):
        reading.losses.append((name or "", reading.names.why_unused(name or "", UNKNOWN_VARIABLE), counts[name]))
    return rows.filter(pl.col("variable").is_in(known)) if len(known) < len(counts) else rows


def _read_cells(
    rows: pl.DataFrame, meaning: Measurement, decimal_mark: str, place: str, reading: Reading
) -> pl.DataFrame:
    """What each distinct cell, with its unit and specimen, comes to."""
    distinct = rows.group_by(_CELL).len("rows").with_row_index("entry")
    cells = distinct.cast({_TEXT: pl.String}).with_columns(stays=rows.select(IDS).n_unique())
    first = meaning.variables[0]
    if first.kind == "laboratory":
        is_blood = says("specimen", "blood") & ~says("specimen", "not_blood")
        is_wrong = pl.col("specimen").is_not_null() & (
            ~is_blood | (says("specimen", "not_arterial") & (first.name in ARTERIAL_ONLY))
        )
        lost = cells.filter(is_wrong).group_by("specimen").agg(pl.col("rows").sum())
        reading.losses += [(first.name, f'specimen is "{specimen[:30]}"', count) for specimen, count in lost.rows()]
        cells = cells.filter(~is_wrong)
    blanks = cells.filter(pl.col("cell").is_null())
    parts = [blanks.with_columns(variable=pl.lit(variable.name)) for variable in meaning.variables]
    parts += read_measurement(cells.drop_nulls("cell"), meaning, decimal_mark, place)
    values = pl.concat(conform(part, {"entry": pl.UInt32(), **_OF_CELL}) for part in parts)
    return distinct.join(values, on="entry").drop("entry", "rows")
