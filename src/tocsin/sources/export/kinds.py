"""Telling what a table of an export holds, from its columns. Its name only breaks ties."""

import re
from dataclasses import replace

import polars as pl

from tocsin.dictionary import plain
from tocsin.errors import InputError
from tocsin.sources.export.layout import IDS, Layout, assign_roles, measurements_layout
from tocsin.sources.export.names import Names
from tocsin.sources.export.words import is_said, share_saying
from tocsin.sources.tables import Table

# These could head a column of any table, so its cells have to bear them out.
_VAGUE = {"name", "item", "itemname", "label", "description", "test", "testname", "type", "code", "procedure", "order"}


def find_layout(table: Table, names: Names) -> Layout | None:
    """The kind of table that explains the most columns, if any fits."""
    measured = measurements_layout(table, names)
    written = table.spellings(measured.roles["variable"]) if measured.is_long else measured.measurements
    meanings = [meaning for name in written if (meaning := names.measurement(name))]
    # A list of stays or of drugs often gives a weight.
    has_values = any(variable.name != "weight" for meaning in meanings for variable in meaning.variables)
    # An assay of a drug's level is no dose of it, so a table of results is never taken for one of drugs.
    is_results = measured.is_long and "result" in plain(measured.roles["value"])
    if measured.is_long and has_values:
        return _complete(table, measured)

    timed = measured if meanings and "time" in measured.roles else None
    fits = [timed, None if is_results else _drugs(table, names), _cultures(table, names), _diagnoses(table, names)]
    layouts = [layout for layout in [*fits, _stays(table, names, measured, has_values)] if layout]
    if not layouts:
        is_measurements = has_values or (measured.is_long and "time" in measured.roles and measured.roles.keys() & IDS)
        return _complete(table, measured) if is_measurements else None
    return _complete(table, max(layouts, key=lambda fit: (len(fit.columns), is_said(table.title, f"of_{fit.kind}"))))


def _drugs(table: Table, names: Names) -> Layout | None:
    layout = assign_roles(table, ["drugs"], names)
    if "drug" not in layout.roles:
        return None
    column = layout.roles["drug"]
    if plain(column) not in _VAGUE or names.is_mapped(column):
        return layout
    units = layout.roles.get("dose_unit")
    are_levels = units and share_saying(table.spellings(units), "concentration") >= 0.5
    return layout if not are_levels and any(map(names.ingredient, table.spellings(column))) else None


def _cultures(table: Table, names: Names) -> Layout | None:
    layout = assign_roles(table, ["cultures"], names)
    roles = layout.roles
    tests = table.spellings(roles["culture"]) if "culture" in roles else pl.Series(dtype=pl.String)
    results = table.spellings(roles["result"]) if "result" in roles else pl.Series(dtype=pl.String)
    signs = [
        "organism" in roles,
        "culture" in roles and names.is_mapped(roles["culture"]),
        any(is_said(name, "of_cultures") for name in (table.title, *roles.values())) and roles.keys() - set(IDS),
        share_saying(tests, "of_cultures") >= 0.5,
        "specimen" in roles and "culture" not in roles and share_saying(results, "number") < 0.5,
    ]
    return layout if any(signs) else None


def _diagnoses(table: Table, names: Names) -> Layout | None:
    layout = assign_roles(table, ["diagnoses"], names)
    if not (column := layout.roles.get("icd_code")):
        return None
    codes = table.spellings(column)
    # Bare numbers could be any codes, and a column called "diagnosis" often holds words.
    is_named = "icd" in plain(column) or names.is_mapped(column)
    shape = "lettered_icd" if plain(column) in _VAGUE and not is_said(table.title, "of_diagnoses") else "icd"
    return layout if is_named or share_saying(codes, shape) >= 0.5 else None


def _stays(table: Table, names: Names, measured: Layout, has_values: bool) -> Layout | None:
    is_named = is_said(table.title, "of_stays")
    layout = replace(assign_roles(table, ["facts", "stays"], names), kind="stays")
    is_all_known = len(layout.columns) == len(table.columns)
    if not (is_named or is_all_known):
        # A start and an end could be those of anything, such as an operation.
        layout = replace(assign_roles(table, ["facts"], names), kind="stays")
    ids = [layout.roles[role] for role in IDS if role in layout.roles]
    if not ids or ("time" in measured.roles and not is_named):
        return None
    if has_values and _has_repeats(table, ids):
        return None
    return layout if len(layout.roles) > len(ids) or (len(ids) > 1 and is_all_known) else None


def _has_repeats(table: Table, ids: list[str]) -> bool:
    seen = table.first_row[ids].clear()
    for batch in table.batches(ids):
        seen = pl.concat([seen, batch[ids]])
        if seen.is_duplicated().any():
            return True
    return False


def _complete(table: Table, layout: Layout) -> Layout:
    faults = []
    if not layout.roles.keys() & IDS:
        faults.append('no id column (name one "patient_id", "stay_id" or "encounter_id")')
    if layout.kind not in ("stays", "diagnoses") and not layout.roles.keys() & {"time", "start"}:
        faults.append('no time column (name one "time")')
    if faults:
        raise InputError(
            f"{table.name}: the table of {layout.kind} has {' and '.join(faults)}. --map can name them too. "
            f"{_describe(table)}"
        )
    return layout


def refuse_as_measurements(table: Table, names: Names) -> InputError:
    """Why the likeliest table of an export that has no measurements is not a table of them."""
    _complete(table, measurements_layout(table, names))
    return InputError(
        f'{table.name}: no column is a known measurement. Use names such as "HR", "Temp (F)" and "Lactate", or the '
        f'columns "variable" and "value", or say what yours mean with --map. {_describe(table)}'
    )


def has_header(table: Table) -> bool:
    """A file with no header gives a patient's row for one, which must not be quoted."""
    return not any(re.fullmatch(r"[\d.,]+|\d+[-/.]\w+[-/.]\d+.*", column) for column in table.columns)


def _describe(table: Table) -> str:
    columns = ", ".join(table.columns[:40])
    return f"Its columns are: {columns}." if has_header(table) else "It seems to have no header row."
