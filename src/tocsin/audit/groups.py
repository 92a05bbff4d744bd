"""Ways of dividing the stays: by a column, by site, by period, and by two of those at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from tocsin.arrays import Integers
from tocsin.dictionary import plain
from tocsin.errors import InputError
from tocsin.evaluation.batches import of_its_stay
from tocsin.evaluation.reading.columns import IDS, ROLES
from tocsin.evaluation.reading.stays import GROUP_COLUMNS, NOT_RECORDED

DEFAULT_GROUPS = ("sex", "age_band", "race", "ethnicity", "language", "insurance")
MAX_GROUPS = 50
EVERYONE = "everyone"
PERIOD = "temporal_quartile"
MIMIC_YEARS = "anchor_year_group"

_SPELLINGS = {plain(column): column for column in GROUP_COLUMNS} | {"age": "age_band"}
_IDENTIFYING = {
    plain(f"{thing} {suffix}")
    for thing in ("stay", "icustay", "patient", "subject", "person", "admission", "hadm", "encounter", "visit", "")
    for suffix in ("", "id", "name", "number", "mrn", "csn")
}.union(*(ROLES[role] for role in IDS))
_NOT_GROUPS = {"risk", "label", "septic", "alert", "status", "hour", "onset_hour", "onset_known", EVERYONE, PERIOD}


@dataclass(frozen=True)
class Grouping:
    column: str
    names: list[str]
    of_stay: Integers  # Each stay's position in `names`.

    def holds(self, group: int) -> pl.Expr:
        """Whether a row's stay is in that group."""
        return of_its_stay(self.of_stay == group)


class Crossing(NamedTuple):
    grouping: Grouping
    # Each pair's position in the two groupings that were crossed.
    first: Integers
    second: Integers


def column_for(name: str) -> str:
    """The column that a specification means by this name."""
    if plain(name) in _IDENTIFYING:
        raise ValueError(f'"{name}" identifies patients or stays, and a card holds no identifier')
    if name in _NOT_GROUPS:
        raise ValueError(f'"{name}" is not a characteristic of patients')
    return _SPELLINGS.get(plain(name), name)


def everyone(stays: pl.DataFrame) -> Grouping:
    return Grouping(EVERYONE, ["All"], np.zeros(stays.height, np.int32))


def by_columns(stays: pl.DataFrame, wanted: Sequence[str] | None) -> tuple[list[Grouping], list[str]]:
    """The groupings, and the wanted columns that the stays lack or leave empty."""
    present = [column for column in wanted or DEFAULT_GROUPS if column in stays and stays[column].count()]
    for column in present:
        levels = stays[column].drop_nulls().n_unique()
        if levels > MAX_GROUPS or (levels > 10 and levels > stays["patient"].n_unique() / 2):
            raise InputError(
                f'Column "{column}" has {levels:,} different values, which could single out patients. A column to '
                f"audit by may have at most {MAX_GROUPS}, and if over 10, no more than one for every two patients. "
                "Merge its rarer values, or leave it out of the specification's groups."
            )
    return [_grouping(stays[column]) for column in present], [name for name in wanted or () if name not in present]


def by_site(stays: pl.DataFrame) -> Grouping | str:
    """The grouping, or why there is none."""
    if "site" not in stays or not stays["site"].count():
        return "the data names no site"
    sizes = stays["site"].drop_nulls().value_counts().sort("count", "site", descending=[True, False])
    if sizes.height == 1:
        return "all the stays are from one site"
    smaller = sizes["site"][MAX_GROUPS:].to_list()
    return _grouping(stays["site"].replace(smaller, "(smaller sites)") if smaller else stays["site"])


def by_period(stays: pl.DataFrame, today: date) -> Grouping | str:
    """Quarters of the stays in order of arrival, or why there are none."""
    if MIMIC_YEARS in stays and stays[MIMIC_YEARS].count():
        return _grouping(stays[MIMIC_YEARS].alias(PERIOD))
    if "arrived_at" not in stays or not stays["arrived_at"].count():
        return "the data has no dates"
    arrived = stays["arrived_at"]
    if (arrived.dt.year() > today.year + 1).mean() > 0.5:  # type: ignore[operator]
        return f"the dates lie in the future, so they have been shifted (for MIMIC, audit by {MIMIC_YEARS})"
    if arrived.drop_nulls().n_unique() < 4:
        return "the stays have fewer than four different times of arrival"
    quartile = (arrived.rank("min").cast(pl.Int64) - 1) * 4 // arrived.count() + 1
    return _grouping(("T" + quartile.cast(pl.String)).alias(PERIOD))


def crossed(first: Grouping, second: Grouping) -> Crossing:
    """Every pair of their groups, empty ones too."""
    names = [f"{one}, {other}" for one in first.names for other in second.names]
    grouping = Grouping(
        f"{first.column} and {second.column}", names, first.of_stay * len(second.names) + second.of_stay
    )
    return Crossing(grouping, *np.divmod(np.arange(len(names)), len(second.names)))


def _grouping(values: pl.Series) -> Grouping:
    text = values.cast(pl.String).str.strip_chars().replace(["", NOT_RECORDED], None)
    # Bands go by their first number, so that "under 18" precedes "18 to 44", and "9" precedes "10".
    first_number = pl.first().str.extract(r"(\d+)").cast(pl.Float64, strict=False)
    is_below = pl.first().str.contains(r"(?i)^(<|under)")
    found = text.unique().to_frame().sort(first_number, ~is_below, pl.first(), nulls_last=True)
    names = found.to_series().fill_null(NOT_RECORDED).to_list()
    positions = text.fill_null(NOT_RECORDED).cast(pl.Enum(names)).to_physical()
    return Grouping(values.name, names, positions.to_numpy().astype(np.int32))
