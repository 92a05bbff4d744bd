"""Two score tables, cut down to the hours that they share."""

import polars as pl

from tocsin.errors import InputError
from tocsin.evaluation.batches import batches
from tocsin.evaluation.figures import Score
from tocsin.evaluation.score_table import ScoreTable, renumbered

_SCORE = ("risk", "abstain", "status", "alert")


def align(first: ScoreTable, second: ScoreTable, name: str) -> tuple[Score, Score]:
    """Row for row, both with the first's patients and outcomes. `name` is the second's, for messages."""
    theirs = [column for column in (*_SCORE, "label", "own_label", "onset_hour") if column in second.hours]
    numbers = first.stays["stay_id", "stay"].join(second.stays["stay_id", "stay"], on="stay_id", suffix="_there")

    def in_both(part: pl.DataFrame) -> pl.DataFrame:
        here = numbers.filter(pl.col("stay").is_between(part["stay"][0], part["stay"][-1])).drop("stay_id")
        rows = second.hours.filter(pl.col("stay").is_between(here["stay_there"].min(), here["stay_there"].max()))
        other = rows.select("hour", pl.col(theirs).name.prefix("other_"), stay_there="stay").join(here, on="stay_there")
        shared = part.join(other.drop("stay_there"), on=["stay", "hour"], maintain_order="left")
        return shared.with_columns(differs=_outcomes_differ() if "label" in theirs else False).drop(
            "other_label", "other_own_label", "other_onset_hour", strict=False
        )

    shared = pl.concat(map(in_both, batches(first.hours)))
    if shared.is_empty():
        raise InputError(
            f"{name}: shares no hour of any stay with the first table. Its first row is stay "
            f'"{second.stays["stay_id"][0]}", hour {second.hours["hour"][0]}; the first table\'s is stay '
            f'"{first.stays["stay_id"][0]}", hour {first.hours["hour"][0]}.'
        )
    if len(differing := first.stays["stay_id"].gather(shared["stay"].filter(shared["differs"]).unique().sort())):
        raise InputError(
            f"{name}: its outcomes differ from the first table's in {len(differing):,} stays, such as "
            f'"{differing[0]}". Score both with the same definition and horizon, or drop its label and onset_hour to '
            "use the first's."
        )
    ours = renumbered(shared.select(first.hours.columns))
    scores = {column: shared[f"other_{column}"] for column in _SCORE if column in theirs}
    patients = ours["patient"].n_unique()
    return Score(ours, patients), Score(ours.drop("status", "alert", strict=False).with_columns(**scores), patients)


def _outcomes_differ() -> pl.Expr:
    # An onset worked out from a label depends on which hours its table has, so there the labels are compared.
    has_onsets = pl.col("own_label").is_null() & pl.col("other_own_label").is_null()
    onsets_differ = pl.col("onset_hour").ne_missing(pl.col("other_onset_hour"))
    return pl.when(has_onsets).then(onsets_differ).otherwise(pl.col("label") != pl.col("other_label"))
