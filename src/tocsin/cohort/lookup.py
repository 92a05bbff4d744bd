"""Finding a shard's rows in a table of the whole cohort. Filtering it for each shard would take quadratic time."""

import polars as pl


class Lookup:
    """A table by its first column, which holds each id once."""

    def __init__(self, table: pl.DataFrame) -> None:
        key = table.columns[0]
        self._table = table.drop_nulls(key).sort(key).rechunk()

    def rows(self, ids: pl.Series) -> pl.DataFrame:
        """Those that it has of these ids."""
        keys, ids = self._table.to_series(), ids.unique(maintain_order=True)
        places = keys.search_sorted(ids)
        is_within = places < len(keys)
        places = places.filter(is_within)
        return self._table[places.filter(keys.gather(places) == ids.filter(is_within))]
