"""The tables of a cohort. docs/formats.md describes each column."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from tocsin.dictionary import VARIABLES

TIME = pl.Datetime("us")
VARIABLE = pl.Enum(list(VARIABLES))

GROUPS = ("sex", "age", "site", "unit", "race", "ethnicity", "language", "insurance")

# De-identified data gives one age to everyone over 89.
TOP_CODED_AGE = 90.0
MAX_AGE = 120.0

STAYS = pl.Schema(
    {
        "stay_id": pl.String(),
        "admission_id": pl.String(),
        "patient_id": pl.String(),
        "time_zero": TIME,
        "first_hour": pl.Int32(),
        "last_hour": pl.Int32(),
        "admitted_at": TIME,
        **dict.fromkeys(GROUPS, pl.String()),
        "age": pl.Float64(),
        "age_top_coded": pl.Boolean(),
    }
)

EVENTS = pl.Schema(
    {
        "admission_id": pl.String(),
        "variable": VARIABLE,
        "time": TIME,
        "known_at": TIME,
        "value": pl.Float64(),  # Null where it was rejected, and in a retraction.
        "source_id": pl.String(),
        "converted": pl.String(),
        "rejected": pl.String(),
        "written": pl.String(),
    }
)

LABELS = pl.Schema({"stay_id": pl.String(), "septic": pl.Boolean(), "onset": TIME})

# What never became an event, and so has nowhere else to be counted.
DROPPED = pl.Schema({"what": pl.String(), "reason": pl.String(), "count": pl.Int64()})

SCHEMAS = {"stays": STAYS, "events": EVENTS, "labels": LABELS, "dropped": DROPPED}


def conform(frame: pl.DataFrame, schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """The frame with exactly the schema's columns. Those that it lacks are null."""
    missing = {name: pl.lit(None, dtype) for name, dtype in schema.items() if name not in frame.columns}
    return frame.with_columns(**missing).select(pl.col(name).cast(dtype) for name, dtype in schema.items())


@dataclass(frozen=True)
class Shard:
    """All that is known of some patients. No patient is in two shards of a source."""

    stays: pl.DataFrame
    events: pl.DataFrame
    labels: pl.DataFrame = field(default_factory=LABELS.to_frame)
    dropped: pl.DataFrame = field(default_factory=DROPPED.to_frame)

    def only(self, patients: pl.Series) -> "Shard":
        """The same shard, holding only these patients."""
        stays = self.stays.filter(pl.col("patient_id").is_in(patients.implode()))
        return replace(
            self,
            stays=stays,
            events=self.events.filter(pl.col("admission_id").is_in(stays["admission_id"].implode())),
            labels=self.labels.filter(pl.col("stay_id").is_in(stays["stay_id"].implode())),
        )
