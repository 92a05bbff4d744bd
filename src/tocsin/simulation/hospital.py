"""An export from a hospital that does not exist. It shows the workflow, and is no evidence of accuracy."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from tocsin.arrays import Floats


class _Sign(NamedTuple):
    typical: float
    between_patients: float
    hour_to_hour: float
    in_sepsis: float  # The full change in a patient of average severity.
    decimals: int = 0


_VITALS = {
    "HR": _Sign(80, 10, 5, 28),
    "Resp": _Sign(17, 2, 1.8, 7),
    "Temp": _Sign(36.8, 0.25, 0.2, 1.6, 1),
    "SBP": _Sign(124, 13, 7, -24),
    "DBP": _Sign(68, 8, 5, -14),
    "SpO2": _Sign(97.3, 1.1, 0.9, -3),
}
_LABORATORY = {
    "WBC": _Sign(8.5, 2, 0.7, 7, 1),
    "Creatinine": _Sign(0.95, 0.2, 0.05, 0.6, 2),
    "Platelets": _Sign(235, 45, 12, -60),
    "Lactate": _Sign(1.2, 0.25, 0.15, 2.2, 1),
}

_OPENED = np.datetime64(datetime(2026, 1, 5), "m")
_SEPTIC_SHARE = 0.12
_MIMIC_SHARE = 0.15  # Pain, bleeding or a fever after surgery: some of the signs, without sepsis.
_TYPO_SHARE = 0.001


def simulate_export(stays: int = 400, seed: int = 0, icu_share: float = 0.5) -> pl.DataFrame:
    """A wide table with a row for each round of observations, and each stay's `sepsis_onset`."""
    random = np.random.default_rng(seed)
    return pl.concat(_stay(f"S{number:05}", icu_share, random) for number in range(1, stays + 1))


def _stay(stay_id: str, icu_share: float, random: np.random.Generator) -> pl.DataFrame:
    length = int(np.clip(random.lognormal(4, 0.5), 24, 240))
    in_icu = random.random() < icu_share
    shares = {"sepsis": _SEPTIC_SHARE, "mimic": _MIMIC_SHARE, "well": 1 - _SEPTIC_SHARE - _MIMIC_SHARE}
    course = str(random.choice(list(shares), p=list(shares.values())))
    turn = int(random.integers(14, length - 4))

    hours = np.arange(0, length, 1 if in_icu else 4)
    building = np.clip((hours - turn + 12) / 14, 0, 1) * np.exp(-np.clip(hours - turn - 8, 0, None) / 16)
    illness = building * {"sepsis": random.uniform(0.5, 1.4), "mimic": random.uniform(0.3, 0.9), "well": 0}[course]

    # Bloods are drawn daily, and again when the patient looks unwell. Lactate only then.
    worried = (hours % 4 == 0) & (random.random(len(hours)) < illness)
    drawn = dict.fromkeys(_LABORATORY, (hours % 24 == 0) | worried) | {"Lactate": worried}
    drawn = {name: rounds & (hours < hours[-1]) for name, rounds in drawn.items()}  # None on the way out.
    columns = {}
    for name, sign in (_VITALS | _LABORATORY).items():
        shows = random.random() < (0.9 if course == "sepsis" else 0.5)
        values = _course(sign, illness * shows, random)
        columns[name] = np.where(drawn.get(name, hours % 4 == 0 if name == "Temp" else True), values, np.nan)
    columns["SpO2"] = columns["SpO2"].clip(max=100)
    columns["HR"] = columns["HR"] * np.where(random.random(len(hours)) < _TYPO_SHARE, 10, 1)

    arrival = _OPENED + np.timedelta64(int(random.integers(90 * 24 * 60)), "m")
    onset = (arrival + np.timedelta64(turn, "h")).item() if course == "sepsis" else None
    return pl.DataFrame(columns, nan_to_null=True).select(
        pl.lit(stay_id).alias("patient_id"),
        pl.Series("time", (arrival + hours.astype("timedelta64[h]")).astype("datetime64[us]")),
        pl.all(),
        age=pl.lit(int(np.clip(random.normal(63, 16), 18, 89))),
        sex=pl.lit(str(random.choice(["F", "M"]))),
        ward=pl.lit("ICU" if in_icu else "Medical ward"),
        sepsis_onset=pl.lit(onset, pl.Datetime("us")),
    )


def _course(sign: _Sign, illness: Floats, random: np.random.Generator) -> Floats:
    usual = sign.typical + sign.between_patients * np.clip(random.normal(), -2.5, 2.5)
    drift = np.convolve(random.normal(size=len(illness) + 2), np.ones(3) / np.sqrt(3), "valid")
    return np.asarray(usual + sign.hour_to_hour * drift + sign.in_sepsis * illness).round(sign.decimals)
