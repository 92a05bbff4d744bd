"""Closed hours, counted by day for monitoring."""

from collections import Counter
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from tocsin.arrays import Floats
from tocsin.cohort.grid import Grid
from tocsin.dictionary import VARIABLES
from tocsin.service.census import NO_UNIT
from tocsin.service.live.hours import Scored

# In widths of the normal range, from its lower end.
_STEPS = np.array([-1, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 5])

# A value is counted under the lower edge of its bin.
_EDGES = {
    name: variable.normal[0] + _STEPS * (variable.normal[1] - variable.normal[0])
    for name, variable in VARIABLES.items()
    if variable.normal
}
_LABELS = {name: ["-inf", *(f"{edge:.6g}" for edge in edges)] for name, edges in _EDGES.items()}


def tally(scored: Scored) -> list[dict[str, Any]]:
    """Under each unit: hours by status, alerts, and suppressed hours. Under `value:NAME`: the hours' measurements."""
    counts: Counter[tuple[date, str, str]] = Counter()
    is_closed, days = scored.hours["is_closed"].to_numpy(), scored.hours["time"].dt.date()
    closed = scored.hours.filter("is_closed").select(
        pl.col("time").dt.date(), pl.col("unit").fill_null(NO_UNIT), "status", "alert", "suppressed"
    )
    for day, unit, status, alert, suppressed in closed.rows():
        counts.update(
            (day, measure, unit) for measure in (status, alert and "alert", suppressed and "suppressed") if measure
        )
    day_of_row = days.to_list()
    for name, edges in _EDGES.items():
        values = _newly_shown(scored.grid, name)
        rows = np.flatnonzero(is_closed & ~np.isnan(values))
        bins = np.searchsorted(edges, values[rows], side="right")
        counts.update((day_of_row[row], f"value:{name}", _LABELS[name][at]) for row, at in zip(rows, bins, strict=True))
    return [{"day": day, "measure": measure, "label": label, "count": n} for (day, measure, label), n in counts.items()]


def _newly_shown(grid: Grid, name: str) -> Floats:
    """For each row, a value that reached the chart in that hour. Most blood was drawn in an earlier one."""
    series, values = grid.series(name), np.full(len(grid), np.nan)
    cells = np.arange(series.starts[0], series.starts[-1])
    stays = np.repeat(np.arange(grid.stays.height), np.diff(series.starts))
    firsts = grid.rows.starts[stays]
    rows = firsts + series.shown_from[cells] - grid.rows.hour[firsts]
    is_scored = (rows >= firsts) & (rows < grid.rows.starts[stays + 1])
    values[rows[is_scored]] = series.latest[cells[is_scored]]
    return values
