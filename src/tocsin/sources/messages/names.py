"""What medications and locations are called, where a message only refers to them."""

import polars as pl


def names_of(keys: pl.Series, listed: pl.LazyFrame) -> pl.DataFrame:
    """Each `key` that has a `Name` in `listed`, with that name as `named`. A mixture is named by its ingredients."""
    if not keys.count():
        return pl.DataFrame(schema={"key": pl.String, "named": pl.String})

    def found(wanted: pl.Series) -> pl.DataFrame:
        return listed.filter(pl.col("key").is_in(wanted.drop_nulls().unique().implode())).collect()

    own = found(keys)
    parts = found(own["ingredient_key"]).select(ingredient_key="key", part="name")
    names = own.join(parts, on="ingredient_key", how="left").select("key", named=pl.coalesce("name", "part"))
    return names.drop_nulls().group_by("key").agg(pl.col("named").unique().sort().str.join(" + "))
