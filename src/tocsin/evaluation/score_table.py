"""Any maker's table of scores, checked and put in the one shape that the metrics read."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from tocsin.cohort.outcomes import EPISODE, HORIZON_HOURS
from tocsin.dictionary import plain
from tocsin.errors import InputError
from tocsin.evaluation.batches import batches, by_stay, with_columns
from tocsin.evaluation.reading.cells import STATUS
from tocsin.evaluation.reading.notes import Caution
from tocsin.evaluation.reading.options import ScoreOptions
from tocsin.evaluation.reading.outcomes import check_label_is_early, from_reference, with_known_outcome, with_labels
from tocsin.evaluation.reading.reference import Reference
from tocsin.evaluation.reading.rows import read_rows
from tocsin.evaluation.reading.stays import describe_stays
from tocsin.evaluation.reading.timeline import CARRIED_HOURS
from tocsin.evaluation.reading.unscored import count_unscored

__all__ = ["ScoreOptions", "ScoreTable", "read_scores", "read_together", "renumbered"]

_NO_OPTIONS = ScoreOptions()


@dataclass(frozen=True)
class ScoreTable:
    """`hours` is in order of `stay` and `hour`. `stay` numbers the stays, and `patient` the patients, from 0.

    `label` follows from `onset_hour`. `own_label` is the table's, in the stays for which it gave nothing else.
    What else holds for a whole stay is in `stays` alone, which keeps an hour to some 35 bytes.
    """

    hours: pl.DataFrame
    stays: pl.DataFrame  # A row for each `stay`, in order, with its outcome and groups.
    notes: list[str]
    flow: list[tuple[str, int]]  # The stays left after each step.
    label_lead: float
    hides_sepsis: bool  # The stays that have no score are septic more often than chance allows.
    columns: list[str]  # As the table has them.
    is_timed: bool  # Its hours were worked out from times.
    reference: Reference | None

    def hours_with(self, *facts: str) -> pl.DataFrame:
        """With those of these columns of `stays` that there are."""
        return self.hours.with_columns(
            self.stays[fact].gather(self.hours["stay"]) for fact in facts if fact in self.stays
        )


def read_scores(
    source: Any, label_lead: float | None = None, needs_outcome: bool = True, options: ScoreOptions = _NO_OPTIONS
) -> ScoreTable:
    """A table that needs no outcome and has none comes back without `label` and `onset_hour`."""
    table = _read(source, label_lead, needs_outcome, options, None)
    _check_columns_used(options, [table])
    return table


def read_together(sources: list[Any], label_lead: float | None, options: ScoreOptions) -> list[ScoreTable]:
    """Tables of the same stays. The first has the outcomes, and sets the hours for any that have only times."""
    first = _read(sources[0], label_lead, True, options, None)
    bare = replace(options, labels=None, definition=None)
    tables = [first, *(_read(source, label_lead, False, bare, first.reference) for source in sources[1:])]
    _check_columns_used(options, tables)
    is_guessed = any(table.reference and table.reference.starts_at_first_score for table in tables)
    if is_guessed and len({table.is_timed for table in tables}) > 1:
        raise InputError(
            "One table has times and another only hours, and nothing says when each stay began. Give --cohort, or "
            "times in both."
        )
    return tables


def _check_columns_used(options: ScoreOptions, tables: list[ScoreTable]) -> None:
    there = {plain(column) for table in tables for column in table.columns}
    if absent := [column for column in options.columns.values() if column and plain(column) not in there]:
        raise InputError(
            f'--column: there is no column "{absent[0]}". The table has: {", ".join(tables[-1].columns[:40])}.'
        )


def renumbered(hours: pl.DataFrame) -> pl.DataFrame:
    """Some of a table's hours, with their patients numbered from 0 again, as resampling needs."""
    return hours.with_columns(pl.col("patient").rank("dense") - 1)


