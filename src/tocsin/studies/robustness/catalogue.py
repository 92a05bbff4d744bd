"""The kinds of damage that the study plants. They are chosen by how interfaces fail, not by what a model can catch."""

import polars as pl

from tocsin.dictionary import LABORATORY, VARIABLES
from tocsin.studies.robustness.faults import (
    NOISE,
    NUMBER,
    Fault,
    copied,
    each,
    frozen,
    in_units,
    looped,
    mixed_with_another_patient,
    of_another_patient,
    rewritten,
    shifted,
    stopped,
)

VITAL_SIGNS = tuple(name for name, variable in VARIABLES.items() if variable.kind == "vital")

_PRESSURES = ("sbp", "map", "dbp")
_BLOOD_COUNT = ("hematocrit", "hemoglobin", "wbc", "platelets")
_CHEMISTRY = ("bun", "calcium", "creatinine", "glucose", "magnesium", "potassium")
_SI_UNITS = {
    **dict.fromkeys(("creatinine", "bilirubin"), "umol/L"),
    **dict.fromkeys(("bun", "calcium", "glucose", "magnesium", "phosphate"), "mmol/L"),
    **{"hemoglobin": "g/L", "fibrinogen": "g/L", "paco2": "kPa"},
}
_FORM_DEFAULTS = {"heart_rate": 80, "spo2": 98, "temperature": 37, "sbp": 120, "map": 93, "dbp": 80, "resp_rate": 16}
_KPA_A_MMHG = 0.1333


def _child(faster_pulse: int, faster_breathing: int, pressure: float) -> Fault:
    rates = {"heart_rate": NUMBER + faster_pulse, "resp_rate": NUMBER + faster_breathing}
    return rewritten(rates | dict.fromkeys(_PRESSURES, (NUMBER * pressure).round()))


# By family, and then by name.
CATALOGUE: dict[str, dict[str, Fault]] = {
    "Swapped and shifted columns": {
        "Heart rate and respiratory rate swapped": shifted("heart_rate", "resp_rate"),
        "Heart rate and SpO2 swapped": shifted("heart_rate", "spo2"),
        "Heart rate and systolic pressure swapped": shifted("heart_rate", "sbp"),
        "Temperature and respiratory rate swapped": shifted("temperature", "resp_rate"),
        "Systolic and diastolic pressure swapped": shifted("sbp", "dbp"),
        "Mean and diastolic pressure swapped": shifted("map", "dbp"),
        "Systolic pressure copied over the mean": copied("sbp", over="map"),
        "Vital signs shifted by a column": shifted(*VITAL_SIGNS),
        "Creatinine and urea swapped": shifted("creatinine", "bun"),
        "White cells and platelets swapped": shifted("wbc", "platelets"),
        "Potassium and magnesium swapped": shifted("potassium", "magnesium"),
        "Blood count shifted by a column": shifted(*_BLOOD_COUNT),
        "Chemistry shifted by a column": shifted(*_CHEMISTRY),
    },
    "Wrong scales and units": {
        "Heart rate doubled": each(["heart_rate"], NUMBER * 2),
        "Heart rate halved": each(["heart_rate"], NUMBER / 2),
        "Respiratory rate tripled": each(["resp_rate"], NUMBER * 3),
        "Pressures in kPa": each(_PRESSURES, NUMBER * _KPA_A_MMHG),
        "Pressures 40 mmHg too high": each(_PRESSURES, NUMBER + 40),
        "Temperature in °F, declared as °C": rewritten({"temperature": NUMBER * 1.8 + 32}, unit="Cel"),
        "Temperature 4 °C too low": each(["temperature"], NUMBER - 4),
        "SpO2 20 points too low": each(["spo2"], NUMBER - 20),
        "Vital signs 10 times too high": each(VITAL_SIGNS, NUMBER * 10),
        "Creatinine in µmol/L": in_units(creatinine="umol/L"),
        "Glucose in mmol/L": in_units(glucose="mmol/L"),
        "Lactate in mg/dL": in_units(lactate="mg/dL"),
        "White cells and platelets per µL": in_units(wbc="/uL", platelets="/uL"),
        "Laboratory results in SI units": in_units(**_SI_UNITS),
        "Laboratory results 10 times too low": each(LABORATORY, NUMBER / 10),
    },
    "Frozen feeds": {
        "Vital signs frozen": frozen(*VITAL_SIGNS),
        "Heart rate frozen": frozen("heart_rate"),
        "Pressures frozen": frozen(*_PRESSURES),
        "Respiratory rate frozen": frozen("resp_rate"),
        "Temperature frozen": frozen("temperature"),
        "The same three sets of vital signs in a loop": looped(VITAL_SIGNS, 3),
        "Laboratory results frozen": frozen(*LABORATORY),
    },
    "Stopped feeds": {
        "Nothing arrives": stopped(*VARIABLES),
        "No vital signs arrive": stopped(*VITAL_SIGNS),
        "No heart rate arrives": stopped("heart_rate"),
        "No pressures arrive": stopped(*_PRESSURES),
        "No SpO2 or respiratory rate arrives": stopped("spo2", "resp_rate"),
        "No laboratory results arrive": stopped(*LABORATORY),
    },
    "Fillers": {
        "Heart rate always 0": each(["heart_rate"], 0),
        "Pressures always 999": each(_PRESSURES, 999),
        "Respiratory rate always 99": each(["resp_rate"], 99),
        "Half of the vital signs 0": each(VITAL_SIGNS, pl.when(NOISE > 0).then(0).otherwise(NUMBER)),
        "A form's default vital signs": rewritten(_FORM_DEFAULTS),
        "Laboratory results always 0": each(LABORATORY, 0),
        "Glucose always 999": each(["glucose"], 999),
    },
    "Noise": {
        "Heart rate with noise of 30 a minute": each(["heart_rate"], (NUMBER + 30 * NOISE).round()),
        "Pressures with noise of 25 mmHg": each(_PRESSURES, (NUMBER + 25 * NOISE).round()),
        "Vital signs with noise of 20%": each(VITAL_SIGNS, NUMBER * (1 + 0.2 * NOISE)),
        "Laboratory results with noise of a factor of 2": each(LABORATORY, NUMBER * 2.0**NOISE),
    },
    "Another patient's values": {
        "Another patient's vital signs": of_another_patient(*VITAL_SIGNS),
        "Another patient's vital signs every other hour": mixed_with_another_patient(*VITAL_SIGNS),
        "Another patient's laboratory results": of_another_patient(*LABORATORY),
    },
    "Children": {
        "An infant's vital signs and age": _child(55, 22, 0.65)._replace(age=0.5),
        "An infant's vital signs, with an adult's age": _child(55, 22, 0.65),
        "A five-year-old's vital signs and age": _child(25, 8, 0.8)._replace(age=5),
        "An age of 14, and nothing else": stopped()._replace(age=14),
    },
}
