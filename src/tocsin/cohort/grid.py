"""The hourly grid: what each stay's chart showed at the end of each of its hours.

A cell sums up one variable over the hour in which it was measured. A late, corrected or retracted result
changes that summary, so a cell can have several versions, each with the hours during which it was the one on
the chart. Scores and features read the chart only through `look_back`, and so cannot see the future.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from tocsin.arrays import Flags, Floats, Integers, compiled, offsets
from tocsin.cohort.hours import LOOKBACK_HOURS, hour_of
from tocsin.cohort.tables import RETRACTED, Shard
from tocsin.cohort.versions import standing
from tocsin.dictionary import VARIABLES

# A value that came and could not be used. A retraction has no value either, but says nothing against the feed.
IS_REJECTED = (pl.col("rejected") != RETRACTED).fill_null(False)

_NEVER = np.iinfo(np.int32).max
POSITION = {name: position for position, name in enumerate(VARIABLES)}


class Series(NamedTuple):
    """One variable's cells, by stay and then by hour. Stay i has those from `starts[i]` to `starts[i + 1]`."""

    starts: Integers
    hour: Integers
    shown_from: Integers
    shown_until: Integers  # The first hour in which it no longer shows.
    latest: Floats
    median: Floats
    mean: Floats


class Rows(NamedTuple):
    """The hours to be scored. Stay i has the rows from `starts[i]` to `starts[i + 1]`."""

    starts: Integers
    hour: Integers


@dataclass(frozen=True)
class Grid:
    stays: pl.DataFrame
    rows: Rows
    cells: Series  # Every variable's, one after the other; and then again for the values that were rejected.

    def __len__(self) -> int:
        return len(self.rows.hour)

    @cached_property
    def stay_of_row(self) -> Integers:
        return np.repeat(np.arange(self.stays.height), np.diff(self.rows.starts))

    def series(self, variable: str) -> Series:
        return self._series_at(POSITION[variable])

    def rejected(self, variable: str) -> Series:
        """The hours in which a value came and was rejected. The cells' values mean nothing."""
        return self._series_at(len(VARIABLES) + POSITION[variable])

    def _series_at(self, position: int) -> Series:
        first = position * self.stays.height
        return self.cells._replace(starts=self.cells.starts[first : first + self.stays.height + 1])

    def latest(self, variable: str, within_hours: int) -> tuple[Floats, Floats]:
        """For each row, the last value measured that recently and its age in hours; NaN where there is none."""
        return _latest(self.series(variable), self.rows, within_hours)

    def frame(self, *columns: str) -> pl.DataFrame:
        """`stay_id`, `hour` and these columns of the stays, with a row for each hour."""
        stays = self.stays.select("stay_id", *columns)[self.stay_of_row]
        return stays.insert_column(1, pl.Series("hour", self.rows.hour))


def build_grid(shard: Shard) -> Grid:
    stays = shard.stays
    lengths = (stays["last_hour"] - stays["first_hour"] + 1).to_numpy()
    starts = offsets(lengths)
    hours = np.arange(starts[-1]) + np.repeat(stays["first_hour"].to_numpy() - starts[:-1], lengths)

    # Every stay of an admission sees the admission's events.
    spans = stays.lazy().select("admission_id", "time_zero", "first_hour", "last_hour").with_row_index("stay")
    hour, value = pl.col("hour"), pl.col("value")
    # Marked by a value that none can have, a rejected result is corrected and retracted like any other.
    marked = shard.events.with_columns(value=pl.when(IS_REJECTED).then(np.inf).otherwise(value))
    position = pl.col("variable").to_physical().cast(pl.Int64) + value.is_infinite() * len(VARIABLES)
    events = (
        standing(marked)
        .lazy()
        .join(spans, on="admission_id", maintain_order="left")
        .with_columns(hour=hour_of(pl.col("time")))
        .filter(hour > pl.col("first_hour") - LOOKBACK_HOURS, hour <= pl.col("last_hour"))
        .select(
            series=position * stays.height + pl.col("stay"),
            hour=hour,
            shown_from=pl.max_horizontal(hour, hour_of(pl.col("known_at"))),
            shown_until=hour_of(pl.col("superseded_at")).fill_null(_NEVER),
            time=pl.col("time").to_physical(),
            value="value",
        )
        .collect()
    )
    columns = _Events(*(column.to_numpy(writable=True) for column in events))
    summed = np.repeat([variable.summed for variable in VARIABLES.values()] * 2, stays.height)
    return Grid(stays, Rows(starts, hours.astype(np.int32)), _cells(columns, _in_order(columns), summed))


