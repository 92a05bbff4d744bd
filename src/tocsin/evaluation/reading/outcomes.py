"""Each stay's onset and each hour's label, from the table's own outcomes or from its stays'."""

import polars as pl

from tocsin.cohort.outcomes import EPISODE, HORIZON_HOURS, is_positive
from tocsin.dictionary import plain
from tocsin.errors import InputError
from tocsin.evaluation.batches import EVERY_HOUR, by_stay, holds_throughout, of_its_stay, selected, with_columns
from tocsin.evaluation.reading.notes import Caution
from tocsin.evaluation.reading.reference import Reference

_HOUR, _ONSET, _LABEL = pl.col("hour"), pl.col("onset_hour"), pl.col("label")
_OUTCOME = ("onset_hour", "onset_known", "present_on_admission", *EPISODE)
_TURNS = _LABEL & ~_LABEL.shift() & (pl.col("stay").diff() == 0)


def from_reference(stays: pl.DataFrame, reference: Reference) -> pl.DataFrame:
    """The reference's outcomes in place of the table's own."""
    theirs = reference.stays.select("stay_id", *_OUTCOME, has_outcome=pl.col("septic").is_not_null())
    theirs = theirs.cast(dict.fromkeys(("onset_hour", *EPISODE), pl.Float64))
    stays = stays.drop(_OUTCOME, strict=False).join(theirs, on="stay_id", how="left", maintain_order="left")
    return stays.drop(column for column in (*EPISODE, "present_on_admission") if not stays[column].count())


def with_known_outcome(hours: pl.DataFrame, stays: pl.DataFrame, name: str) -> pl.DataFrame:
    """Those stays. With onsets alone, a stay that has none is not septic."""
    if "label" in hours:
        labelled = by_stay(hours, has_outcome=_LABEL.count() > 0)
        stays = stays.join(labelled, on="stay", maintain_order="left")
    if "has_outcome" in stays:
        has_onset = _ONSET.is_not_null() if "onset_hour" in stays else False
        stays = stays.filter(pl.col("has_outcome") | has_onset).drop("has_outcome")
    if stays.is_empty():
        raise InputError(f"{name}: no stay has a known outcome.")
    return stays


def with_labels(
    hours: pl.DataFrame, stays: pl.DataFrame, label_lead: float | None, notes: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame, float]:
    """Both with `onset_hour` and `onset_known`, and the hours with `label` and `own_label`; and the label's lead."""
    has_onsets, own_label = "onset_hour" in stays, pl.lit(None, pl.Boolean)
    stays = stays if has_onsets else stays.with_columns(onset_hour=pl.lit(None, pl.Float64))
    lead = _own_lead(hours, stays) if label_lead is None else label_lead
    if "label" in hours:
        turned = by_stay(hours, hour=pl.when(_LABEL).then(_HOUR).min())["hour"]
        only_label = stays["onset_hour"].is_null() & turned.is_not_null()
        own_label = pl.when(of_its_stay(only_label)).then(_LABEL) if has_onsets else _LABEL
        if only_label.any():
            notes.append(Caution(f"Onset is taken as {lead:g} hours after label first turns 1 (--label-lead)."))
            stays = stays.with_columns(_ONSET.fill_null(turned + lead))

    known = ~is_positive(lead, pl.lit(by_stay(hours, hour=_HOUR.first())["hour"]))
    if "onset_known" in stays:
        known &= pl.col("onset_known").fill_null(True) | _ONSET.is_null()
    stays = stays.with_columns(onset_known=known)
    hours = hours.with_columns(column.gather(hours["stay"]) for column in stays["onset_hour", "onset_known"])
    if "label" in hours and (
        differing := sum(part.item() for part in selected(hours, EVERY_HOUR, (is_positive(lead) != _LABEL).sum()))
    ):
        notes.append(
            f"Hours count as positive from {lead:g} hours before onset (--label-lead), which differs "
            f"from the table's own label in {differing:,} of them."
        )
    return with_columns(hours, label=is_positive(lead), own_label=own_label), stays, lead


def check_label_is_early(hours: pl.DataFrame, column: str, name: str) -> None:
    """A column called "sepsis" may well turn 1 at onset itself. Moving onset later would flatter the score."""
    if "label" not in plain(column) and not holds_throughout(hours, EVERY_HOUR, ~_TURNS):
        raise InputError(
            f'{name}, column "{column}": say how many hours before onset it turns 1, with --label-lead. '
            "If it turns 1 at onset, that is --label-lead 0."
        )


def _own_lead(hours: pl.DataFrame, stays: pl.DataFrame) -> float:
    """How long before onset the table's label turns 1, if it shows that and always alike."""
    if "label" not in hours:
        return HORIZON_HOURS
    turns = selected(hours, _TURNS & (_HOUR.diff() == 1), lead=of_its_stay(stays["onset_hour"]) - _HOUR)
    leads = pl.concat(turns)["lead"].drop_nulls().unique()
    return float(leads[0]) if len(leads) == 1 and leads[0] >= 0 else HORIZON_HOURS
