"""What models are told about a stay, over the columns of the stays table."""

import polars as pl

from tocsin.cohort.tables import TOP_CODED_AGE

# In completed years, which is all that most sources tell.
AGE = pl.col("age").floor().clip(upper_bound=TOP_CODED_AGE)
MALE = pl.col("sex").replace_strict({"female": 0, "male": 1}, default=None)

# Fixed on arrival. An admission entered after arrival was not yet known, and counts as none.
HOURS_BEFORE_UNIT = (pl.col("time_zero") - pl.col("admitted_at")).dt.total_seconds().clip(0) / 3600