@compiled
def look_back(series: Series, stay: int, end: int, hour: int, span: int, found: Integers, most: int) -> tuple[int, int]:
    """Put in `found` up to `most` cells of the last `span` hours that the chart shows at `hour`, newest first.

    Returns their number, and the `end` to pass for this stay's next hour (begin with `series.starts[stay]`).
    """
    while end < series.starts[stay + 1] and series.hour[end] <= hour:
        end += 1
    count, cell, first = 0, end - 1, series.starts[stay]
    # A signed index would be checked each time for counting from the end.
    while cell >= first and count < most and series.hour[np.uint64(cell)] > hour - span:
        if series.shown_from[np.uint64(cell)] <= hour < series.shown_until[np.uint64(cell)]:
            found[np.uint64(count)] = cell
            count += 1
        cell -= 1
    return count, end


@compiled
def _latest(series: Series, rows: Rows, span: int) -> tuple[Floats, Floats]:
    values, ages = np.full(len(rows.hour), np.nan), np.full(len(rows.hour), np.nan)
    found = np.empty(1, np.uint32)
    for stay in range(len(rows.starts) - 1):
        end = series.starts[stay]
        if end == series.starts[stay + 1]:
            continue
        for row in range(rows.starts[stay], rows.starts[stay + 1]):
            count, end = look_back(series, stay, end, rows.hour[row], span, found, len(found))
            if count:
                values[row] = series.latest[found[0]]
                ages[row] = rows.hour[row] - series.hour[found[0]]
    return values, ages


class _Events(NamedTuple):
    series: Integers
    hour: Integers
    shown_from: Integers
    shown_until: Integers
    time: Integers
    value: Floats


def _in_order(events: _Events) -> Integers:
    """By series, hour and value. Most hours have only one value, so the slow sort is kept for the others."""
    cell = (events.series << 32) + events.hour
    order = np.argsort(cell, kind="stable")
    is_with_last = np.diff(cell[order], prepend=-1 << 62, append=-1 << 62) == 0
    crowded = np.flatnonzero(is_with_last[:-1] | is_with_last[1:])
    order[crowded] = order[crowded][np.lexsort((events.value[order[crowded]], cell[order[crowded]]))]
    return order


@compiled
def _cells(events: _Events, order: Integers, summed: Flags) -> Series:
    # Each event can start one version, and one more when it is superseded.
    room = len(order)
    for event in range(len(order)):
        room += events.shown_until[event] != _NEVER
    hours, shown_from, shown_until = (
        np.empty(room, np.int32),
        np.empty(room, np.int32),
        np.empty(room, np.int32),
    )
    latest, median, mean, scratch = np.empty(room), np.empty(room), np.empty(room), np.empty(len(order))
    starts = np.zeros(len(summed) + 1, np.int64)

    cell = first = 0
    while first < len(order):
        series, hour = events.series[order[first]], events.hour[order[first]]
        end = first + 1
        while end < len(order) and events.series[order[end]] == series and events.hour[order[end]] == hour:
            end += 1

        now = hour
        while now < hour + LOOKBACK_HOURS:
            count, newest, change = 0, -1, _NEVER
            for position in range(first, end):
                event = order[position]
                if events.shown_from[event] > now:
                    change = min(change, events.shown_from[event])
                elif events.shown_until[event] > now:
                    change = min(change, events.shown_until[event])
                    scratch[count] = events.value[event]
                    count += 1
                    # The larger value wins a tie, so that the order of rows cannot matter.
                    if newest < 0 or events.time[event] >= events.time[newest]:
                        newest = event
            if count:
                hours[cell], shown_from[cell], shown_until[cell] = hour, now, change
                latest[cell] = median[cell] = mean[cell] = events.value[newest]
                if count > 1:
                    total = 0.0
                    for each in range(count):
                        total += scratch[each]
                    median[cell], mean[cell] = (scratch[(count - 1) // 2] + scratch[count // 2]) / 2, total / count
                    if summed[series]:
                        latest[cell] = median[cell] = mean[cell] = total
                starts[series + 1] += 1
                cell += 1
            now = change
        first = end
    for series in range(len(summed)):
        starts[series + 1] += starts[series]
    return Series(
        starts,
        hours[:cell],
        shown_from[:cell],
        shown_until[:cell],
        latest[:cell],
        median[:cell],
        mean[:cell],
    )
