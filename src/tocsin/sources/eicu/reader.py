"""eICU's unit stays. Its times are minutes from each unit admission, and become times on the admission's clock."""

from pathlib import Path

import polars as pl

from tocsin.cohort import Cohort, Shard
from tocsin.cohort.hours import FIXED_ORIGIN
from tocsin.cohort.tables import TOP_CODED_AGE
from tocsin.sources.assemble import Loss, assemble
from tocsin.sources.eicu import care, measurements
from tocsin.sources.eicu.layout import HOLDS, KEY, TABLES
from tocsin.sources.rates import RATES_NOTE
from tocsin.sources.research_databases import Database, TableReader
from tocsin.sources.settings import ReadSettings
from tocsin.sources.staging import find_tables, header

_NOTES = (
    f"There are no dates. Every hospital admission is put on {FIXED_ORIGIN:%Y-%m-%d}, at its own time of day.",
    "Values are known at their entry or revision offset, where the table has one.",
    f"Antibiotics are from orders, and vasopressors from charted infusions. {RATES_NOTE}",
    "Hospitals differ in which tables they fill. Few have cultures.",
)


def read(folder: Path, settings: ReadSettings) -> Cohort | None:
    files = find_tables(folder)
    if not any(name in files and KEY in header(files[name]) for name in TABLES):
        return None
    settings.refuse_all(folder)
    return Database(
        source="eICU",
        clock="offsets",
        notes=_NOTES,
        tables=TABLES,
        lists=("patient",),
        holds=HOLDS,
        key=KEY,
        patient="uniquepid",
        read_shard=_read_shard,
    ).read(folder, files)


def _read_shard(read_table: TableReader, losses: list[Loss], name: str) -> Shard:
    stays = _stays(read_table("patient"))
    clocks = stays.select(KEY, "admission_id", "time_zero")

    def load(table: str) -> pl.DataFrame:
        """A table with its `admission_id`, and with times in its offset columns."""
        rows = read_table(table).join(clocks, on=KEY)
        return rows.with_columns(_at(column) for column in rows.columns if column.endswith("offset"))

    return assemble(
        name,
        stays.join(care.comfort_care(load("careplangeneral")), on="admission_id", how="left"),
        measurements.readings(load, stays, losses),
        care.drugs(load("medication"), load("infusiondrug"), losses),
        care.cultures(load("microlab")),
        care.diagnoses(load("diagnosis"), losses),
        losses,
    )


def _at(offset: str) -> pl.Expr:
    return (pl.col("time_zero") + pl.duration(minutes=offset)).alias(offset)


def _stays(patient: pl.DataFrame) -> pl.DataFrame:
    # The time of day is kept, since some definitions count calendar days.
    time_of_day = pl.col("hospitaladmittime24").str.to_time("%H:%M:%S", strict=False).min().over("admission_id")
    stays = patient.with_columns(admission_id=pl.col("patienthealthsystemstayid").cast(pl.String))
    stays = stays.with_columns(admitted_at=pl.lit(FIXED_ORIGIN).dt.combine(time_of_day).fill_null(FIXED_ORIGIN))
    stays = stays.with_columns(time_zero=pl.col("admitted_at") - pl.duration(minutes="hospitaladmitoffset"))
    top_coded = pl.col("age").str.starts_with(">")
    died = pl.when(pl.col("hospitaldischargestatus") == "Expired").then(pl.lit("died"))
    return stays.with_columns(
        stay_id=pl.col(KEY).cast(pl.String),
        patient_id="uniquepid",
        ended_at=_at("unitdischargeoffset"),
        setting=pl.when(pl.col("unitstaytype") == "stepdown/other").then(pl.lit("ward")).otherwise(pl.lit("icu")),
        discharged_at=_at("hospitaldischargeoffset"),
        disposition=pl.coalesce(died, "hospitaldischargelocation", "hospitaldischargestatus"),
        sex="gender",
        age=pl.when(top_coded).then(TOP_CODED_AGE).otherwise(pl.col("age").cast(pl.Float64, strict=False)),
        age_top_coded=top_coded,
        site="hospitalid",
        unit="unittype",
        race="ethnicity",
    ).drop("ethnicity")
