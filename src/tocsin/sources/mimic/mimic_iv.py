"""MIMIC-IV's ICU stays and MIMIC-IV-ED's emergency stays, with all that the hospital's tables say of them."""

from collections.abc import Mapping
from datetime import timedelta
from functools import partial
from pathlib import Path

import polars as pl

from tocsin.cohort import Cohort, Shard
from tocsin.cohort.tables import TIME, TOP_CODED_AGE
from tocsin.dictionary.items import item_file, map_items
from tocsin.sources.assemble import BEFORE_ADMISSION, CULTURES_BEFORE_ADMISSION, Loss, admission_by_time, assemble
from tocsin.sources.mimic import tables
from tocsin.sources.research_databases import Database, TableReader
from tocsin.sources.settings import ReadSettings
from tocsin.sources.staging import Columns, find_tables, header

_TEXT, _WHOLE, _NUMBER = pl.String, pl.Int64, pl.Float64
_IDS: Columns = {"subject_id": _WHOLE, "hadm_id": _WHOLE}
_STAY: Columns = {**_IDS, "stay_id": _WHOLE, "intime": TIME, "outtime": TIME}
_ITEM: Columns = {**_IDS, "itemid": _WHOLE, "charttime": TIME, "storetime?": TIME}
_ED_ROW: Columns = {"subject_id": _WHOLE, "stay_id": _WHOLE}
_ED_VITALS = [column for columns in item_file(tables.ITEMS)["ed"].values() for column in columns]
_CODE: Columns = {"icd_code": _TEXT, "icd_version": _TEXT}

_TABLES: dict[str, Columns] = {
    "icustays": {**_STAY, "first_careunit": _TEXT},
    "edstays": {**_STAY, "gender?": _TEXT, "race?": _TEXT, "disposition?": _TEXT},
    "patients": {"subject_id": _WHOLE, "gender": _TEXT, "anchor_age": _NUMBER, "anchor_year": _WHOLE},
    "admissions": {
        **_IDS,
        **dict.fromkeys(["admittime", "dischtime", "deathtime", "edregtime?"], TIME),
        **dict.fromkeys(["discharge_location", "insurance?", "language?", "race?"], _TEXT),
    },
    "chartevents": {**_ITEM, "stay_id": _WHOLE, "value": _TEXT, "valuenum": _NUMBER},
    "labevents": {**_ITEM, "value": _TEXT, "valuenum": _NUMBER, "specimen_id": _WHOLE, "comments?": _TEXT},
    "outputevents": {**_ITEM, "stay_id": _WHOLE, "value": _NUMBER},
    "inputevents": {
        **_IDS,
        **{
            "itemid": _WHOLE,
            "starttime": TIME,
            "endtime": TIME,
            "storetime?": TIME,
            "amount": _NUMBER,
            "rate": _NUMBER,
        },
        **dict.fromkeys(["amountuom", "rateuom", "ordercategoryname"], _TEXT),
    },
    "prescriptions": {
        **_IDS,
        **{"starttime": TIME, "stoptime": TIME},
        **dict.fromkeys(["drug", "route", "dose_val_rx", "dose_unit_rx"], _TEXT),
    },
    "microbiologyevents": {
        **_IDS,
        **dict.fromkeys(["chartdate", "charttime", "storetime?"], TIME),
        **{"micro_specimen_id": _WHOLE, "spec_type_desc": _TEXT, "org_name": _TEXT},
    },
    "diagnoses_icd": {**_IDS, **_CODE},
    "triage": {**_ED_ROW, **dict.fromkeys(_ED_VITALS, _NUMBER)},
    "vitalsign": {**_ED_ROW, "charttime": TIME, **dict.fromkeys(_ED_VITALS, _NUMBER)},
    "pyxis": {**_ED_ROW, "charttime": TIME, "name": _TEXT},
    "diagnosis": {**_ED_ROW, **_CODE},
}

# What is lost without each table.
_HOSPITAL = {
    "patients": "age",
    "admissions": "outcomes",
    "labevents": "laboratory results",
    "microbiologyevents": "cultures",
}
_ICU = {
    "chartevents": "vital signs",
    "outputevents": "urine output",
    "inputevents": "vasopressors and fluids",
    "prescriptions": "antibiotics",
    "diagnoses_icd": "diagnoses",
}
_ED = {"vitalsign": "emergency vital signs", "triage": "triage vital signs"}

_NOTES = (
    "Results are known at storetime, or at charttime where that is blank. Dates are shifted for each patient.",
    "Antibiotics are from prescriptions, and vasopressors from the ICU's infusions.",
    "A result that names no admission goes to the one that it falls in, or precedes by a day; a culture, by four.",
)


def _is_mimic_iv(files: Mapping[str, Path]) -> bool:
    marks = {"icustays": "stay_id", "edstays": "stay_id", "chartevents": "stay_id", "patients": "anchor_age"}
    return any(name in files and {column, "subject_id"} <= set(header(files[name])) for name, column in marks.items())


def read(folder: Path, settings: ReadSettings) -> Cohort | None:
    files = find_tables(folder)
    if not _is_mimic_iv(files):
        return None
    settings.refuse_all(folder)
    has_icu = "icustays" in files
    return Database(
        source="MIMIC-IV-ED" if "edstays" in files and not has_icu else "MIMIC-IV",
        clock="as written",
        notes=_NOTES if has_icu else ("Triage has no time of its own, and is put at arrival.",),
        tables=_TABLES,
        lists=("icustays", "edstays"),
        holds=_HOSPITAL | (_ICU if has_icu else {}) | (_ED if "edstays" in files else {}),
        key="subject_id",
        patient="subject_id",
        read_shard=_read_shard,
    ).read(folder, files)


