"""An export's measurements, from either shape of table.

Each distinct cell is read once, and the rows only point at the result, which is quick and small.
"""

from collections.abc import Iterator

import polars as pl

from tocsin.cohort.tables import EVENTS, TIME, conform
from tocsin.dictionary import ARTERIAL_ONLY, plain
from tocsin.errors import InputError
from tocsin.sources.cells import read_numbers, spellings
from tocsin.sources.export.layout import IDS, Layout
from tocsin.sources.export.measurements import read_measurement
from tocsin.sources.export.names import UNKNOWN_VARIABLE, UNUSED_COLUMN, Measurement
from tocsin.sources.export.rows import Part, Reading, cell_of
from tocsin.sources.export.unit_check import UnitCheck
from tocsin.sources.export.words import says

_TEXT = pl.Categorical()
_OF_ROW = {
    **dict.fromkeys(IDS, _TEXT),
    "source_id": pl.String(),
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
RATES = pl.Schema(_OF_ROW | dict.fromkeys(["name", "cell", "dose_unit"], pl.String()) | {"number": pl.Float64()})


def read_results(part: Part, reading: Reading) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The table's RESULTS, and its RATES."""
    if part.rows.is_empty():
        return RESULTS.to_frame(), RATES.to_frame()
    layout, decimal_mark = part.layout, part.decimal_mark
    rows = _with_status(part.rows, layout)
    if layout.is_long:
        rows = _known_variables(rows.filter(pl.col("value").is_not_null() | pl.col("retracted")), part, reading)
    cells = [rows[cell_of(column)].alias(column) for column in layout.measurements] or [rows["value"]]
    optional = dict.fromkeys(["value_unit", "specimen", "variable"], _TEXT)
    rows = conform(rows, _OF_ROW | optional).rename({"value_unit": "declared"})
    early = pl.col("known_at") < pl.col("time")
    reading.losses.append(("times of results", "before the measurement", rows.select(early.sum()).item()))
    rows = rows.with_columns(known_at=pl.when(~early).then("known_at"))

    results, rates = [RESULTS.to_frame()], [RATES.to_frame()]
    for name, meaning, its_rows in _measurements(part, rows, cells, reading):
        if meaning.drug:
            rates.append(_read_rates(its_rows, meaning, decimal_mark))
            continue
        place = f'{part.name}, {"variable" if layout.is_long else "column"} "{name}"'
        # Blank columns would only slow the grouping and the join.
        keys = ["cell", *(column for column in ("declared", "specimen") if its_rows[column].count())]
        values = _read_cells(its_rows, keys, meaning, decimal_mark, place, reading)
        joined = its_rows.lazy().drop("variable").join(values.lazy(), on=keys, nulls_equal=True)
        results.append(joined.select(RESULTS.names()).collect(engine="in-memory"))
    return pl.concat(results), pl.concat(rates)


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
    part: Part, rows: pl.DataFrame, cells: list[pl.Series], reading: Reading
) -> Iterator[tuple[str, Measurement, pl.DataFrame]]:
    """Each measurement's name, its meaning, and its rows with their `cell`."""
    layout = part.layout
    if layout.is_long:
        by_name = rows.with_columns(cell=cells[0]).partition_by("variable", as_dict=True)
        for (name,), its_rows in sorted(by_name.items()):
            if meaning := reading.names.measurement(name):
                yield name, meaning, its_rows
        return
    if rows["declared"].count() and len(layout.measurements) > 1:
        raise InputError(
            f'{part.name}: "{layout.roles["value_unit"]}" holds units, but not which column they are for. Put each in '
            'its column\'s name, as in "Lactate (mg/dL)", or ignore the column with --map.'
        )
    # A retraction with no cell filled in is of the whole row.
    whole = rows["retracted"] & pl.DataFrame(cells).select(pl.all_horizontal(pl.all().is_null())).to_series()
    for column in cells:
        unit = part.rows[cell_of(layout.units[column.name])] if column.name in layout.units else pl.col("declared")
        its_rows = rows.with_columns(cell=column, declared=unit).filter(pl.col("cell").is_not_null() | whole)
        yield column.name, layout.measurements[column.name], its_rows


def _known_variables(rows: pl.DataFrame, part: Part, reading: Reading) -> pl.DataFrame:
    counts = dict(rows["variable"].value_counts().rows())
    known = [name for name in counts if name and reading.names.measurement(name)]
    if not part.has_known_names and plain(column := part.layout.roles["variable"]) == "name":
        # These may be the names of patients.
        reading.losses.append((column, UNUSED_COLUMN, rows.height))
        return rows.clear()
    for name in counts.keys() - set(known):
        reading.losses.append((name or "", reading.names.why_unused(name or "", UNKNOWN_VARIABLE), counts[name]))
    return rows.filter(pl.col("variable").is_in(known)) if len(known) < len(counts) else rows


def _read_cells(
    rows: pl.DataFrame, keys: list[str], meaning: Measurement, decimal_mark: str, place: str, reading: Reading
) -> pl.DataFrame:
    """What each distinct cell, with its unit and specimen, comes to."""
    distinct = rows.group_by(keys).len("rows").with_row_index("entry")
    cells = conform(distinct, {**distinct.schema, **dict.fromkeys(_CELL, pl.String())})
    check = reading.unit_checks.setdefault(place, UnitCheck(place))
    check.count_stays(rows.select(IDS))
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
    parts += read_measurement(cells.drop_nulls("cell"), meaning, decimal_mark, check)
    values = pl.concat(conform(part, {"entry": pl.UInt32(), **_OF_CELL}) for part in parts)
    return distinct.join(values, on="entry").drop("entry", "rows")
