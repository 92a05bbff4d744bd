"""The tables that MIMIC-III and MIMIC-IV share, once their ids are `patient_id` and `admission_id`."""

import polars as pl

from tocsin.cohort.tables import TIME
from tocsin.dictionary import ARTERIAL_ONLY
from tocsin.dictionary.items import item_file, map_items
from tocsin.sources.assemble import Loss

ITEMS = "mimic_iv"

# A result beyond the analyser's range has no number of its own, and is taken at the limit.
_BEYOND_RANGE = r"(?i)^(?:[<>]|less than|greater than)\s*(\d*\.?\d+)$"


# "Negative" and "cancelled" are entered where an organism would be.
_NO_ORGANISM = r"(?i)^(negative|cancell?ed)?$"


def item_readings(rows: pl.DataFrame, section: str, losses: list[Loss], items: str = ITEMS) -> pl.DataFrame:
    """Readings from rows with `itemid`, `charttime`, `storetime`, `valuenum` and `value`.

    The item's unit is used, and not the row's, which is often blank or misspelt.
    """
    renamed = rows.rename({"itemid": "item", "charttime": "time", "storetime": "known_at"})
    mapped, unmapped = map_items(renamed.rename({"valuenum": "number", "value": "text"}), items, section)
    losses.append((section, "item not in the dictionary", unmapped.height))
    return mapped


def lab_readings(labs: pl.DataFrame, specimen: list[str], losses: list[Loss]) -> pl.DataFrame:
    """The same for laboratory results. The `specimen` columns tell which rows are from one tube."""
    gas = item_file(ITEMS)["gas_specimen"]
    says_artery = pl.col("itemid").is_in(gas["items"]) & pl.col("value").is_in(gas["arterial"])
    limit = pl.col("value").str.extract(_BEYOND_RANGE).cast(pl.Float64, strict=False)
    labs = labs.with_columns(pl.col("valuenum").fill_null(limit), arterial=says_artery.any().over(specimen))
    readings = item_readings(labs, "labevents", losses)
    is_venous = pl.col("variable").is_in(ARTERIAL_ONLY) & ~pl.col("arterial")
    losses.append(("blood gases", "not known to be arterial", readings.select(is_venous.sum()).item()))
    return readings.filter(~is_venous)


def comfort_care(chart: pl.DataFrame) -> pl.DataFrame:
    """`admission_id` and `comfort_care_at`."""
    status = item_file(ITEMS)["code_status"]
    orders = chart.filter(pl.col("itemid").is_in(status["items"]), pl.col("value").is_in(status["comfort_care"]))
    return orders.group_by("admission_id").agg(comfort_care_at=pl.col("charttime").min())


def infusions(inputs: pl.DataFrame) -> pl.DataFrame:
    """Vasoactive drugs from MetaVision's inputevents."""
    names = item_file(ITEMS)["inputevents"]["infusions"]
    return inputs.filter(pl.col("itemid").is_in(list(names))).select(
        "admission_id",
        name=pl.col("itemid").replace_strict(names, return_dtype=pl.String),
        start="starttime",
        known_at="storetime",
        # With no rate it is a push, and not an infusion.
        stop=pl.when(pl.col("rate").is_not_null()).then("endtime"),
        dose=pl.coalesce("rate", "amount"),
        dose_unit=pl.when(pl.col("rate").is_not_null()).then("rateuom").otherwise("amountuom"),
        route=pl.lit("intravenous"),
        is_order=False,
    )


def fluid_readings(inputs: pl.DataFrame) -> pl.DataFrame:
    """Intravenous fluid from MetaVision's inputevents, a long infusion being shared out over its hours."""
    is_fluid = pl.col("ordercategoryname").is_in(item_file(ITEMS)["inputevents"]["fluids"])
    fluids = inputs.filter(is_fluid, pl.col("amountuom").str.to_lowercase().is_in(["ml", "l"]))
    start, duration = pl.col("starttime"), pl.col("endtime") - pl.col("starttime")
    parts = (duration.dt.total_minutes() / 60).ceil().clip(1, 24 * 30).cast(pl.Int64)
    hourly = fluids.with_columns(parts=parts, part=pl.int_ranges(1, parts + 1)).explode("part")
    return hourly.select(
        "admission_id",
        variable=pl.lit("fluid_intake"),
        time=(start + duration * pl.col("part") / pl.col("parts")).dt.round("1m").cast(TIME),
        known_at="storetime",
        number=pl.col("amount") / pl.col("parts"),
        unit="amountuom",
    )


def cultures(micro: pl.DataFrame, specimen: list[str]) -> pl.DataFrame:
    """One row for each specimen, from microbiologyevents' row for each organism and antibiotic."""
    organism = pl.col("org_name").fill_null("").str.strip_chars()
    return (
        micro.group_by("patient_id", *specimen)
        .agg(
            pl.col("admission_id").max().alias("admission"),
            time=pl.coalesce(pl.col("charttime").max(), pl.col("chartdate").max()),
            date_only=pl.col("charttime").count() == 0,
            known_at=pl.col("storetime").max(),
            name=pl.col("spec_type_desc").max(),
            positive=(~organism.str.contains(_NO_ORGANISM)).any(),
            cancelled=organism.str.contains("(?i)^cancell?ed$").all(),
        )
        .drop("admission_id", strict=False)
        .rename({"admission": "admission_id"})
    )
