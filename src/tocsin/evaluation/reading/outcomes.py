"""Each hour's label, from the table's own outcomes or from its stays'."""

import polars as pl

from tocsin.cohort.outcomes import EPISODE, HORIZON_HOURS, is_positive
from tocsin.dictionary import plain
from tocsin.errors import InputError
from tocsin.evaluation.reading.notes import Caution
from tocsin.evaluation.reading.reference import Reference

_HOUR, _ONSET, _LABEL = pl.col("hour"), pl.col("onset_hour"), pl.col("label")
_OUTCOME = ("onset_hour", "onset_known", "present_on_admission", *EPISODE)


def from_reference(hours: pl.DataFrame, reference: Reference) -> pl.DataFrame:
    """The stays' outcomes in place of the table's own. `label` only says, as yet, whether there is one."""
    stays = reference.stays.select("stay_id", *_OUTCOME, label=pl.when(pl.col("septic").is_not_null()).then(False))
    stays = stays.cast(dict.fromkeys(("onset_hour", *EPISODE), pl.Float64))
    hours = hours.drop("label", *_OUTCOME, strict=False).join(stays, on="stay_id", how="left", maintain_order="left")
    return hours.drop(column for column in (*EPISODE, "present_on_admission") if not hours[column].count())


def with_known_outcome(hours: pl.DataFrame, name: str) -> pl.DataFrame:
    if "label" in hours:
        stated = _LABEL.count() + (_ONSET.count() if "onset_hour" in hours else 0)
        hours = hours.filter(stated.over("stay") > 0)
    if hours.is_empty():
        raise InputError(f"{name}: no stay has a known outcome.")
    return hours


def with_labels(hours: pl.DataFrame, label_lead: float | None, notes: list[str]) -> tuple[pl.DataFrame, float]:
    """With `label`, `own_label`, `onset_hour` and `onset_known`; and how long before onset the label turns 1."""
    has_onsets = "onset_hour" in hours
    onset = _ONSET.max().over("stay") if has_onsets else pl.lit(None, pl.Float64)
    hours = hours.with_columns(onset_hour=onset, own_label=pl.lit(None, pl.Boolean))
    lead = _own_lead(hours) if label_lead is None else label_lead
    if "label" in hours:
        only_label = _ONSET.is_null() & _LABEL.any().over("stay") if has_onsets else pl.lit(True)
        hours = hours.with_columns(own_label=pl.when(only_label).then(_LABEL))
        if hours.select((_LABEL & _ONSET.is_null()).any()).item():
            notes.append(Caution(f"Onset is taken as {lead:g} hours after label first turns 1 (--label-lead)."))
            hours = hours.with_columns(_ONSET.fill_null(_HOUR.filter(_LABEL).min().over("stay") + lead))
        if differing := hours.select((is_positive(lead) != _LABEL).sum()).item():
            notes.append(
                f"Hours count as positive from {lead:g} hours before onset (--label-lead), which differs "
                f"from the table's own label in {differing:,} of them."
            )
    known = ~is_positive(lead, _HOUR.first().over("stay"))
    if "onset_known" in hours:
        known &= pl.col("onset_known").fill_null(True) | _ONSET.is_null()
    return hours.with_columns(label=is_positive(lead), onset_known=known), lead


def check_label_is_early(hours: pl.DataFrame, column: str, name: str) -> None:
    """A column called "sepsis" may well turn 1 at onset itself. Moving onset later would flatter the score."""
    turns = _LABEL & ~_LABEL.shift() & (pl.col("stay").diff() == 0)
    if "label" not in plain(column) and "onset_hour" not in hours and hours.select(turns.any()).item():
        raise InputError(
            f'{name}, column "{column}": say how many hours before onset it turns 1, with --label-lead. '
            "If it turns 1 at onset, that is --label-lead 0."
        )


def _own_lead(hours: pl.DataFrame) -> float:
    """How long before onset the table's label turns 1, if it shows that and always alike."""
    if "label" not in hours:
        return HORIZON_HOURS
    turns = _LABEL & ~_LABEL.shift() & (pl.col("stay").diff() == 0) & (_HOUR.diff() == 1)
    leads = hours.select((_ONSET - _HOUR).filter(turns).drop_nulls().unique()).to_series()
    return float(leads[0]) if len(leads) == 1 and leads[0] >= 0 else HORIZON_HOURS
