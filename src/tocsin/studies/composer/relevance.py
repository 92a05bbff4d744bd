"""What moved COMPOSER's risk in the hours before onset, and how fast it learned to forget each variable."""

from functools import partial

import numpy as np
import polars as pl

from tocsin.cohort import Shard
from tocsin.cohort.grid import build_grid
from tocsin.dictionary import VARIABLES
from tocsin.models.composer.inputs import COVARIATES, MEASURED, VALUES
from tocsin.models.composer.model import ComposerModel
from tocsin.studies.composer.trial import Tested

TOP_VARIABLES = 15
HOURS_BEFORE_ONSET = 12

_NAMES = [*(VARIABLES[name].label for name in MEASURED), *COVARIATES]


def relevance_map(model: ComposerModel, tested: Tested) -> pl.DataFrame:
    """The mean signed relevance by hour, for the variables whose relevance is largest either way."""
    septic = tested.stays.filter("septic", pl.col("onset_known").fill_null(True))
    stage = partial(_before_onset, model, septic.select("stay_id", "onset_hour"))
    rows = pl.concat(tested.group.source.only(septic["patient_id"]).map(stage, "Explaining"))
    rows = rows.unpivot(index="hours_before", value_name="relevance")
    sizes = rows.group_by("variable").agg(size=pl.col("relevance").abs().mean())
    top = sizes.sort("size", "variable", descending=True).head(TOP_VARIABLES)
    means = rows.group_by("variable", "hours_before").agg(pl.col("relevance").mean())
    return means.join(top, on="variable").sort("size", "variable", "hours_before", descending=True)


def _before_onset(model: ComposerModel, onsets: pl.DataFrame, shard: Shard) -> pl.DataFrame:
    grid = build_grid(shard)
    rows = grid.frame().with_row_index("row").join(onsets, on="stay_id")
    rows = rows.select("row", hours_before=pl.col("onset_hour") - pl.col("hour"))
    rows = rows.filter(pl.col("hours_before").is_between(0, HOURS_BEFORE_ONSET))
    relevance = model.relevance(model.inputs(grid).take(rows["row"].to_numpy(), axis=1))
    return rows.drop("row").with_columns(**dict(zip(_NAMES, relevance, strict=True)))


def half_lives(model: ComposerModel, shown: pl.Series) -> pl.DataFrame:
    """The age at which a value counts half, for those of the variables that are measured. It is null past a week."""
    alpha = model.scorer.network.alpha[VALUES].astype(np.float64)
    with np.errstate(divide="ignore"):
        hours = 24 * np.log(3) / alpha**2
    table = pl.DataFrame({"variable": _NAMES[VALUES], "alpha": np.abs(alpha), "half_life_hours": hours})
    table = table.filter(pl.col("variable").is_in(shown.implode())).sort("half_life_hours")
    return table.with_columns(pl.when(pl.col("half_life_hours") <= 168).then("half_life_hours"))