def _read_shard(read_table: TableReader, losses: list[Loss], name: str) -> Shard:
    def load(table: str) -> pl.DataFrame:
        rows = read_table(table).rename({"subject_id": "patient_id", "hadm_id": "admission_id"}, strict=False)
        return rows.with_columns(pl.col("^(patient|admission|stay)_id$").cast(pl.String))

    chart, inputs, admissions = load("chartevents"), load("inputevents"), load("admissions")
    stays = _stays(load("icustays"), load("edstays"), admissions, load("patients"))
    stays = stays.join(tables.comfort_care(chart), on="admission_id", how="left")
    spans = partial(_spans, admissions, stays)

    def of_emergency(table: str) -> pl.DataFrame:
        return load(table).join(stays.select("stay_id", "admission_id", "time_zero"), on="stay_id", how="left")

    # A result beyond the analyser's range is sometimes only in the comments, as "<0.2."
    beyond = pl.col("comments").str.extract(r"^\s*([<>]\s*\d+(?:\.\d+)?)\.?\s*$")
    labs = load("labevents").with_columns(value=pl.coalesce(beyond, "value")).drop("comments")
    outputs = load("outputevents").rename({"value": "valuenum"}).with_columns(value=pl.lit(None, pl.String))
    readings = [
        tables.item_readings(chart, "chartevents", losses),
        admission_by_time(tables.lab_readings(labs, ["specimen_id"], losses), spans(BEFORE_ADMISSION)),
        tables.item_readings(outputs, "outputevents", losses),
        tables.fluid_readings(inputs),
        _emergency_readings(of_emergency("triage").rename({"time_zero": "time"})),
        _emergency_readings(of_emergency("vitalsign").rename({"charttime": "time"})),
    ]
    drugs = [
        load("prescriptions").select(
            *("admission_id", "route"),
            name="drug",
            start="starttime",
            stop="stoptime",
            dose=pl.col("dose_val_rx").cast(pl.Float64, strict=False),
            dose_unit="dose_unit_rx",
            is_order=True,
        ),
        tables.infusions(inputs),
        # Taken from the cabinet, with no word of whether it was given.
        of_emergency("pyxis").select("admission_id", "name", start="charttime", stop="charttime", is_order=True),
    ]
    codes = [load("diagnoses_icd"), of_emergency("diagnosis")]
    return assemble(
        name,
        stays,
        pl.concat(readings, how="diagonal_relaxed").rename({"stay_id": "charted_in"}),
        pl.concat(drugs, how="diagonal_relaxed"),
        admission_by_time(
            tables.cultures(load("microbiologyevents"), ["micro_specimen_id"]), spans(CULTURES_BEFORE_ADMISSION)
        ),
        pl.concat(rows.select("admission_id", system="icd" + pl.col("icd_version"), code="icd_code") for rows in codes),
        losses,
    )


def _stays(icu: pl.DataFrame, ed: pl.DataFrame, admissions: pl.DataFrame, patients: pl.DataFrame) -> pl.DataFrame:
    is_admitted = pl.col("admission_id").is_not_null()
    ed = ed.rename({"gender": "ed_sex", "race": "ed_race"}).with_columns(
        admission_id=pl.coalesce("admission_id", "ed-" + pl.col("stay_id")),
        setting=pl.lit("ed"),
        unit=pl.lit("Emergency Department"),
        disposition=pl.when(~is_admitted).then("disposition"),
        left_at=pl.when(~is_admitted).then("outtime"),
    )
    icu = icu.rename({"first_careunit": "unit"}).with_columns(setting=pl.lit("icu"))
    stays = pl.concat([icu, ed], how="diagonal").join(patients, on="patient_id", how="left")
    stays = stays.join(admissions.drop("patient_id"), on="admission_id", how="left")
    # Everyone over 89 in their anchor year is given as 91.
    age = pl.col("anchor_age") + pl.col("intime").dt.year() - pl.col("anchor_year")
    top_coded = pl.col("anchor_age") >= TOP_CODED_AGE
    died = pl.when(pl.col("deathtime").is_not_null()).then(pl.lit("died"))
    left = pl.when(pl.col("dischtime").is_not_null()).then(pl.lit("discharged"))
    return stays.with_columns(
        time_zero="intime",
        ended_at="outtime",
        admitted_at="admittime",
        discharged_at=pl.coalesce("deathtime", "dischtime", "left_at"),
        disposition=pl.coalesce(died, "discharge_location", left, "disposition"),
        sex=pl.coalesce("gender", "ed_sex"),
        race=pl.coalesce("race", "ed_race"),
        language=pl.col("language").replace("?", None),
        age=pl.when(top_coded).then(TOP_CODED_AGE).otherwise(age),
        age_top_coded=top_coded,
    )


def _spans(admissions: pl.DataFrame, stays: pl.DataFrame, before: timedelta) -> pl.DataFrame:
    ids = ["patient_id", "admission_id"]
    periods = [
        admissions.select(*ids, opens=pl.min_horizontal("admittime", "edregtime"), closes="dischtime"),
        stays.select(*ids, opens="time_zero", closes="ended_at"),
    ]
    return pl.concat(periods).group_by(ids).agg(pl.col("opens").min() - before, pl.col("closes").max())


def _emergency_readings(rows: pl.DataFrame) -> pl.DataFrame:
    long = rows.unpivot(_ED_VITALS, index=["admission_id", "time"], variable_name="item", value_name="number")
    return map_items(long.drop_nulls("number").with_columns(text=pl.lit(None, pl.String)), tables.ITEMS, "ed")[0]
