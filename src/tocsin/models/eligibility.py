"""Which stays a paper's cohort admits, and the count of those that each rule turns away."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import numpy as np
import polars as pl

from tocsin.cohort import Cohort, Shard
from tocsin.cohort.grid import build_grid
from tocsin.cohort.outcomes import stay_outcomes
from tocsin.dictionary import VARIABLES
from tocsin.errors import InputError
from tocsin.models.development import Development

# What a stay must meet, in the order of the inclusion flow, over the columns of `describe_stays`.
Rules = Mapping[str, pl.Expr]

SIX_VITALS = ("sbp", "dbp", "heart_rate", "resp_rate", "spo2", "temperature")

# Many exports have no age. Those stays are kept.
IS_ADULT = (pl.col("age") >= 18).fill_null(True)


def first_charted(vital: str) -> pl.Expr:
    """The first hour whose chart shows this vital sign; null if none does."""
    return pl.col(f"first_{vital}")


def describe_stays(shard: Shard) -> pl.DataFrame:
    grid, first = build_grid(shard), []
    for name in (*SIX_VITALS, "map"):
        series, hours = grid.series(name), np.full(grid.stays.height, np.inf)
        stay_of_cell = np.repeat(np.arange(grid.stays.height), np.diff(series.starts))
        np.minimum.at(hours, stay_of_cell, series.shown_from[series.starts[0] : series.starts[-1]])
        first.append(pl.Series(f"first_{name}", hours))
    stays = stay_outcomes(shard)
    return stays.with_columns(pl.when(hours <= pl.col("last_hour")).then(hours).alias(hours.name) for hours in first)


def screen(cohorts: list[Cohort], rules: Rules) -> pl.DataFrame:
    """Every stay as `describe_stays` has it, with the first rule that it `fails`, if any."""
    stays = pl.concat(part for cohort in cohorts for part in cohort.map(describe_stays, "Screening"))
    checks = {"with a known outcome": pl.col("septic").is_not_null(), **rules}
    failures = [pl.when(~rule.fill_null(False)).then(pl.lit(name)) for name, rule in checks.items()]
    return stays.with_columns(fails=pl.coalesce(failures).cast(pl.Enum(list(checks))))


def inclusion_flow(screened: pl.DataFrame) -> pl.DataFrame:
    """`step`, and the `stays` and `septic` stays left after it."""
    failed_at = pl.col("fails").to_physical()
    steps = {"all": screened}
    for position, name in enumerate(cast(pl.Enum, screened["fails"].dtype).categories):
        steps[name] = screened.filter((failed_at > position).fill_null(True))
    rows = [(name, left.height, left["septic"].sum()) for name, left in steps.items()]
    return pl.DataFrame(rows, ["step", "stays", "septic"], orient="row")


def check_vitals(screened: pl.DataFrame, model: str) -> None:
    labelled = screened.drop_nulls("septic")
    absent = [VARIABLES[name].label for name in SIX_VITALS if not labelled.select(first_charted(name).count()).item()]
    if absent:
        raise InputError(
            f"No training stay has any {' or any '.join(absent)}, which {model} needs. `tocsin inspect` shows what "
            "was read, and --map names a column that was not recognised."
        )


def eligible(development: Development, rules: Rules, model: str) -> Development:
    """The same, with only the stays that the model's paper would have learned from."""
    screened = screen(development.cohorts, rules)
    check_vitals(screened, model)
    admitted = screened.filter(pl.col("fails").is_null())["stay_id"]
    return replace(development, stays=development.stays.filter(pl.col("stay_id").is_in(admitted.implode())))
