"""What is kept in memory of each patient in hospital, so that a score need not wait for the database.

It is only ever a copy of what `load_history` gives, and can be thrown away.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tocsin.alerting.walk import Memory
from tocsin.cohort.grid import IS_REJECTED
from tocsin.cohort.hours import LOOKBACK_HOURS
from tocsin.cohort.tables import EVENTS, VARIABLE

# The first hour still to close began up to an hour ago.
KEPT = timedelta(hours=LOOKBACK_HOURS + 1)

EVENT = np.dtype(
    [
        ("admission", np.uint16),  # Its place in the chart's admissions.
        ("variable", np.uint8),
        ("time", "datetime64[us]"),
        ("known_at", "datetime64[us]"),
        ("value", np.float64),  # NaN where it was rejected or retracted.
        ("is_rejected", np.bool_),
        ("result", np.uint64),  # The same in every version of a result.
        ("has_versions", np.bool_),
    ]
)

RESULT = pl.concat_str(pl.coalesce("source_id", pl.col("time").cast(pl.String)), "variable", separator="\n").hash()
HAS_VERSIONS = pl.col("source_id").is_not_null() & (pl.len().over("admission_id", "variable", "source_id") > 1)


@dataclass
class Admission:
    id: str
    stays: list[dict[str, Any]]  # Rows of the stays table, in order.
    last_word: datetime  # The last result, or the last message about the encounter.
    lasts: timedelta | None  # After the last word, if no end is known and it is taken to go on.
    bed: str | None


class Route(NamedTuple):
    """Where the readings that name an encounter have been going."""

    admission: int
    first_time: datetime


@dataclass
class Chart:
    patient_id: str
    keys: list[str]
    scored_until: datetime
    memories: dict[str, Memory]
    name: str | None = None
    record_number: str | None = None
    admissions: list[Admission] = field(default_factory=list)
    events: NDArray[np.void] = field(default_factory=lambda: np.empty(0, EVENT))
    pauses: list[tuple[Any, ...]] = field(default_factory=list)  # For treatment.
    routes: dict[tuple[str, str | None], Route] = field(default_factory=dict)  # By patient key and encounter.
    entangled: set[str] = field(default_factory=set)  # Series that were amended, and specimens that are described.
    fault: str | None = None  # Why its records cannot be read together.

    def forget_before(self, time: datetime) -> None:
        """A result with several versions is kept whole, since a correction may have moved its time."""
        self.events = self.events[(self.events["time"] >= np.datetime64(time)) | self.events["has_versions"]]


def packed(events: pl.DataFrame) -> NDArray[np.void]:
    """Events that have `admission` and `has_versions`."""
    columns = events.with_columns(pl.col("variable").to_physical(), is_rejected=IS_REJECTED, result=RESULT)
    array = np.empty(events.height, EVENT)
    for name in EVENT.names or ():
        array[name] = columns[name].to_numpy()
    return array


def unpacked(array: NDArray[np.void], admission_ids: pl.Series) -> pl.DataFrame:
    columns = pl.DataFrame({name: np.ascontiguousarray(array[name]) for name in EVENT.names or ()})
    return columns.select(
        "time",
        "known_at",
        pl.col("value").fill_nan(None),
        admission_id=admission_ids,
        variable=pl.Series(VARIABLE.categories, dtype=VARIABLE).gather(columns["variable"]),
        source_id=pl.when("has_versions").then("result").cast(pl.String),
        rejected=pl.when("is_rejected").then(pl.lit("rejected")),
        charted_in=pl.lit(None, EVENTS["charted_in"]),
    )
