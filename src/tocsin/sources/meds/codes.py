"""What each code of a MEDS data set stands for."""

import re
from typing import Any

import polars as pl

from tocsin.dictionary import variable_named
from tocsin.dictionary.files import read_beside

RULES: dict[str, Any] = read_beside(__file__)

CODE_METADATA = pl.Schema({"code": pl.String(), "description": pl.String(), "parent_codes": pl.List(pl.String)})

_MEANINGS = dict.fromkeys(["code", "kind", "detail", "qualifier", "description"], pl.String)
_Meaning = tuple[str | None, str | None, str | None]


def describe_codes(used: pl.DataFrame, metadata: pl.DataFrame, is_mimic: bool) -> pl.DataFrame:
    """Each `code` with its `kind` (null if it is of no use), `detail`, `qualifier` and `description`.

    A measurement's detail is its variable, and its qualifier the unit that the code states. A diagnosis has its
    version of ICD and its code.
    """
    kinds = RULES["kinds"] | RULES["mimic_kinds" if is_mimic else "other_kinds"]
    patterns = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in kinds.items()}
    about = metadata.group_by("code").agg(
        pl.col("description").min(), pl.col("parent_codes").list.explode().drop_nulls().unique().sort()
    )
    rows = []
    for code, description, parents in used.select("code").join(about, on="code", how="left").iter_rows():
        # MIMIC-IV's parents would turn a procedure's or a venous gas's code into something that it is not.
        inherited = [] if is_mimic else [_meaning(parent, patterns, code) for parent in parents or []]
        meanings = [_meaning(code, patterns, code), *inherited]
        rows.append((code, *next((meaning for meaning in meanings if meaning[0]), meanings[0]), description))
    return pl.DataFrame(rows, _MEANINGS, orient="row")


def _meaning(name: str, patterns: dict[str, re.Pattern[str]], code: str) -> _Meaning:
    """`name` is the code itself, or a parent of it."""
    for kind, pattern in patterns.items():
        if not (found := pattern.search(name)):
            continue
        detail, qualifier, *_ = (*(group for group in found.groups() if group not in (None, "UNK")), None, None)
        if kind != "measurement":
            return kind, detail, qualifier
        # The dictionary ignores hyphens, and a site's item 21600 is not LOINC's 2160-0.
        if detail and not detail.isdigit() and (variable := variable_named(detail)):
            if name != code and code.count("//") > 1:
                qualifier = code.split("//", 2)[2].replace("UNK", "") or None
            return kind, variable.name, qualifier or RULES["implied_units"].get(detail)
    return None, None, None
