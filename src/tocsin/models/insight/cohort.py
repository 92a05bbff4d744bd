"""The stays of InSight's cohorts."""

import polars as pl

from tocsin.models.eligibility import IS_ADULT, SIX_VITALS, Rules, first_charted

EARLIEST_ONSET, LATEST_ONSET = 7, 2000

RULES: Rules = {
    "adults": IS_ADULT,
    "with each of the six vital signs": pl.all_horizontal(first_charted(name).is_not_null() for name in SIX_VITALS),
    f"with no onset, or one in hours {EARLIEST_ONSET} to {LATEST_ONSET:,}": (
        pl.col("onset_hour").is_between(EARLIEST_ONSET, LATEST_ONSET).fill_null(True)
    ),
}
