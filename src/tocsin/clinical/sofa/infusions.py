"""Vasoactive infusions in mcg/kg/min."""

import polars as pl

from tocsin.clinical.breathing import charted, with_latest

_RATE = r"^(?<amount>mcg|ug|µg|μg|micrograms?|mg|ng)/(?<weight>kg/)?(?<per>min|minute|h|hr|hour)$"
_MICROGRAMS = {"mg": 1000.0, "ng": 0.001}


def infusions(drugs: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """Each vasoactive infusion that ran, with its `rate`, which is null where the dose or the weight is unknown.

    Pushes, orders and other routes are not infusions.
    """
    unit = pl.col("dose_unit").str.to_lowercase().str.replace_all(r"\s", "")
    is_rate = unit.str.contains(r"/(min|h)")
    running = drugs.filter(
        pl.col("drug_class").is_in(["vasopressor", "inotrope"]),
        pl.col("route").fill_null("intravenous") == "intravenous",
        # An order with a rate is all that some sources record of an infusion.
        ~pl.col("is_order").fill_null(False) | is_rate.fill_null(False),
        is_rate | pl.col("stop").is_not_null() | unit.is_null(),
        pl.col("dose").fill_null(1) > 0,
    )
    running = with_latest(running.with_columns(time="start"), charted(values, "weight"), None)
    parts = unit.str.extract_groups(_RATE).struct
    micrograms = pl.col("dose") * parts["amount"].replace_strict(_MICROGRAMS, default=1.0)
    minutes = pl.when(parts["per"].str.starts_with("h")).then(60).when(parts["per"].is_not_null()).then(1)
    kilograms = pl.when(parts["weight"].is_null()).then("weight").otherwise(1)
    return running.with_columns(rate=(micrograms / minutes / kilograms).round(9))
