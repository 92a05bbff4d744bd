"""MIMIC-III's prescriptions, MetaVision's doses of antimicrobials, and CareVue's infusions."""

from datetime import timedelta

import polars as pl

from tocsin.dictionary.items import item_file
from tocsin.sources.assemble import Loss
from tocsin.sources.rates import infusions_from_rates

ITEMS = "mimic_iii"


def prescribed(prescriptions: pl.DataFrame) -> pl.DataFrame:
    return prescriptions.select(
        *("admission_id", "route"),
        name="drug",
        start="startdate",
        stop="enddate",
        # Only once the day is over is the order sure to have been written.
        known_at=pl.col("startdate") + timedelta(days=1),
        dose=pl.col("dose_val_rx").cast(pl.Float64, strict=False),
        dose_unit="dose_unit_rx",
        is_order=True,
    )


def carevue_infusions(inputs: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    items = item_file(ITEMS)
    has_stopped = pl.col("stopped").is_in(items["stop_words"])
    # The other rows of these items give the amount that has run in at those rates.
    rates = inputs.filter(pl.col("itemid").is_in(list(items["infusions"])), pl.col("rate").is_not_null() | has_stopped)
    charted = rates.select(
        "admission_id",
        name=pl.col("itemid").replace_strict(items["infusions"], return_dtype=pl.String),
        start="charttime",
        known_at="storetime",
        dose=pl.when(has_stopped).then(0.0).otherwise("rate"),
        dose_unit=pl.col("rateuom").replace(items["rate_units"]),
    )
    return infusions_from_rates(charted, losses)


def metavision_doses(inputs: pl.DataFrame) -> pl.DataFrame:
    items = item_file(ITEMS)
    return inputs.filter(pl.col("itemid").is_in(list(items["antimicrobials"]))).select(
        "admission_id",
        name=pl.col("itemid").replace_strict(items["antimicrobials"], return_dtype=pl.String),
        start="starttime",
        known_at=pl.max_horizontal("starttime", "storetime"),
        route=pl.col("ordercategoryname").replace_strict(items["routes"], default=None),
        dose="amount",
        dose_unit="amountuom",
        is_order=False,
    )
