"""A source's own item codes, mapped to variables by the files in items/.

Each file has sections, usually one for each table. In a section, a variable lists its items:

    temperature: [223762, {item: 223761, unit: degF}]
    ventilated: [{item: 226732, words: {1: [Endotracheal tube], 0: [Nasal cannula]}}]
    gcs_verbal: [{item: 223900, unless: [No Response-ETT]}]

With `words`, the row's text gives the value. With `unless`, rows with that text are not this variable.
"""

from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from tocsin.dictionary.files import read_beside

_RULES = {"item": pl.String, "variable": pl.String, "item_unit": pl.String, "word": pl.String, "meaning": pl.Float64}


@cache
def item_file(source: str) -> Any:
    return read_beside(str(Path(__file__).with_name("items") / source))


def map_items(rows: pl.DataFrame, source: str, section: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give rows with `item`, `number` and `text` their `variable` and `unit`.

    A row can stand for several variables, and so come back more than once. Also returns the rows that stand for
    none. A `unit` that the rows already have is used only where the file gives none.
    """
    rules, exceptions = _rules(source, section)
    rows = rows.with_row_index("_row").with_columns(pl.col("item").cast(pl.String))
    candidates = rows.filter(pl.col("item").is_in(rules["item"].implode())).with_columns(
        word=pl.col("text").cast(pl.String).str.strip_chars().str.to_lowercase()
    )
    numeric = candidates.join(rules.filter(pl.col("word").is_null()).drop("word", "meaning"), on="item")
    numeric = numeric.join(exceptions, on=["item", "variable", "word"], how="anti")
    worded = candidates.join(rules, on=["item", "word"]).with_columns(number="meaning").drop("meaning")
    mapped = pl.concat([numeric, worded], how="diagonal_relaxed")
    unit = pl.coalesce("item_unit", "unit") if "unit" in rows else pl.col("item_unit")
    unmapped = rows.filter(~pl.col("_row").is_in(mapped["_row"].implode()))
    return mapped.with_columns(unit=unit).drop("_row", "word", "item_unit"), unmapped.drop("_row")


@cache
def _rules(source: str, section: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    rules: list[tuple[Any, ...]] = []
    exceptions = []
    for variable, entries in item_file(source)[section].items():
        for entry in (entry if isinstance(entry, dict) else {"item": entry} for entry in entries):
            item = str(entry["item"])
            meanings = [(word.lower(), value) for value, words in entry.get("words", {}).items() for word in words]
            rules += [(item, variable, entry.get("unit"), *meaning) for meaning in meanings or [(None, None)]]
            exceptions += [(item, variable, word.lower()) for word in entry.get("unless", [])]
    return (
        pl.DataFrame(rules, _RULES, orient="row"),
        pl.DataFrame(exceptions, dict.fromkeys(["item", "variable", "word"], pl.String), orient="row"),
    )
