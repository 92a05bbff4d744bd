"""MIMIC-III's ICU stays, from both of its charting systems: CareVue and MetaVision."""

from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path

import polars as pl

from tocsin.cohort import Cohort, Shard
from tocsin.cohort.tables import TIME, TOP_CODED_AGE
from tocsin.dictionary.items import item_file
from tocsin.sources.assemble import BEFORE_ADMISSION, CULTURES_BEFORE_ADMISSION, Loss, admission_by_time, assemble
from tocsin.sources.mimic import tables
from tocsin.sources.mimic.mimic_iii_drugs import ITEMS, carevue_infusions, metavision_doses, prescribed
from tocsin.sources.rates import RATES_NOTE
from tocsin.sources.research_databases import Database, TableReader
from tocsin.sources.settings import ReadSettings
from tocsin.sources.staging import Columns, find_tables, header

_FIRST_METAVISION_ITEM = 220_000

_TEXT, _WHOLE, _NUMBER = pl.String, pl.Int64, pl.Float64
_IDS: Columns = {"subject_id": _WHOLE, "hadm_id": _WHOLE}
_ITEM: Columns = {**_IDS, "itemid": _WHOLE, "charttime": TIME, "storetime?": TIME}
_INPUT: Columns = {"amount": _NUMBER, "amountuom": _TEXT, "rate": _NUMBER, "rateuom": _TEXT}

_TABLES: dict[str, Columns] = {
    "icustays": {**_IDS, "icustay_id": _TEXT, "first_careunit": _TEXT, "intime": TIME, "outtime": TIME},
    "patients": {"subject_id": _WHOLE, "gender": _TEXT, "dob": TIME},
    "admissions": {
        **_IDS,
        **dict.fromkeys(["admittime", "dischtime", "deathtime", "edregtime?"], TIME),
        **dict.fromkeys(["discharge_location", "insurance?", "language?", "ethnicity?"], _TEXT),
    },
    "chartevents": {**_ITEM, "value": _TEXT, "valuenum": _NUMBER, "error": _WHOLE},
    "labevents": {**_ITEM, "value": _TEXT, "valuenum": _NUMBER},
    "outputevents": {**_ITEM, "value": _NUMBER, "iserror": _WHOLE},
    "inputevents_cv": {**_ITEM, **_INPUT, "stopped": _TEXT},
    "inputevents_mv": {
        **_IDS,
        **_INPUT,
        **{"itemid": _WHOLE, "starttime": TIME, "endtime": TIME, "storetime?": TIME},
        **dict.fromkeys(["ordercategoryname", "statusdescription"], _TEXT),
    },
    "prescriptions": {
        **_IDS,
        **{"startdate": TIME, "enddate": TIME},
        **dict.fromkeys(["drug", "route", "dose_val_rx", "dose_unit_rx"], _TEXT),
    },
    "microbiologyevents": {
        **_IDS,
        **dict.fromkeys(["chartdate", "charttime", "storetime?"], TIME),
        **dict.fromkeys(["spec_type_desc", "org_name"], _TEXT),
    },
    "diagnoses_icd": {**_IDS, "icd9_code": _TEXT},
}

# What is lost without each table.
_HOLDS = {
    "patients": "age",
    "admissions": "outcomes",
    "chartevents": "vital signs",
    "labevents": "laboratory results",
    "outputevents": "urine output",
    "inputevents_cv": "vasopressors and fluids in CareVue",
    "inputevents_mv": "vasopressors and fluids in MetaVision",
    "prescriptions": "antibiotics",
    "microbiologyevents": "cultures",
    "diagnoses_icd": "diagnoses",
}

# Rows that stay in their table although they were withdrawn.
_WITHDRAWN = {
    "chartevents": pl.col("error") == 1,
    "outputevents": pl.col("iserror") == 1,
    "inputevents_mv": pl.col("statusdescription") == "Rewritten",
}

_NOTES = (
    "Charted values are known at storetime. Laboratory results have none, so they seem known when drawn, which is "
    "too early. Dates are shifted for each patient.",
    "Antibiotics are from MetaVision's doses and from prescriptions, which have only dates and so start at midnight. "
    "Suspicion and onset can thus be up to 24 hours early, and a culture on the next day seems too late to count.",
    f"Vasopressors are from the ICU's infusions. In CareVue: {RATES_NOTE}",
    "A result that names no admission goes to the one that it falls in, or precedes by a day; a culture, by four.",
)


def _is_mimic_iii(files: Mapping[str, Path]) -> bool:
    marks = ("icustays", "chartevents", "outputevents", "prescriptions")
    return any(name in files and {"subject_id", "icustay_id"} <= set(header(files[name])) for name in marks)


