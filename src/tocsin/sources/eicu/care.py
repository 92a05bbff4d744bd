"""Drugs, cultures, diagnoses and comfort care, from eICU tables whose offsets have become times."""

import polars as pl

from tocsin.dictionary.items import item_file
from tocsin.sources.assemble import Loss
from tocsin.sources.eicu.layout import ITEMS
from tocsin.sources.rates import infusions_from_rates

_AMOUNT_AND_UNIT = r"^\s*(\d+\.?\d*)\s*([A-Za-z][A-Za-z/]*)\s*$"

# E and V begin codes of both revisions. ICD-9's E codes have three digits, and ICD-10's V codes are road accidents.
_ICD9 = r"^(\d|E\d{3}|V)"


def drugs(medication: pl.DataFrame, infusions: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    rates = infusions.select(
        "admission_id",
        name="drugname",
        start="infusionoffset",
        known_at="infusionoffset",
        dose=pl.col("drugrate").cast(pl.Float64, strict=False),
        dose_unit=pl.col("drugname").str.extract(r"\(([^()]+/[^()]+)\)\s*$"),
    )
    return pl.concat([_orders(medication, losses), infusions_from_rates(rates, losses)], how="diagonal_relaxed")


def _orders(medication: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    items = item_file(ITEMS)
    is_request = pl.col("drugname").str.contains(f"(?i){items['not_a_dose']}")
    orders = medication.remove((pl.col("drugordercancelled") == "Yes") | is_request)
    losses.append(("drugs", "order cancelled, or only a request to the pharmacy", medication.height - orders.height))
    names = {code: f"{ingredient} (HICL {code})" for ingredient, codes in items["hicl"].items() for code in codes}
    dosage = pl.col("dosage").str.replace_all(",", "")
    return orders.select(
        "admission_id",
        name=pl.coalesce("drugname", pl.col("drughiclseqno").replace_strict(names, default=None)),
        start="drugstartoffset",
        # An offset of zero stands for none.
        stop=pl.when(pl.col("drugstopoffset") != pl.col("time_zero")).then("drugstopoffset"),
        known_at=pl.max_horizontal("drugorderoffset", "drugstartoffset"),
        route="routeadmin",
        dose=dosage.str.extract(_AMOUNT_AND_UNIT, 1).cast(pl.Float64),
        dose_unit=dosage.str.extract(_AMOUNT_AND_UNIT, 2),
        is_order=True,
    )


def cultures(micro: pl.DataFrame) -> pl.DataFrame:
    """One row for each specimen, from a row for each organism and antibiotic."""
    specimens = micro.group_by("admission_id", time="culturetakenoffset", name="culturesite")
    return specimens.agg(positive=(pl.col("organism") != "no growth").any())


def diagnoses(problems: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    """The column named for ICD-9 lists each problem's codes in both revisions."""
    losses.append(("diagnoses", "no code", problems["icd9code"].null_count()))
    codes = problems.drop_nulls("icd9code").select("admission_id", code=pl.col("icd9code").str.extract_all(r"[\w.]+"))
    is_icd9 = pl.col("code").str.contains(_ICD9)
    return codes.explode("code").with_columns(system=pl.when(is_icd9).then(pl.lit("icd9")).otherwise(pl.lit("icd10")))


def comfort_care(plan: pl.DataFrame) -> pl.DataFrame:
    """`admission_id` and `comfort_care_at`."""
    orders = plan.filter(pl.col("cplitemvalue").is_in(item_file(ITEMS)["comfort_care"]))
    return orders.group_by("admission_id").agg(comfort_care_at=pl.col("cplitemoffset").min())
