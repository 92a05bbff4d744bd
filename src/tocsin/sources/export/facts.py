"""What an export's tables say about each stay: whose it is, its times, its outcome and who the patient is."""

from collections.abc import Sequence

import polars as pl

from tocsin.cohort.tables import GROUPS, TIME, conform
from tocsin.errors import InputError
from tocsin.sources.cells import as_flag, by_distinct, spellings
from tocsin.sources.export.layout import IDS
from tocsin.sources.export.rows import Part, Reading

_TEXTS = (*GROUPS, "setting", "disposition", "died")
_EARLIEST = ("time_zero", "admitted_at", "died_at", "comfort_care_at", "onset", "first_time", "first_positive")
_LATEST = ("ended_at", "discharged_at", "last_time", "label", "has_onset", "listed", "date_only")
_FACTS = {
    **dict.fromkeys(_TEXTS, pl.String()),
    **dict.fromkeys([*_EARLIEST, *_LATEST], TIME),
    **dict.fromkeys(["label", "has_onset", "listed", "date_only"], pl.Boolean()),
}
# These cannot be shared out among several stays.
_OF_ONE_STAY = ("time_zero", "ended_at", "setting", "unit")
_OF_ONE_ADMISSION = (*_EARLIEST, *_LATEST, "disposition", "died")
_TIME = pl.col("time")


def gather_facts(parts: Sequence[Part], owners: pl.DataFrame, level: str, reading: Reading, name: str) -> pl.DataFrame:
    """A row for each stay, with its three ids and the facts. `level` is the id that tells stays apart."""
    said: dict[str, list[pl.DataFrame]] = {}
    for part in parts:
        if part.key:
            said.setdefault(part.key, []).append(_summarise(part, part.key))
    stays = owners.group_by(level).agg(pl.col(IDS[IDS.index(level) + 1 :]).min())
    stays = conform(stays.with_columns(stay_id=level), dict.fromkeys(IDS, pl.String()))
    stays = stays.join(_merge(said.pop(level), level), on=level)
    for key in (column for column in IDS if column in said):
        facts = _merge(said[key], key)
        strays = facts.filter("listed").join(stays, on=key, how="anti")
        reading.losses.append((f"rows of stays, by {key}", "no stay has that id", strays.height))
        stays = _inherit(stays, facts, key, name)
    return stays


def _summarise(part: Part, key: str) -> pl.DataFrame:
    rows, is_list = part.rows, part.layout.kind == "stays"
    rows = rows.with_columns(time=pl.lit(None, TIME)) if is_list else rows.drop_nulls("time")
    facts = {"first_time": _TIME.min(), "last_time": _TIME.max()}
    facts |= {name: pl.col(name).min() for name in _EARLIEST if name in rows}
    facts |= {name: pl.col(name).max() for name in _LATEST if name in rows}
    # The earliest entry, since a later one may not have been true at the start.
    facts |= {name: pl.col(name).sort_by("time", name).drop_nulls().first() for name in _TEXTS if name in rows}
    if "label" in rows:
        rows = rows.with_columns(_labels(rows["label"], f'{part.name}, column "{part.layout.roles["label"]}"'))
        facts["first_positive"] = _TIME.filter("label").min()
    if is_list and key == "patient_id":
        _check_admitted_once(rows, part.name)
    summary = rows.drop_nulls(key).group_by(key).agg(**facts)
    summary = summary.with_columns(has_onset="onset" in rows or None, listed=is_list or None)
    return conform(summary, {key: pl.String(), **_FACTS})


def _check_admitted_once(rows: pl.DataFrame, name: str) -> None:
    for start in (pl.col(role) for role in ("time_zero", "admitted_at") if role in rows):
        again = rows.filter(start.min().over("patient_id") < start).select("patient_id", start).sort(pl.all())
        if again.height:
            raise InputError(
                f'{name}: patient "{again[0, 0]}" arrives again at {again[0, 1]}. Add an "encounter_id" column that '
                "tells the visits apart, or name it with --map."
            )


def _labels(written: pl.Series, place: str) -> pl.Series:
    distinct = spellings(written)
    if len(wrong := distinct.filter(as_flag(distinct).is_null())):
        raise InputError(f'{place}: "{wrong[0][:40]}" is not 0 or 1.')
    return by_distinct(written, as_flag)


def _merge(summaries: list[pl.DataFrame], key: str) -> pl.DataFrame:
    return (
        pl.concat(summaries)
        .sort("first_time", *_TEXTS)
        .group_by(key)
        .agg(pl.col(_EARLIEST).min(), pl.col(_LATEST).max(), pl.col(_TEXTS).drop_nulls().first())
    )


def _inherit(stays: pl.DataFrame, facts: pl.DataFrame, key: str, name: str) -> pl.DataFrame:
    """Fill the stays' gaps from what is said of their admission or their patient."""
    stays = stays.join(facts, on=key, how="left", suffix="_shared")
    one_stay = pl.len().over(key) == 1
    one_admission = pl.coalesce("admission_id", "stay_id").n_unique().over(key) == 1
    has_outcome = pl.col("onset_shared").is_not_null() | pl.col("label_shared")
    if (doubtful := stays.filter(has_outcome, ~one_admission)).height:
        raise InputError(
            f'{name}: patient "{doubtful[key].min()!s}" has sepsis and several admissions, and the table does not say '
            'in which. Add an "encounter_id" column to it.'
        )
    applies = dict.fromkeys(_FACTS, pl.lit(True)) | dict.fromkeys(_OF_ONE_ADMISSION, one_admission)
    applies |= dict.fromkeys(_OF_ONE_STAY, one_stay) | dict.fromkeys(["label", "has_onset"], pl.lit(True))
    # Rows that name only the patient may be from outside the stay, so they do not bound it.
    applies |= dict.fromkeys(["first_time", "last_time", "listed"], pl.lit(False))
    return stays.select(
        *IDS, *(pl.coalesce(fact, pl.when(when).then(f"{fact}_shared")) for fact, when in applies.items())
    )
