"""The boosted model's inputs. Saved models find them by name, so a name never changes its meaning."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from tocsin.arrays import Floats
from tocsin.clinical.observations import ROOM_AIR_FIO2
from tocsin.cohort.grid import Grid
from tocsin.models.boosted.summaries import FREQUENT, SPARSE, summarise
from tocsin.models.stay_facts import AGE, HOURS_BEFORE_UNIT, MALE

VITALS = ("heart_rate", "spo2", "temperature", "sbp", "map", "dbp", "resp_rate")
_OTHERS = (
    *("etco2", "base_excess", "bicarbonate", "ph", "paco2", "sao2", "ast", "bun", "alkaline_phosphatase"),
    *(
        "calcium",
        "chloride",
        "creatinine",
        "bilirubin_direct",
        "glucose",
        "lactate",
        "magnesium",
        "phosphate",
    ),
    *(
        "potassium",
        "bilirubin",
        "troponin_i",
        "hematocrit",
        "hemoglobin",
        "ptt",
        "wbc",
        "fibrinogen",
        "platelets",
    ),
)
SUMMARIES = {**dict.fromkeys((*VITALS, "fio2"), FREQUENT), **dict.fromkeys(_OTHERS, SPARSE)}

# Whatever the training data says, risk never falls as one of these gets worse.
_WORSE_WHEN = {
    **dict.fromkeys(("heart_rate", "resp_rate", "fio2", "lactate", "creatinine", "bun", "bilirubin", "ast"), 1),
    **dict.fromkeys(("sbp", "map", "dbp", "spo2", "platelets"), -1),
}


class Feature(NamedTuple):
    name: str
    # What was found; whether and when it was looked for; who the patient is; or how the record was kept.
    aspect: Literal["level", "charting", "patient", "record"]
    about: tuple[str, ...] = ()  # The variables behind it.
    direction: int = 0  # 1 if risk may only rise with it, -1 if it may only fall.


def _summary(variable: str, summary: str) -> Feature:
    is_level = summary.startswith(("value", "mean", "min", "max"))
    is_fever = variable == "temperature" and summary.startswith("max")
    direction = 1 if is_fever else _WORSE_WHEN.get(variable, 0) * is_level
    aspect: Literal["level", "charting"] = "charting" if summary in ("age", "count", "pace") else "level"
    return Feature(f"{variable}.{summary}", aspect, (variable,), direction)


def _inflammation(heart_rate: Floats, temperature: Floats, resp_rate: Floats, wbc: Floats) -> Floats:
    """SIRS made smooth: how far past each criterion, in steps that a clinician would call marked."""
    excesses = (
        (heart_rate - 90) / 20,
        np.abs(temperature - 37) - 0.7,
        (resp_rate - 20) / 6,
        (np.abs(wbc - 8) - 4) / 5,
    )
    return np.asarray(sum(np.nan_to_num(excess).clip(0, 1.5) for excess in excesses))


def _organ_strain(platelets: Floats, bilirubin: Floats, creatinine: Floats, pressure: Floats) -> Floats:
    """The same for the organs of SOFA that need no drug chart."""
    excesses = (
        (150 - platelets) / 50,
        np.log2(bilirubin / 1.2),
        np.log2(creatinine / 1.1) * 1.5,
        (72 - pressure) / 10,
    )
    return np.asarray(sum(np.nan_to_num(excess).clip(0, 3) for excess in excesses))


def _rox(spo2: Floats, fio2: Floats, resp_rate: Floats) -> Floats:
    return np.asarray(spo2 / np.nan_to_num(fio2, nan=ROOM_AIR_FIO2) / resp_rate)


# Each formula takes the current values of the feature's variables.
_INDICES: dict[Feature, Callable[..., Floats]] = {
    Feature("shock_index", "level", ("heart_rate", "sbp"), 1): np.divide,
    Feature("mean_shock_index", "level", ("heart_rate", "map"), 1): np.divide,
    Feature("pulse_pressure", "level", ("sbp", "dbp")): np.subtract,
    Feature("urea_to_creatinine", "level", ("bun", "creatinine")): np.divide,
    Feature("spo2_to_fio2", "level", ("spo2", "fio2"), -1): np.divide,
    Feature("rox_index", "level", ("spo2", "fio2", "resp_rate"), -1): _rox,
    Feature("inflammation", "level", ("heart_rate", "temperature", "resp_rate", "wbc"), 1): _inflammation,
    Feature("organ_strain", "level", ("platelets", "bilirubin", "creatinine", "map"), 1): _organ_strain,
}

_OF_THE_STAY = {
    Feature("age", "patient"): AGE,
    Feature("male", "patient"): MALE,
    Feature("hours_before_unit", "patient"): HOURS_BEFORE_UNIT,
    Feature("first_hour", "record"): pl.col("first_hour"),
    Feature("surgical_unit", "patient"): pl.col("unit").replace_strict({"MICU": 0, "SICU": 1}, default=None),
}

FEATURES = (
    *(_summary(variable, summary) for variable, summaries in SUMMARIES.items() for summary in summaries),
    *_INDICES,
    *_OF_THE_STAY,
    Feature("hour", "record"),
)
ROW = {feature.name: row for row, feature in enumerate(FEATURES)}


def compute_features(grid: Grid) -> Floats:
    """A float32 matrix with a row for each of FEATURES, and a column for each hour of the grid."""
    matrix = np.empty((len(FEATURES), len(grid)), np.float32)
    of = {variable: matrix[ROW[f"{variable}.value"] :][: len(names)] for variable, names in SUMMARIES.items()}
    for variable, rows in of.items():
        summarise(grid.series(variable), grid.rows, rows)

    # Wards chart no mean pressure, and the usual estimate is closer to it than a blank.
    np.copyto(of["map"], (of["sbp"] + 2 * of["dbp"]) / 3, where=np.isnan(of["map"][0]) & ~np.isnan(of["dbp"][0]))
    # In an ICU a charted FiO2 means breathing support. A ward that charts room air means the opposite.
    on_air = np.flatnonzero(of["fio2"][0] <= np.float32(ROOM_AIR_FIO2))
    of["fio2"][:, on_air] = np.nan
    matrix[ROW["fio2.pace"], on_air] = 0

    for feature, formula in _INDICES.items():
        matrix[ROW[feature.name]] = formula(*(of[variable][0] for variable in feature.about))
    stays = grid.stays.select(value.cast(pl.Float32).alias(feature.name) for feature, value in _OF_THE_STAY.items())
    for column in stays:
        matrix[ROW[column.name]] = column.to_numpy()[grid.stay_of_row]
    matrix[ROW["hour"]] = grid.rows.hour
    return matrix
