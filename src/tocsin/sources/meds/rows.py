"""A shard as MEDS rows, under the codes that codes.yaml reads."""

import polars as pl

from tocsin.cohort import Shard
from tocsin.cohort.hours import STAY_ENDS
from tocsin.cohort.splits import draw
from tocsin.cohort.tables import PATIENT_TABLES, SCHEMAS, TIME, conform
from tocsin.cohort.versions import final
from tocsin.dictionary import VARIABLES
from tocsin.sources.meds.codes import CODE_METADATA

# The column that carries each table's own rows.
CARRIED = {table: f"tocsin_{table}" for table in ("stays", *PATIENT_TABLES)}

_CODES = {name: f"LOINC/{v.loinc[0]}" if v.loinc else f"TOCSIN//{name}" for name, v in VARIABLES.items()}

_COLUMNS = pl.Schema(
    {
        "subject_id": pl.Int64(),
        "time": TIME,
        "code": pl.String(),
        "numeric_value": pl.Float32(),
        **dict.fromkeys(["text_value", "unit", "route", "admission_id", "stay_id"], pl.String()),
    }
)

# Made-up subject ids start here, clear of any hospital's own numbers.
_FIRST_MADE_UP_ID = 2**62


def meds_rows(shard: Shard) -> pl.DataFrame:
    stays = shard.stays.with_columns(subject_id=_subject_ids(shard.stays["patient_id"]))
    admissions = (
        stays.sort("time_zero", "stay_id")
        .group_by("admission_id")
        .agg(
            pl.col("subject_id", "sex").first(),
            pl.col("discharged_at", "disposition").drop_nulls().last(),
            admitted_at=pl.min_horizontal("admitted_at", "time_zero").min(),
            last_time=pl.coalesce("discharged_at", STAY_ENDS).max(),
        )
    )
    parts = [
        *_encounter_rows(stays, admissions, shard.labels),
        _event_rows(shard.events),
        *_care_rows(shard, admissions),
    ]
    rows = pl.concat(parts, how="diagonal_relaxed").join(
        admissions.select("admission_id", "subject_id"), on="admission_id"
    )
    rows = conform(rows, {**_COLUMNS, **rows.select(CARRIED.values()).schema})
    return rows.sort("subject_id", "time", "code", "admission_id", "stay_id", "numeric_value")


def code_metadata(codes: pl.Series) -> pl.DataFrame:
    labels = {code: VARIABLES[name].label for name, code in _CODES.items()}
    return conform(codes.to_frame().with_columns(description=codes.replace_strict(labels, default=None)), CODE_METADATA)


def _subject_ids(patients: pl.Series) -> pl.Series:
    """MEDS numbers its subjects. An id that is not plainly a number, such as 007, gets one made from it."""
    number = patients.cast(pl.Int64, strict=False)
    is_number = (number.cast(pl.String) == patients).fill_null(False)
    return number.zip_with(is_number, draw(patients, seed=0) + _FIRST_MADE_UP_ID)


def _carried(table: str) -> pl.Expr:
    columns = (pl.col(name).cast(pl.String) if name == "variable" else pl.col(name) for name in SCHEMAS[table])
    return pl.struct(*columns).alias(CARRIED[table])


def _code(*parts: str | pl.Expr) -> pl.Expr:
    return pl.concat_str(
        [pl.lit(part) if isinstance(part, str) else part.fill_null("UNK") for part in parts], separator="//"
    )


def _encounter_rows(stays: pl.DataFrame, admissions: pl.DataFrame, labels: pl.DataFrame) -> list[pl.DataFrame]:
    """A stay's label is in no standard column, where a model would learn it."""
    ids, unit, is_icu = ("admission_id", "stay_id"), pl.col("unit"), pl.col("setting") == "icu"
    starts = stays.select(
        *ids,
        _carried("stays"),
        time="time_zero",
        code=pl.when(is_icu)
        .then(_code("ICU_ADMISSION", unit))
        .otherwise(_code("TRANSFER_TO", pl.col("setting"), unit)),
    )
    left = admissions.drop_nulls("discharged_at").with_columns(time="discharged_at")
    patients = admissions.drop_nulls("sex").sort("admission_id").unique("subject_id", keep="first")
    return [
        starts.join(labels.select("stay_id", _carried("labels")), on="stay_id", how="left"),
        stays.filter(is_icu).drop_nulls("ended_at").select(*ids, time="ended_at", code=_code("ICU_DISCHARGE", unit)),
        admissions.select("admission_id", time="admitted_at", code=_code("HOSPITAL_ADMISSION")),
        left.select("admission_id", "time", code=_code("HOSPITAL_DISCHARGE", pl.col("disposition"))),
        left.filter(pl.col("disposition") == "died").select("admission_id", "time", code=_code("MEDS_DEATH")),
        patients.select("admission_id", code=_code("GENDER", pl.col("sex"))),
    ]


def _event_rows(events: pl.DataFrame) -> pl.DataFrame:
    """Only a final, accepted value has its variable's code and a number."""
    same = ["admission_id", "variable", "time", "known_at", "value"]
    finals = final(events).select(same).unique().with_columns(is_final=True)
    variable = pl.col("variable").cast(pl.String)
    return events.join(finals, on=same, how="left").select(
        *("admission_id", "time", _carried("events")),
        code=pl.when("is_final").then(variable.replace(_CODES)).otherwise(_code("UNUSED_VALUE", variable)),
        numeric_value=pl.when("is_final").then("value"),
        unit=pl.when("is_final").then(variable.replace({name: v.unit for name, v in VARIABLES.items()})),
    )


def _care_rows(shard: Shard, admissions: pl.DataFrame) -> list[pl.DataFrame]:
    """Diagnoses are at the admission's end, since they are coded after it."""
    drug, system, code = pl.col("ingredient"), pl.col("system").str.to_uppercase(), pl.col("code")
    lasts = pl.col("stop").is_not_null()
    return [
        shard.drugs.select(
            *("admission_id", "route", _carried("drugs")),
            time="start",
            code=pl.when(lasts).then(_code("MEDICATION", "START", drug)).otherwise(_code("MEDICATION", drug)),
            numeric_value="dose",
            unit="dose_unit",
        ),
        shard.drugs.filter(lasts).select("admission_id", time="stop", code=_code("MEDICATION", "STOP", drug)),
        shard.cultures.select("admission_id", "time", _carried("cultures"), code=_code("CULTURE", pl.col("specimen"))),
        shard.diagnoses.join(admissions, on="admission_id").select(
            "admission_id", _carried("diagnoses"), time="last_time", code=_code(system, code)
        ),
    ]
