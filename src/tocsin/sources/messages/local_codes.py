"""The user's --map, applied to messages."""

import polars as pl

from tocsin.dictionary.drugs import ingredient_named
from tocsin.sources.assemble import Loss
from tocsin.sources.export.names import IGNORE, UNKNOWN_DRUG, Names, key
from tocsin.wire.vocabulary import Meaning


def local_meanings(names: Names, word: str) -> list[Meaning] | None:
    if names.role(word) == IGNORE:
        return []
    mapped = names.measurements.get(key(word))
    return [Meaning(variable, mapped.unit) for variable in mapped.variables] if mapped and mapped.variables else None


def map_drugs(drugs: pl.DataFrame, names: Names, losses: list[Loss]) -> pl.DataFrame:
    """Puts the map's ingredient before a drug's name. Drugs that have only a code are listed, to be mapped."""
    renamed, left_out = {}, []
    counts = drugs.drop_nulls("name").group_by("name").agg(pl.col("only_coded").all(), pl.len())
    for name, only_coded, count in counts.iter_rows():
        ingredient = names.drugs.get(key(name))
        if ingredient == IGNORE or (only_coded and not ingredient and not ingredient_named(name)):
            left_out.append(name)
            losses.append((name[:100], "ignored by the map" if ingredient else UNKNOWN_DRUG, count))
        elif ingredient:
            renamed[name] = f"{ingredient} ({name})"
    is_left_out = pl.col("name").is_in(pl.Series(left_out, dtype=pl.String).implode()).fill_null(False)
    return drugs.filter(~is_left_out).with_columns(pl.col("name").replace(renamed))
