"""Any maker's table of scores, checked and put in the one shape that the metrics read."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from tocsin.arrays import Integers, offsets
from tocsin.cohort.outcomes import EPISODE, HORIZON_HOURS
from tocsin.dictionary import plain
from tocsin.errors import InputError
from tocsin.evaluation.reading.cells import STATUS
from tocsin.evaluation.reading.notes import Caution
from tocsin.evaluation.reading.options import ScoreOptions
from tocsin.evaluation.reading.outcomes import check_label_is_early, from_reference, with_known_outcome, with_labels
from tocsin.evaluation.reading.reference import Reference
from tocsin.evaluation.reading.rows import read_rows
from tocsin.evaluation.reading.stays import OF_A_STAY, describe_stays
from tocsin.evaluation.reading.timeline import CARRIED_HOURS
from tocsin.evaluation.reading.unscored import count_unscored

__all__ = ["STATUS", "ScoreOptions", "ScoreTable", "read_scores", "read_together", "renumbered", "stay_starts"]

_NO_OPTIONS = ScoreOptions()


@dataclass(frozen=True)
class ScoreTable:
    """`hours` is in order of `stay` and `hour`. `stay` numbers the stays, and `patient` the patients, from 0.

    `label` follows from `onset_hour`. `own_label` is the table's, in the stays for which it gave nothing else.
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


def stay_starts(hours: pl.DataFrame) -> Integers:
    """The row at which each stay starts, followed by the number of rows."""
    return offsets(hours["stay"].rle().struct.field("len").to_numpy())


def _read(
    source: Any, label_lead: float | None, needs_outcome: bool, options: ScoreOptions, given: Reference | None
) -> ScoreTable:
    if label_lead is not None and not 0 <= label_lead <= 1000:
        raise InputError(f"--label-lead must be 0 to 1,000 hours, not {label_lead:g}.")
    notes: list[str] = []
    rows = read_rows(source, options, needs_outcome, given, notes)
    hours, reference = rows.hours.with_columns(stay=pl.col("stay_id").rle_id()), rows.reference
    flow, hides_sepsis = [("with a score", _count(hours))], False
    if reference and given is None and (unscored := count_unscored(reference, hours["stay_id"])).stays:
        flow.insert(0, ("in --cohort or --labels", flow[0][1] + unscored.stays))
        notes.append(unscored.caution)
        hides_sepsis = unscored.hides_sepsis
    if reference:
        hours = _with_reference(hours, reference, notes)
    if "news2" in hours and hours["news2"].has_nulls():
        hours = hours.with_columns(pl.col("news2").forward_fill(CARRIED_HOURS).over("stay"))

    lead: float = HORIZON_HOURS
    if "label" in hours or "onset_hour" in hours:
        if "present_on_admission" in hours:
            hours = hours.filter(~pl.col("present_on_admission").any().over("stay"))
            _step(flow, "without sepsis on admission", hours, notes, "had, or may have had, sepsis on admission")
        hours = with_known_outcome(hours, rows.name)
        _step(flow, "with a known outcome", hours, notes, "have no known outcome")
        if reference and reference.outcomes:
            hours = hours.drop("label")
        elif label_lead is None and "label" in hours:
            check_label_is_early(hours, rows.roles["label"], rows.name)
        hours, lead = with_labels(hours, label_lead, notes)
    hours = _unseen(hours, flow, notes)

    hours = _with_abstention(hours, notes).with_columns(pl.col("stay").rle_id())
    stays = describe_stays(hours, reference, options.groups)
    of_stays = [column for column in ("patient", "setting") if column in stays]
    hours = hours.drop(OF_A_STAY, strict=False).with_columns(stays[of_stays][hours["stay"]])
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
    return ScoreTable(hours, stays, notes, flow, lead, hides_sepsis, rows.columns, rows.is_timed, reference)


def _with_reference(hours: pl.DataFrame, reference: Reference, notes: list[str]) -> pl.DataFrame:
    if reference.news2 is not None and "news2" not in hours:
        hours = hours.join(reference.news2, on=["stay_id", "hour"], how="left", maintain_order="left")
    if reference.outcomes:
        notes.append(reference.outcomes)
        return from_reference(hours, reference)
    lacking = [column for column in EPISODE if column not in hours and reference.stays[column].count()]
    return hours.join(reference.stays.select("stay_id", *lacking), on="stay_id", how="left", maintain_order="left")


def _count(hours: pl.DataFrame) -> int:
    return len(stay_starts(hours)) - 1


def _step(flow: list[tuple[str, int]], step: str, hours: pl.DataFrame, notes: list[str], why: str) -> None:
    if lost := flow[-1][1] - _count(hours):
        notes.append(f"{lost:,} stays {why} and are left out.")
    flow.append((step, _count(hours)))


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


def _unseen(hours: pl.DataFrame, flow: list[tuple[str, int]], notes: list[str]) -> pl.DataFrame:
    if "seen_in_training" not in hours or not hours["seen_in_training"].any():
        return hours
    others = hours.filter(~pl.col("seen_in_training").any().over("stay"))
    if others.is_empty():
        notes.insert(0, Caution("The model was trained on every one of these stays, so these figures flatter it."))
        return hours
    notes.insert(0, f"{_count(hours) - _count(others):,} stays that the model was trained on are left out.")
    flow.append(("that the model was not trained on", _count(others)))
    return others