def _read(
    source: Any, label_lead: float | None, needs_outcome: bool, options: ScoreOptions, given: Reference | None
) -> ScoreTable:
    if label_lead is not None and not 0 <= label_lead <= 1000:
        raise InputError(f"--label-lead must be 0 to 1,000 hours, not {label_lead:g}.")
    notes: list[str] = []
    hours, stays, origin = read_rows(source, options, needs_outcome, given, notes)
    hours, stays = _only(hours, stays.join(by_stay(hours, rows=pl.len()), on="stay", how="semi", maintain_order="left"))
    reference, flow, hides_sepsis = origin.reference, [("with a score", stays.height)], False
    if reference and given is None and (unscored := count_unscored(reference, stays["stay_id"])).stays:
        flow.insert(0, ("in --cohort or --labels", flow[0][1] + unscored.stays))
        notes.append(unscored.caution)
        hides_sepsis = unscored.hides_sepsis
    if reference:
        hours, stays = _with_reference(hours, stays, reference, notes)
    if "news2" in hours and hours["news2"].has_nulls():
        hours = with_columns(hours, news2=pl.col("news2").forward_fill(CARRIED_HOURS).over("stay"))

    lead: float = HORIZON_HOURS
    if "label" in hours or "onset_hour" in stays:
        if "present_on_admission" in stays:
            stays = stays.filter(~pl.col("present_on_admission").fill_null(False))
            _step(flow, "without sepsis on admission", stays, notes, "had, or may have had, sepsis on admission")
        hours, stays = _only(hours, with_known_outcome(hours, stays, origin.name))
        _step(flow, "with a known outcome", stays, notes, "have no known outcome")
        if label_lead is None and "onset_hour" not in stays:
            check_label_is_early(hours, origin.roles["label"], origin.name)
        hours, stays, lead = with_labels(hours, stays, label_lead, notes)
    hours, stays = _only(hours, _unseen(stays, flow, notes))

    stays = describe_stays(stays, reference, options.groups)
    hours = _with_abstention(hours, notes).with_columns(stays["patient"].gather(hours["stay"]))
    if (
        "septic" in stays
        and hours.height > stays.height
        and (early := stays.filter("septic", ~pl.col("onset_known")).height)
    ):
        notes.append(
            Caution(
                f"{early:,} of {stays['septic'].sum():,} septic stays are positive from their first scored hour. "
                "Alerts are not judged in them, so if the score merely started late there, its misses are hidden."
            )
        )
    return ScoreTable(hours, stays, notes, flow, lead, hides_sepsis, origin.columns, origin.is_timed, reference)


def _only(hours: pl.DataFrame, stays: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """These stays and their hours, numbered afresh. `hours` is used up a column at a time, to hold it only once."""
    is_kept = hours["stay"].is_in(stays["stay"].implode())
    if is_kept.all() and stays["stay"][-1] == stays.height - 1:
        return hours, stays
    kept = pl.DataFrame([hours.drop_in_place(column).filter(is_kept) for column in hours.columns])
    return kept.with_columns(pl.col("stay").rle_id()), stays.with_columns(pl.col("stay").rle_id())


def _with_reference(
    hours: pl.DataFrame, stays: pl.DataFrame, reference: Reference, notes: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    if reference.news2 is not None and "news2" not in hours:
        known = stays["stay", "stay_id"].join(reference.news2, on="stay_id").drop("stay_id")
        hours = hours.with_columns(pl.concat(_news2(part, known) for part in batches(hours)))
    if reference.outcomes:
        notes.append(reference.outcomes)
        return hours.drop("label", strict=False), from_reference(stays, reference)
    lacking = [column for column in EPISODE if column not in stays and reference.stays[column].count()]
    episodes = reference.stays.select("stay_id", *lacking)
    return hours, stays.join(episodes, on="stay_id", how="left", maintain_order="left")


def _news2(hours: pl.DataFrame, known: pl.DataFrame) -> pl.Series:
    here = known.filter(pl.col("stay").is_between(hours["stay"][0], hours["stay"][-1])).explode("hour", "news2")
    places = hours["stay", "hour"]
    return places.join(here.cast(places.schema), on=places.columns, how="left", maintain_order="left")["news2"]


def _step(flow: list[tuple[str, int]], step: str, stays: pl.DataFrame, notes: list[str], why: str) -> None:
    if lost := flow[-1][1] - stays.height:
        notes.append(f"{lost:,} stays {why} and are left out.")
    flow.append((step, stays.height))


def _with_abstention(hours: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    abstain = hours["risk"].is_null()
    if abstain.any():
        notes.append(f"{abstain.sum():,} hours have no score. They count as indeterminate, at the lowest score.")
        hours = hours.with_columns(pl.col("risk").fill_null(strategy="min"))
    if "accepted" in hours:
        rejected = ~hours["accepted"].fill_null(True)
        notes.append(f"The {rejected.sum():,} hours in which accepted is 0 are taken as indeterminate.")
        abstain |= rejected
    if "status" not in hours:
        return hours.with_columns(abstain=abstain)
    status = pl.when(abstain).then(pl.lit("indeterminate", STATUS)).otherwise("status")
    return hours.with_columns(status=status, abstain=status == "indeterminate")


def _unseen(stays: pl.DataFrame, flow: list[tuple[str, int]], notes: list[str]) -> pl.DataFrame:
    if "seen_in_training" not in stays or not stays["seen_in_training"].any():
        return stays
    others = stays.filter(~pl.col("seen_in_training").fill_null(False))
    if others.is_empty():
        notes.insert(0, Caution("The model was trained on every one of these stays, so these figures flatter it."))
        return stays
    notes.insert(0, f"{stays.height - others.height:,} stays that the model was trained on are left out.")
    flow.append(("that the model was not trained on", others.height))
    return others
