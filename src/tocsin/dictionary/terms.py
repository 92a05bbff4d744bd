"""Routes, specimens and the like, from the words that a source uses for them."""

from typing import Literal

import polars as pl

from tocsin.dictionary.files import read_beside

_TERMS: dict[str, dict[str, str]] = read_beside(__file__)


def classify(text: pl.Expr, term: Literal["route", "specimen", "disposition", "sex"]) -> pl.Expr:
    """The kind that terms.yaml gives the text; null if none."""
    words = text.cast(pl.String).str.strip_chars()
    return pl.coalesce(
        pl.when(words.str.contains(f"(?i){pattern}")).then(pl.lit(kind)) for kind, pattern in _TERMS[term].items()
    )
