"""MIMIC-IV's MEDS rows, put back in the shape of its own tables so that the same rules read them."""

import polars as pl

from tocsin.cohort.tables import TIME
from tocsin.dictionary.items import item_file
from tocsin.sources.assemble import Loss
from tocsin.sources.meds.codes import RULES
from tocsin.sources.mimic import tables

# The laboratory's items are numbered below this, and the ICU chart's above.
_FIRST_CHART_ITEM = 220_000

_KIND, _ITEM = pl.col("kind"), pl.col("itemid")


def read_items(rows: pl.DataFrame, losses: list[Loss]) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Readings, vasoactive infusions, and each admission's `comfort_care_at`."""
    rows = rows.with_columns(itemid=pl.col("detail").cast(pl.Int64, strict=False))
    items = rows.filter(_KIND.is_in(["item", "output"])).select(
        *("patient_id", "admission_id", "placed_by_time", "kind", "itemid"),
        charttime="time",
        storetime=pl.lit(None, TIME),
        valuenum="number",
        value="text",
    )
    chart = items.filter(_KIND == "item", _ITEM >= _FIRST_CHART_ITEM)
    inputs = _inputs(rows, losses)
    readings = [
        tables.item_readings(chart, "chartevents", losses),
        _lab_readings(items.filter(_KIND == "item", _ITEM < _FIRST_CHART_ITEM), losses),
        tables.item_readings(items.filter(_KIND == "output"), "outputevents", losses),
        tables.fluid_readings(inputs),
    ]
    return pl.concat(readings, how="diagonal_relaxed"), tables.infusions(inputs), tables.comfort_care(chart)


def _lab_readings(labs: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    """There are no specimen ids, so a gas is arterial only if every gas drawn at that time is."""
    gas, specimen = item_file(tables.ITEMS)["gas_specimen"], ["patient_id", "charttime"]
    names_site = _ITEM.is_in(gas["items"])
    is_mixed = (names_site & ~pl.col("value").is_in(gas["arterial"])).any().over(specimen)
    return tables.lab_readings(
        labs.with_columns(value=pl.when(~(names_site & is_mixed)).then("value")), specimen, losses
    )


def _inputs(rows: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    """The start of an infusion has its rate, and the end its amount."""
    order = ["patient_id", "order_id", "itemid"]
    starts = rows.filter(_KIND == "infusion start").select(
        *order, "admission_id", "given_as", starttime="time", rate="number", rateuom="unit"
    )
    ends = rows.filter(_KIND == "infusion end").select(*order, endtime="time", amount="number", amountuom="unit")
    losses.append(("infusions", "an end with no start", ends.join(starts, on=order, how="anti").height))
    fluids = RULES["mimic_fluids"]
    is_fluid = _ITEM.is_in(fluids["items"]) & pl.col("given_as").is_in(fluids["given_as"])
    category = item_file(tables.ITEMS)["inputevents"]["fluids"][0]
    return starts.join(ends, on=order, how="left").with_columns(
        ordercategoryname=pl.when(is_fluid).then(pl.lit(category)), storetime=pl.lit(None, TIME)
    )
