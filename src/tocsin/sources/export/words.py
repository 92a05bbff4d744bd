"""The patterns of words.yaml, looked for in cells."""

import re

import polars as pl

from tocsin.dictionary.files import read_beside

_PATTERNS: dict[str, str] = read_beside(__file__)


def says(cells: pl.Expr | str, meaning: str) -> pl.Expr:
    text = pl.col(cells) if isinstance(cells, str) else cells
    return text.cast(pl.String).str.contains(f"(?i){_PATTERNS[meaning]}").fill_null(False)


def is_said(name: str, meaning: str) -> bool:
    return bool(re.search(_PATTERNS[meaning], name, re.IGNORECASE))


def share_saying(text: pl.Series, meaning: str) -> float:
    return float(pl.select(says(pl.lit(text), meaning).mean()).item() or 0)
