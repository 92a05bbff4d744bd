"""The tables and columns that are read from eICU."""

import polars as pl

from tocsin.dictionary.items import item_file
from tocsin.sources.staging import Columns

ITEMS = "eicu"
KEY = "patientunitstayid"


def _columns(whole: str = "", text: str = "", numbers: str = "") -> Columns:
    kinds = {pl.Int64: f"{KEY} {whole}", pl.String: text, pl.Float64: numbers}
    return {name: kind for kind, names in kinds.items() for name in names.split()}


def _monitor_columns(table: str) -> list[str]:
    return [column for columns in item_file(ITEMS)[table].values() for column in columns]


TABLES = {
    "patient": _columns(
        whole="patienthealthsystemstayid hospitalid hospitaladmitoffset hospitaldischargeoffset unitdischargeoffset",
        text="uniquepid gender age ethnicity unittype unitstaytype hospitaladmittime24 "
        "hospitaldischargelocation hospitaldischargestatus",
        numbers="admissionweight",
    ),
    "vitalperiodic": _columns("observationoffset", numbers=" ".join(_monitor_columns("vitalperiodic"))),
    "vitalaperiodic": _columns("observationoffset", numbers=" ".join(_monitor_columns("vitalaperiodic"))),
    "nursecharting": _columns(
        "nursingchartoffset nursingchartentryoffset",
        "nursingchartcelltypevallabel nursingchartcelltypevalname nursingchartvalue",
    ),
    "respiratorycharting": _columns("respchartoffset respchartentryoffset", "respchartvaluelabel respchartvalue"),
    "careplangeneral": _columns("cplitemoffset", "cplgroup cplitemvalue"),
    "lab": _columns(
        "labresultoffset labresultrevisedoffset", "labname labresulttext labmeasurenamesystem", "labresult"
    ),
    "intakeoutput": _columns("intakeoutputoffset intakeoutputentryoffset", "cellpath", "cellvaluenumeric"),
    "medication": _columns(
        "drugorderoffset drugstartoffset drugstopoffset drughiclseqno", "drugname drugordercancelled routeadmin dosage"
    ),
    "infusiondrug": _columns("infusionoffset", "drugname drugrate"),
    "microlab": _columns("culturetakenoffset", "culturesite organism"),
    "diagnosis": _columns(text="icd9code"),
}

# What is lost without each table.
HOLDS = {
    "vitalperiodic": "vital signs from monitors",
    "vitalaperiodic": "cuff pressures from monitors",
    "nursecharting": "GCS and nurses' vital signs",
    "respiratorycharting": "ventilator settings",
    "careplangeneral": "comfort care",
    "lab": "laboratory results",
    "intakeoutput": "urine output and fluids",
    "medication": "antibiotics",
    "infusiondrug": "vasopressors",
    "microlab": "cultures",
    "diagnosis": "diagnoses",
}
