"""Lists of diagnosis codes, as definitions give them."""

from typing import Annotated, Literal

import polars as pl
from pydantic import StringConstraints

Codes = dict[Literal["icd9", "icd10", "snomed"], list[Annotated[str, StringConstraints(pattern=r"^\w[\w.]*$")]]]


def coded(diagnoses: pl.DataFrame, codes: Codes) -> pl.DataFrame:
    """The admissions that have any of the codes, with those that they have as `code`.

    An ICD code stands for all the codes that begin with it. SNOMED's digits have no such meaning.
    """
    code = pl.col("code")
    matches = [
        (pl.col("system") == system)
        & (code == listed if system == "snomed" else code.str.starts_with(listed.replace(".", "").upper()))
        for system, listed_codes in codes.items()
        for listed in listed_codes
    ]
    found = diagnoses.filter(pl.any_horizontal(False, *matches))
    return found.group_by("admission_id").agg(code.unique().sort().str.join(", "))


def has_code(diagnoses: pl.DataFrame, codes: Codes) -> pl.Expr:
    """Whether a row's admission has any of the codes."""
    return pl.col("admission_id").is_in(coded(diagnoses, codes)["admission_id"].implode())
