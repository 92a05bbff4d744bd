"""The stays and hours of COMPOSER's cohorts."""

import polars as pl

from tocsin.models.eligibility import IS_ADULT, Rules, first_charted

_MAX_HOURS = 21 * 24

# The paper has no wards, which start as the ICU does. A record that begins later starts with its first hour.
STARTS_AT = pl.max_horizontal(pl.when(pl.col("setting") == "ed").then(2).otherwise(4), "first_hour")

IS_PREDICTED = (pl.col("hour") >= STARTS_AT) & (pl.col("hour") <= pl.col("onset_hour")).fill_null(True)

_FIRST_PRESSURE = pl.min_horizontal(first_charted(name) for name in ("sbp", "dbp", "map"))

RULES: Rules = {
    "adults": IS_ADULT,
    "still there, and not septic, when predictions start": pl.min_horizontal("onset_hour", "last_hour") >= STARTS_AT,
    "with a heart rate and a blood pressure by then": (first_charted("heart_rate") <= STARTS_AT)
    & (_FIRST_PRESSURE <= STARTS_AT),
    "staying 21 days at most": pl.col("last_hour") <= _MAX_HOURS,
}
