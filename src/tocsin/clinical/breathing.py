"""Ventilation and oxygenation, from values with `admission_id`, `variable`, `time`, `known_at` and `value`."""

from datetime import timedelta

import polars as pl

# Ventilation that has not been charted for this long is no longer assumed.
VENTILATION_LAPSES = timedelta(hours=14)

_FIO2_LAPSES = timedelta(hours=4)


def charted(values: pl.DataFrame, variable: str) -> pl.DataFrame:
    """`admission_id`, `time`, the variable and `<variable>_known_at`, by time. Of two at once, the higher."""
    rows = values.filter(pl.col("variable") == variable).group_by("admission_id", "time")
    return rows.agg(pl.col("value").max().alias(variable), pl.col("known_at").max().alias(f"{variable}_known_at")).sort(
        "time"
    )


def with_latest(rows: pl.DataFrame, earlier: pl.DataFrame, within: timedelta | None) -> pl.DataFrame:
    """Join each row to the admission's last row of `earlier`, as `charted` gives it, at or before its time."""
    return rows.sort("time").join_asof(earlier, on="time", by="admission_id", tolerance=within, check_sortedness=False)


def oxygenation(values: pl.DataFrame) -> pl.DataFrame:
    """Each PaO2 that has a recent FiO2, with their `ratio` and whether the patient was `ventilated`."""
    gases = with_latest(values.filter(pl.col("variable") == "pao2"), charted(values, "fio2"), _FIO2_LAPSES)
    gases = with_latest(gases, charted(values, "ventilated"), VENTILATION_LAPSES).drop_nulls("fio2")
    ratio = (pl.col("value") / pl.col("fio2")).round(6)
    return gases.with_columns(ratio=ratio, ventilated=pl.col("ventilated").fill_null(0) == 1)
