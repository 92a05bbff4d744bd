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
        "ended_at": TIME,  # Null where the source does not say.
        "setting": pl.String(),  # ed, ward or icu.
        # These four are the admission's.
        "admitted_at": TIME,
        "discharged_at": TIME,
        "disposition": pl.String(),  # died, hospice, transfer (to another acute hospital) or discharged.
        "comfort_care_at": TIME,
        **dict.fromkeys(GROUPS, pl.String()),
        "age": pl.Float64(),
        "age_top_coded": pl.Boolean(),
    }
)

RETRACTED = "retracted"  # In `rejected`.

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
        "placed_by_time": pl.Boolean(),  # The source named no admission.
        "charted_in": pl.String(),  # The stay, if the source names one.
    }
)

# Only the drugs in the dictionary. A single dose has no stop.
DRUGS = pl.Schema(
    {
        "admission_id": pl.String(),
        "start": TIME,
        "stop": TIME,
        "known_at": TIME,
        "name": pl.String(),
        "ingredient": pl.String(),
        "drug_class": pl.String(),
        "route": pl.String(),  # intravenous, intramuscular, enteral, local or other; null if not stated.
        "dose": pl.Float64(),  # An amount or a rate, as `dose_unit` says.
        "dose_unit": pl.String(),
        "is_order": pl.Boolean(),  # Prescribed, with no word of whether it was given.
        "prophylactic": pl.Boolean(),
        "source_id": pl.String(),
    }
)

CULTURES = pl.Schema(
    {
        "admission_id": pl.String(),
        "time": TIME,  # When it was taken; midnight if `date_only`.
        "date_only": pl.Boolean(),
        "known_at": TIME,  # Of the result.
        "name": pl.String(),
        "specimen": pl.String(),  # blood or other.
        "positive": pl.Boolean(),
        "cancelled": pl.Boolean(),
        "source_id": pl.String(),
    }
)

# The system is icd9, icd10 or snomed. Codes have no dot.
DIAGNOSES = pl.Schema({"admission_id": pl.String(), "system": pl.String(), "code": pl.String()})

LABELS = pl.Schema(
    {
        "stay_id": pl.String(),
        "septic": pl.Boolean(),  # Null where it cannot be told.
        "onset": TIME,
        "suspicion_time": TIME,
        "present_on_admission": pl.Boolean(),
        "culture_time": TIME,
        "antibiotic_time": TIME,
    }
)

# Labels as a cohort keeps them. `onset_known` is false where the source says only that onset was no later.
OUTCOMES = pl.Schema({**LABELS, "onset_known": pl.Boolean()})

# What never became an event, and so has nowhere else to be counted.
DROPPED = pl.Schema({"what": pl.String(), "reason": pl.String(), "count": pl.Int64()})

SCHEMAS = {
    "stays": STAYS,
    "events": EVENTS,
    "drugs": DRUGS,
    "cultures": CULTURES,
    "diagnoses": DIAGNOSES,
    "labels": OUTCOMES,
    "dropped": DROPPED,
}

# The tables that hang on the stays, each with the column that joins it.
PATIENT_TABLES = {**dict.fromkeys(["events", "drugs", "cultures", "diagnoses"], "admission_id"), "labels": "stay_id"}


def conform(frame: pl.DataFrame, schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """The frame with exactly the schema's columns. Those that it lacks are null."""
    present = {column.name: column for column in frame.get_columns()}
    return pl.DataFrame(
        present[name].cast(dtype) if name in present else pl.Series(name, dtype=dtype).clear(frame.height)
        for name, dtype in schema.items()
    )


@dataclass(frozen=True)
class Shard:
    """All that is known of some patients. No patient is in two shards of a source."""

    stays: pl.DataFrame
    events: pl.DataFrame
    drugs: pl.DataFrame = field(default_factory=DRUGS.to_frame)
    cultures: pl.DataFrame = field(default_factory=CULTURES.to_frame)
    diagnoses: pl.DataFrame = field(default_factory=DIAGNOSES.to_frame)
    labels: pl.DataFrame = field(default_factory=OUTCOMES.to_frame)
    dropped: pl.DataFrame = field(default_factory=DROPPED.to_frame)

    def only(self, patients: pl.Series) -> Shard:
        """The same shard, holding only these patients."""
        return self.with_stays(self.stays.filter(pl.col("patient_id").is_in(patients.implode())))

    def with_stays(self, stays: pl.DataFrame) -> Shard:
        theirs = {
            table: getattr(self, table).filter(pl.col(key).is_in(stays[key].implode()))
            for table, key in PATIENT_TABLES.items()
        }
        return replace(self, stays=stays, **theirs)
