"""Any maker's table of hourly scores, checked and put in the one shape that the metrics read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from tocsin.arrays import Integers, offsets
from tocsin.cohort.hours import MAX_STAY_HOURS
from tocsin.cohort.outcomes import HORIZON_HOURS, is_positive
from tocsin.dictionary import plain
from tocsin.errors import InputError
from tocsin.sources.cells import as_flag, as_id, filled
from tocsin.sources.tables import read_table

STATUS = pl.Enum(["low", "high", "indeterminate"])

_EPISODE = ("suspicion_hour", "culture_hour", "antibiotic_hour", "lactate_hour")
_IDS = ("stay_id", "patient_id")
_NUMBERS = ("hour", "risk", "onset_hour", "news2", *_EPISODE)
_FLAGS = ("label", "alert", "onset_known", "seen_in_training", "accepted")
_COLUMNS = {plain(name): name for name in (*_IDS, *_NUMBERS, *_FLAGS, "status", "setting")}
_DROPPED_IF_EMPTY = ("patient_id", "news2", "status", "alert", "accepted", "setting", *_EPISODE)

_HOUR, _ONSET, _LABEL = pl.col("hour"), pl.col("onset_hour"), pl.col("label")


class ScoreTable(NamedTuple):
    """`hours` is in order of `stay` and `hour`. `stay` numbers the stays, and `patient` the patients, from 0.

    `label` follows from `onset_hour`. `own_label` is the table's, in the stays for which it gave nothing else.
    """

    hours: pl.DataFrame
    notes: list[str]


def read_scores(source: Any, label_lead: float | None, needs_outcome: bool = True) -> ScoreTable:
    """A table that needs no outcome and has none comes back without `label` and `onset_hour`."""
    table, name = read_table(source, _known_names)
    hours = _typed(table, name, needs_outcome)
    notes: list[str] = []
    if "hour" not in hours:
        hours = hours.with_columns(hour=pl.int_range(1, pl.len() + 1).over("stay_id"))
        notes.append("There is no hour column, so each stay's rows are taken as its hours 1, 2, 3 and on.")
    hours = hours.sort("stay_id", "hour").with_columns(stay=pl.col("stay_id").rle_id())
    _check_rows(hours, name)
    hours = hours.cast({"hour": pl.Int32})
    if "label" in hours or "onset_hour" in hours:
        hours = _with_outcomes(hours, label_lead, name, notes)
    hours = _with_abstention(_unseen(hours, notes), notes)

    patient = pl.coalesce("patient_id", "stay_id") if "patient_id" in hours else pl.col("stay_id")
    stays = hours.group_by("stay", maintain_order=True).agg(patient.first().alias("patient"))
    hours = hours.join(stays.with_columns(pl.col("patient").rank("dense") - 1), on="stay", maintain_order="left")
    return ScoreTable(hours.drop("patient_id", strict=False), notes)


def renumbered(hours: pl.DataFrame) -> pl.DataFrame:
    """Some of a table's hours, with their patients numbered from 0 again, as resampling needs."""
    return hours.with_columns(pl.col("patient").rank("dense") - 1)


def stay_starts(hours: pl.DataFrame) -> Integers:
    """The row at which each stay starts, followed by the number of rows."""
    return offsets(hours["stay"].rle().struct.field("len").to_numpy())


def _known_names(cells: Sequence[str]) -> int:
    return sum(plain(cell) in _COLUMNS for cell in cells)


def _typed(table: pl.DataFrame, name: str, needs_outcome: bool) -> pl.DataFrame:
    found = {_COLUMNS[plain(column)]: column for column in table.columns if plain(column) in _COLUMNS}
    lacking = [column for column in ("stay_id", "risk") if column not in found]
    if needs_outcome and not found.keys() & {"label", "onset_hour"}:
        lacking.append("outcome (label or onset_hour)")
    if lacking:
        raise InputError(
            f"{name}: there is no {' and no '.join(lacking)} column. It has: {', '.join(table.columns[:40])}."
        )

    columns = []
    for role, column in found.items():
        cells = table[column]
        if cells.dtype.is_nested():
            raise InputError(f'{name}, column "{column}": holds {cells.dtype}, not text or numbers.')
        if role in _IDS:
            columns.append(as_id(cells).alias(role))
        elif role in _NUMBERS and cells.dtype.is_numeric():
            columns.append(cells.cast(pl.Float64).fill_nan(None).alias(role))
        else:
            columns.append(_from_text(table.select(filled(column)).to_series(), role, name))
    typed = pl.DataFrame(columns).filter(pl.any_horizontal(pl.all().is_not_null()))
    if typed.is_empty():
        raise InputError(f"{name}: the table has no rows.")
    return typed.drop(role for role in _DROPPED_IF_EMPTY if role in typed and not typed[role].count())


