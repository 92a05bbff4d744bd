"""An export's diagnosis codes."""

import polars as pl

from tocsin.cohort.tables import DIAGNOSES, conform
from tocsin.dictionary import plain
from tocsin.sources.assemble import clean_diagnoses
from tocsin.sources.export.links import Links
from tocsin.sources.export.rows import Part, Reading
from tocsin.sources.export.words import says

_CODE = pl.col("code")


def read_diagnoses(parts: list[Part], links: Links, reading: Reading) -> pl.DataFrame:
    return clean_diagnoses(pl.concat([DIAGNOSES.to_frame(), *(_from_table(part, links, reading) for part in parts)]))


def _from_table(part: Part, links: Links, reading: Reading) -> pl.DataFrame:
    needs_time = "time" in part.rows and part.key == "patient_id"
    rows = links.place(part.rows, "diagnoses", "time" if needs_time else None, part.name)
    rows = conform(rows, dict.fromkeys(["admission_id", "icd_code", "icd_version"], pl.String()))
    listed = rows.with_columns(code=pl.col("icd_code").str.extract_all(r"[^,;|\s][^,;|]*")).explode("code")
    codes = listed.filter(says("code", "icd")).with_columns(_CODE.str.extract(r"^([\w.]+)"))
    reading.losses.append(("diagnoses", "not a code", listed["code"].count() - codes.height))

    stated = pl.col("icd_version").fill_null(plain(part.layout.roles["icd_code"]))
    is_numbered, is_lettered = _CODE.str.contains(r"^\d"), _CODE.str.contains(r"^(?i)[^\dEV]")
    system = (
        pl.when(stated.str.contains("(?i)snomed|sct") | _CODE.str.contains(r"^\d{6}"))
        .then(pl.lit("snomed"))
        .when(stated.str.contains("10") & ~is_numbered)
        .then(pl.lit("icd10"))
        # Both versions have codes that start with E or V. Those go with the rest of their admission's.
        .when(~is_lettered, stated.str.contains("9") | is_numbered.any().over("admission_id"))
        .then(pl.lit("icd9"))
        .otherwise(pl.lit("icd10"))
    )
    return conform(codes.with_columns(system=system), DIAGNOSES)
