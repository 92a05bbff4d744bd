"""Two hospitals that do not exist, with what the open data sets lack: real dates, EDs, and coded outcomes."""

from datetime import timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from tocsin.simulation.hospital import simulate_export

_ED_SHARE = 0.4
_SECOND_HOSPITAL_SHARE = 0.35
_SEVERE_SHARE, _SHOCK_SHARE = 0.7, 0.4  # Of septic stays.

_ID, _TIME, _ONSET = pl.col("patient_id"), pl.col("time"), pl.col("sepsis_onset")


class HealthSystem(NamedTuple):
    export: pl.DataFrame  # Wide, with `site` and `setting`.
    diagnoses: pl.DataFrame  # admission_id, system, code
    labels: pl.DataFrame  # stay_id, septic, onset, and when clinicians acted.


def simulate_health_system(stays: int = 2000, seed: int = 0) -> HealthSystem:
    export, random = simulate_export(stays, seed, icu_share=1), np.random.default_rng(seed)
    each = export.group_by("patient_id", maintain_order=True).agg(_ONSET.first(), arrival=_TIME.first())
    each = each.with_columns(
        site=np.where(random.random(stays) < _SECOND_HOSPITAL_SHARE, "Y", "X"),
        setting=np.where(random.random(stays) < _ED_SHARE, "ed", "icu"),
        gravity=pl.when(_ONSET.is_not_null()).then(pl.Series(random.random(stays))).otherwise(1),
        ed_hours=pl.Series(random.integers(5, 14, stays)) * timedelta(hours=1),
    )
    rows = export.drop("ward").join(each.drop("sepsis_onset"), on="patient_id", maintain_order="left")
    labels = each.select(
        stay_id=_ID,
        septic=_ONSET.is_not_null(),
        onset=_ONSET,
        suspicion_time=_ONSET,
        culture_time=_ONSET,
        antibiotic_time=_ONSET + pl.Series(random.exponential(90, stays).round()) * timedelta(minutes=1),
    )
    rows = _second_hospital(_shock(_short_ed_stays(rows)))
    return HealthSystem(rows.drop("arrival", "gravity", "ed_hours"), _diagnoses(each), labels)


def _short_ed_stays(rows: pl.DataFrame) -> pl.DataFrame:
    """An ED sees a few hours of the course, which in sepsis end soon after onset."""
    leaves = pl.coalesce(_ONSET + timedelta(hours=2), pl.col("arrival") + pl.col("ed_hours") + timedelta(hours=2))
    is_seen = _TIME.is_between(leaves - pl.col("ed_hours") - timedelta(hours=2), leaves)
    return rows.filter(is_seen | (pl.col("setting") != "ed"))


def _shock(rows: pl.DataFrame) -> pl.DataFrame:
    """Pressure falls around onset, and fluids follow."""
    since_onset = (_TIME - _ONSET).dt.total_hours()
    in_shock = pl.col("gravity") < _SHOCK_SHARE
    fall = pl.when(in_shock).then((1 - since_onset.abs() / 6).clip(0)).otherwise(0)
    return rows.with_columns(
        (pl.col("SBP") - 35 * fall).clip(50).round(),
        (pl.col("DBP") - 15 * fall).clip(25).round(),
        pl.when(in_shock & (since_onset == 1)).then(1500).when(_TIME.dt.hour() == 8).then(250).alias("IV fluid"),
    )


def _second_hospital(rows: pl.DataFrame) -> pl.DataFrame:
    """It has other thermometers, counts breaths differently, and sends no platelet counts."""
    is_second = pl.col("site") == "Y"
    return rows.with_columns(
        (pl.col("Temp") + 0.3 * is_second).round(1),
        pl.col("Resp") + 2 * is_second,
        pl.when(~is_second).then("Platelets").alias("Platelets"),
    )


def _diagnoses(each: pl.DataFrame) -> pl.DataFrame:
    # Everyone has hypertension, since an admission with no code counts as not yet coded.
    under = {"401.9": 2, "995.91": 1, "995.92": _SEVERE_SHARE, "785.52": _SHOCK_SHARE}
    return pl.concat(
        each.filter(pl.col("gravity") < gravity).select(
            admission_id=_ID, system=pl.lit("icd9"), code=pl.lit(code.replace(".", ""))
        )
        for code, gravity in under.items()
    )