def _from_text(text: pl.Series, role: str, name: str) -> pl.Series:
    if role == "setting":
        return text.str.to_lowercase().alias(role)
    if role in _FLAGS:
        values, expected = as_flag(text), "0 or 1"
    elif role in _NUMBERS:
        values, expected = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False), "a number"
    else:
        values, expected = text.str.to_lowercase().cast(STATUS, strict=False), "low, high or indeterminate"
    if values.count() < text.count():
        wrong = text.filter(values.is_null()).drop_nulls()[0]
        raise InputError(f'{name}, column "{text.name}": "{wrong[:40]}" is not {expected}.')
    return values.alias(role)


def _check_rows(hours: pl.DataFrame, name: str) -> None:
    if hours["stay_id"].has_nulls():
        raise InputError(f"{name}: {hours['stay_id'].null_count():,} rows have no stay_id.")
    same_stay = pl.col("stay").diff() == 0
    faults = {
        "risk is missing or infinite": ~pl.col("risk").is_finite().fill_null(False),
        "hour is not a whole number of hours": ~((_HOUR.round() == _HOUR) & (_HOUR.abs() <= MAX_STAY_HOURS)).fill_null(
            False
        ),
        "an hour appears twice": same_stay & (_HOUR.diff() == 0),
    }
    if "status" in hours:
        faults["status is missing"] = pl.col("status").is_null()
    for column in ("onset_hour", *_EPISODE):
        if column in hours:
            faults[f"{column} differs between rows"] = pl.col(column).max().over("stay") != pl.col(column)
            faults[f"{column} is infinite"] = pl.col(column).is_infinite()
    for fault, is_faulty in faults.items():
        if (stay := hours.select(pl.col("stay_id").filter(is_faulty).first()).item()) is not None:
            raise InputError(f'{name}, stay "{stay}": {fault}.')


def _with_outcomes(hours: pl.DataFrame, label_lead: float | None, name: str, notes: list[str]) -> pl.DataFrame:
    has_onsets = "onset_hour" in hours
    onset = _ONSET.max().over("stay") if has_onsets else pl.lit(None, pl.Float64)
    hours = hours.with_columns(onset_hour=onset, own_label=pl.lit(None, pl.Boolean))
    if label_lead is None:
        label_lead = _own_lead(hours)
    if "label" in hours:
        has_outcome = (_LABEL.count() + _ONSET.count()).over("stay") > 0
        if unknown := hours.filter(~has_outcome)["stay"].n_unique():
            notes.append(f"{unknown:,} stays have no known outcome and are left out.")
        only_label = _ONSET.is_null() & _LABEL.any().over("stay") if has_onsets else pl.lit(True)
        hours = hours.filter(has_outcome).with_columns(own_label=pl.when(only_label).then(_LABEL))
        if hours.select((_LABEL & _ONSET.is_null()).any()).item():
            notes.append(f"Onset is taken as {label_lead:g} hours after label first turns 1 (--label-lead).")
            hours = hours.with_columns(_ONSET.fill_null(_HOUR.filter(_LABEL).min().over("stay") + label_lead))
        if differing := hours.select((is_positive(label_lead) != _LABEL).sum()).item():
            notes.append(
                f"Hours count as positive from {label_lead:g} hours before onset (--label-lead), which differs "
                f"from the table's own label in {differing:,} of them."
            )
    if hours.is_empty():
        raise InputError(f"{name}: no stay has a known outcome: label is empty throughout.")
    known = ~is_positive(label_lead, _HOUR.first().over("stay"))
    if "onset_known" in hours:
        known &= pl.col("onset_known").fill_null(True) | _ONSET.is_null()
    return hours.with_columns(label=is_positive(label_lead), onset_known=known)


def _own_lead(hours: pl.DataFrame) -> float:
    """How long before onset the table's label turns 1, if it shows that and always alike."""
    if "label" not in hours:
        return HORIZON_HOURS
    turns = _LABEL & ~_LABEL.shift() & (pl.col("stay").diff() == 0) & (_HOUR.diff() == 1)
    leads = hours.select((_ONSET - _HOUR).filter(turns).drop_nulls().unique()).to_series()
    return float(leads[0]) if len(leads) == 1 and leads[0] >= 0 else HORIZON_HOURS


def _with_abstention(hours: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    abstain = pl.col("status") == "indeterminate" if "status" in hours else pl.lit(False)
    if "accepted" not in hours:
        return hours.with_columns(abstain=abstain)
    rejected = ~hours["accepted"].fill_null(True)
    notes.append(f"The {rejected.sum():,} hours in which accepted is 0 are taken as indeterminate.")
    if "status" in hours:
        hours = hours.with_columns(status=pl.when(rejected).then(pl.lit("indeterminate", STATUS)).otherwise("status"))
    return hours.with_columns(abstain=abstain | rejected)


def _unseen(hours: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    if "seen_in_training" not in hours or not hours["seen_in_training"].any():
        return hours
    seen = pl.col("seen_in_training").any().over("stay")
    others = hours.filter(~seen)
    if others.is_empty():
        notes.insert(0, "The model was trained on every one of these stays, so these figures flatter it.")
        return hours
    notes.insert(0, f"{hours.filter(seen)['stay'].n_unique():,} stays that the model was trained on are left out.")
    return others
