"""Telling what a table of an export holds, from its columns."""

import re

from tocsin.errors import InputError
from tocsin.sources.export.layout import IDS, Layout
from tocsin.sources.tables import Table


def check_measurements(table: Table, layout: Layout) -> None:
    """Refuse a table of measurements that lacks something they need."""
    faults = []
    if not layout.roles.keys() & IDS:
        faults.append('no id column (name one "patient_id", "stay_id" or "encounter_id")')
    if "time" not in layout.roles:
        faults.append('no time column (name one "time")')
    columns = table.rows.columns[:40]
    # A file with no header gives a patient's row for one.
    is_row = any(re.fullmatch(r"[\d.,]+|\d+[-/.]\d+[-/.]\d+.*", column) for column in columns)
    found = "It seems to have no header row." if is_row else f"Its columns are: {', '.join(columns)}."
    if faults:
        raise InputError(f"{table.name}: the table has {' and '.join(faults)}. --map can name them too. {found}")
    if not layout.is_long and not layout.measurements:
        raise InputError(
            f'{table.name}: no column is a known measurement. Use names such as "HR", "Temp (F)" and "Lactate", or the '
            f'columns "variable" and "value", or say what yours mean with --map. {found}'
        )
