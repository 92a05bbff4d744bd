"""The made-up hospital as a folder of tables would hold it: with treatment, and with no word of who had sepsis."""

from datetime import timedelta

import polars as pl

from tocsin.simulation.hospital import simulate_export

_ID, _TIME, _ONSET = pl.col("patient_id"), pl.col("time"), pl.col("sepsis_onset")
_OF_THE_STAY = ("age", "sex", "ward")
_HOUR = timedelta(hours=1)


def simulate_tables(stays: int = 400, seed: int = 0) -> dict[str, pl.DataFrame]:
    """Measurements, stays, cultures, drugs and diagnoses, by those names."""
    export = simulate_export(stays, seed)
    each = export.group_by(_ID, maintain_order=True).agg(
        pl.col(*_OF_THE_STAY, "sepsis_onset").first(), arrival_time=_TIME.first(), discharge_time=_TIME.last()
    )
    septic = each.drop_nulls("sepsis_onset")
    # Sepsis-3 asks for two points of SOFA, which here the kidneys supply.
    kidneys = pl.col("Creatinine") + 1.2 * (_TIME >= _ONSET).fill_null(False)
    return {
        "measurements": export.with_columns(kidneys.round(2)).drop(*_OF_THE_STAY, "sepsis_onset"),
        "stays": each.drop("sepsis_onset"),
        "cultures": septic.select(_ID, time=_ONSET, specimen=pl.lit("blood")),
        "drugs": septic.select(
            _ID, drug=pl.lit("Ceftriaxone"), route=pl.lit("IV"), start=_ONSET + _HOUR, stop=_ONSET + 120 * _HOUR
        ),
        "diagnoses": each.select(
            _ID, icd_code=pl.when(_ONSET.is_null()).then(pl.lit("I10")).otherwise(pl.lit("A41.9"))
        ),
    }