def read(folder: Path, settings: ReadSettings) -> Cohort | None:
    files = find_tables(folder)
    if not _is_mimic_iii(files):
        return None
    settings.refuse_all(folder)
    return Database(
        source="MIMIC-III",
        clock="as written",
        notes=_NOTES,
        tables=_TABLES,
        lists=("icustays",),
        holds=_HOLDS,
        key="subject_id",
        patient="subject_id",
        read_shard=_read_shard,
    ).read(folder, files)


def _read_shard(read_table: TableReader, losses: list[Loss], name: str) -> Shard:

    def load(table: str) -> pl.DataFrame:
        rows = read_table(table).rename({"subject_id": "patient_id", "hadm_id": "admission_id"}, strict=False)
        kept = rows.remove(_WITHDRAWN[table]) if table in _WITHDRAWN else rows
        losses.append((table, "marked as an error or rewritten", rows.height - kept.height))
        return kept.with_columns(pl.col("^(patient|admission)_id$").cast(pl.String))

    chart, admissions = load("chartevents"), load("admissions")
    chart = chart.with_columns(pl.col("itemid").replace(item_file(ITEMS)["same_as"]))
    carevue_inputs, inputs = load("inputevents_cv"), load("inputevents_mv")
    stays = _stays(load("icustays"), admissions, load("patients"))
    stays = stays.join(tables.comfort_care(chart), on="admission_id", how="left")

    no_text = pl.lit(None, pl.String)
    outputs = load("outputevents").with_columns(valuenum="value", value=no_text)
    # There is no specimen id, but a blood gas's results share their time.
    labs = tables.lab_readings(load("labevents"), ["patient_id", "charttime"], losses)
    volumes = carevue_inputs.filter(pl.col("amountuom").str.to_lowercase().is_in(["ml", "cc"]))
    readings = [
        *_from_both_systems(chart, "chartevents", losses),
        *_from_both_systems(outputs, "outputevents", losses),
        admission_by_time(labs, _spans(stays, BEFORE_ADMISSION)),
        tables.item_readings(volumes.with_columns(valuenum="amount", value=no_text), "inputevents_cv", losses, ITEMS),
        tables.fluid_readings(inputs),
    ]
    drugs = [
        prescribed(load("prescriptions")),
        metavision_doses(inputs),
        tables.infusions(inputs),
        carevue_infusions(carevue_inputs, losses),
    ]
    micro = load("microbiologyevents").with_columns(specimen=pl.struct("chartdate", "charttime", "spec_type_desc"))
    cultures = tables.cultures(micro, ["specimen"]).drop("specimen")
    return assemble(
        name,
        stays,
        pl.concat(readings, how="diagonal_relaxed"),
        pl.concat(drugs, how="diagonal_relaxed"),
        admission_by_time(cultures, _spans(stays, CULTURES_BEFORE_ADMISSION)),
        load("diagnoses_icd").select("admission_id", system=pl.lit("icd9"), code="icd9_code"),
        losses,
    )


def _stays(icu: pl.DataFrame, admissions: pl.DataFrame, patients: pl.DataFrame) -> pl.DataFrame:
    stays = icu.join(patients, on="patient_id", how="left")
    stays = stays.join(admissions.drop("patient_id"), on="admission_id", how="left")
    # The birth date of anyone who was ever over 89 is moved back, to make them about 300.
    age = ((pl.col("intime") - pl.col("dob")).dt.total_days() / 365.25).floor()
    died = pl.when(pl.col("deathtime").is_not_null()).then(pl.lit("died"))
    return stays.rename({"ethnicity": "race", "gender": "sex", "first_careunit": "unit"}).with_columns(
        stay_id="icustay_id",
        setting=pl.lit("icu"),
        time_zero="intime",
        ended_at="outtime",
        admitted_at="admittime",
        discharged_at=pl.coalesce("deathtime", "dischtime"),
        disposition=pl.coalesce(died, "discharge_location"),
        age=age.clip(upper_bound=TOP_CODED_AGE),
        age_top_coded=age >= TOP_CODED_AGE,
    )


def _spans(stays: pl.DataFrame, before: timedelta) -> pl.DataFrame:
    return stays.select(
        *("patient_id", "admission_id"),
        opens=pl.min_horizontal("admittime", "edregtime", "time_zero") - before,
        closes=pl.max_horizontal("dischtime", "ended_at"),
    )


def _from_both_systems(rows: pl.DataFrame, table: str, losses: list[Loss]) -> list[pl.DataFrame]:
    is_carevue = pl.col("itemid") < _FIRST_METAVISION_ITEM
    return [
        tables.item_readings(rows.filter(is_carevue), table, losses, ITEMS),
        tables.item_readings(rows.remove(is_carevue), table, losses),
    ]
