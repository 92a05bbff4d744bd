"""A score table as it was saved, down to a row for each hour of each stay."""

from functools import partial
from typing import Any, NamedTuple

import polars as pl

from tocsin.cohort.hours import MAX_STAY_HOURS
from tocsin.cohort.outcomes import EPISODE
from tocsin.dictionary import plain
from tocsin.errors import InputError
from tocsin.evaluation.batches import selected
from tocsin.evaluation.reading.cells import TIMES
from tocsin.evaluation.reading.clock import with_times
from tocsin.evaluation.reading.columns import HOW_TO_NAME, IDS, count_known, find_roles
from tocsin.evaluation.reading.notes import Caution
from tocsin.evaluation.reading.options import ScoreOptions
from tocsin.evaluation.reading.reference import Reference, refer_to, refer_to_own
from tocsin.evaluation.reading.runs import LAST_HOUR, OF_AN_HOUR, read_runs, unroll
from tocsin.evaluation.reading.timeline import every_hour, from_times, matching_id, spans_of, without_gaps
from tocsin.sources.tables import Table, read_tables

_HOUR = pl.col("hour")

# No further group may take the name of a column that is worked out.
_RESERVED = (*TIMES, "stay", "patient", "septic", "abstain", "own_label", "has_outcome", "first_row", "row_count")


class Origin(NamedTuple):
    name: str
    roles: dict[str, str]
    columns: list[str]  # As the table has them.
    reference: Reference | None
    is_timed: bool  # Its hours were worked out from times.


def open_scores(source: Any, options: ScoreOptions) -> Table:
    known = partial(count_known, chosen=options.columns)
    return max(read_tables(source, known), key=lambda table: known(table.columns))


def read_rows(
    source: Any, options: ScoreOptions, needs_outcome: bool, reference: Reference | None, notes: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame, Origin]:
    """The hours and the stays, in order of `stay`, which follows `stay_id`.

    Given a `reference`, the table is put on its hours, and the options say no more about stays.
    """
    table = open_scores(source, options)
    columns, name = table.columns, table.name
    roles = _roles(columns, options, name, notes)
    # Times of onset say more than a label beside them.
    has_outcome = "onset_hour" in roles or ("label" in roles and "onset" not in roles)
    is_from_elsewhere = options.labels is not None or options.definition is not None
    is_from_elsewhere |= not has_outcome and (options.cohort is not None or "onset" in roles)
    _check_roles(roles, has_outcome or is_from_elsewhere or not needs_outcome, columns, name)
    rows, scores = read_runs(table, roles, goes_by_time=bool(reference and reference.starts_at_first_score))
    rows = _with_ids(rows, columns, roles, name)
    if {"hour", "time", "date"}.isdisjoint(rows.columns):
        _check_order_is_enough(rows, is_from_elsewhere, name, notes)

    known_clock = reference.clock if reference else options.cohort.provenance.clock if options.cohort else None
    rows, clock = with_times(rows, roles, known_clock, name, options.settings)
    if reference is None and options.cohort:
        reference = refer_to(options.cohort, options, is_from_elsewhere, with_news2="news2" not in rows)
    elif reference is None and (clock != "offsets" or "hour" not in rows or is_from_elsewhere):
        reference = refer_to_own(rows, clock, name, options, is_from_elsewhere)
    if reference and reference.starts_at_first_score and "time" in rows:
        rows = rows.drop("hour", strict=False)

    are_known = options.cohort is not None
    rows = rows.drop(column for column in TIMES if column in rows and (column != "time" or "hour" in rows))
    is_timed = "hour" not in rows
    if reference and is_timed:
        rows = _numbered(from_times(rows, reference.stays, are_known, name, notes).drop("time"))
        stays = _stays(rows, options)
        hours = every_hour(unroll(rows, scores), spans_of(stays, reference.stays), are_known, name)
    else:
        known = reference.stays if reference and are_known else None
        if known is not None and matching_id(rows["stay_id"], known, name) != "stay_id":
            raise InputError(
                f"{name}: its ids are those of admissions or patients in --cohort, so its hours cannot be placed. Give "
                "times in their place."
            )
        rows = _numbered(rows.sort("stay_id", "hour"))
        _check_runs(rows, name)
        stays = _stays(rows, options)
        hours = without_gaps(unroll(rows, scores), None if known is None else spans_of(stays, known), name, notes)
    _check_values(hours, stays, name)
    return hours, stays, Origin(name, roles, columns, reference, is_timed)


def _check_roles(roles: dict[str, str], has_outcome: bool, columns: list[str], name: str) -> None:
    needs = {"risk": "risk" in roles, "outcome (label or onset_hour)": has_outcome}
    if lacking := [what for what, has in needs.items() if not has]:
        raise InputError(
            f"{name}: there is no {' and no '.join(lacking)} column. It has: {', '.join(columns[:40])}. "
            f"{HOW_TO_NAME} Outcomes can also come from --labels or --cohort."
        )


def _check_order_is_enough(rows: pl.DataFrame, has_timed_outcomes: bool, name: str, notes: list[str]) -> None:
    """For a table with no hour and no time."""
    if rows["stay_id"].n_unique() == rows.height:
        return
    if has_timed_outcomes:
        raise InputError(
            f"{name}: there is no hour or time column to set scores against onsets. Name it with --column time=NAME."
        )
    notes.append(Caution("There is no hour column, so each stay's rows are taken as its hours 1, 2, 3 and on."))


def _roles(columns: list[str], options: ScoreOptions, name: str, notes: list[str]) -> dict[str, str]:
    roles = find_roles(columns, options.columns, name)
    renamed = [f'"{column}" as {role}' for role, column in roles.items() if plain(column) != plain(role)]
    if renamed:
        notes.append(f"Columns read under other names: {', '.join(renamed)}.")
    by_name = {plain(column): column for column in columns}
    return {
        group: by_name[plain(group)] for group in options.groups if plain(group) in by_name and group not in _RESERVED
    } | roles


def _with_ids(rows: pl.DataFrame, columns: list[str], roles: dict[str, str], name: str) -> pl.DataFrame:
    """The narrowest id is the stay's."""
    if ids := [role for role in IDS if role in rows]:
        if blank := rows.filter(pl.col(ids[0]).is_null())["row_count"].sum():
            raise InputError(f'{name}: {blank:,} rows have no stay_id (column "{roles[ids[0]]}").')
        return rows.with_columns(stay_id=ids[0]).drop("admission_id", strict=False)
    # An unknown column may be the id, and hours taken for patients would make every interval too narrow.
    if roles.keys() & {"hour", "time"} or set(columns) - set(roles.values()):
        raise InputError(f"{name}: there is no stay_id column. It has: {', '.join(columns[:40])}. {HOW_TO_NAME}")
    return rows.with_columns(stay_id=pl.int_range(pl.len()).cast(pl.String))


def _numbered(runs: pl.DataFrame) -> pl.DataFrame:
    return runs.with_columns(stay=pl.col("stay_id").rle_id())


def _stays(runs: pl.DataFrame, options: ScoreOptions) -> pl.DataFrame:
    """What the runs say of each stay. A flag that sets a stay aside does so from any row."""
    of_runs = {"stay", "hour", "first_row", "row_count", *set(OF_AN_HOUR).difference(options.groups)}
    flags = {"present_on_admission": pl.max, "seen_in_training": pl.max, "onset_known": pl.min}
    return runs.group_by("stay", maintain_order=True).agg(
        flags[column](column) if column in flags else pl.col(column).first(ignore_nulls=True)
        for column in runs.columns
        if column not in of_runs
    )


def _check_runs(runs: pl.DataFrame, name: str) -> None:
    faults = {
        "hour is missing, or too large": ~((_HOUR >= -MAX_STAY_HOURS) & (LAST_HOUR <= MAX_STAY_HOURS)).fill_null(False),
        "an hour appears twice": (pl.col("stay").diff() == 0) & (LAST_HOUR.shift() >= _HOUR),
    }
    for column in ("onset_hour", *EPISODE):
        if column in runs:
            faults[f"{column} differs between rows"] = pl.col(column).max().over("stay") != pl.col(column)
    for fault, is_faulty in faults.items():
        _refuse(runs.filter(is_faulty)["stay_id"], fault, name)


def _check_values(hours: pl.DataFrame, stays: pl.DataFrame, name: str) -> None:
    if not hours["risk"].count():
        _refuse(stays["stay_id"], "risk is missing throughout", name)
    faults = {"risk is infinite": pl.col("risk").is_infinite()}
    if "status" in hours:
        faults["status is missing"] = pl.col("status").is_null() & pl.col("risk").is_not_null()
    for fault, is_faulty in faults.items():
        _refuse(stays["stay_id"].gather(pl.concat(selected(hours, is_faulty, "stay"))["stay"].head(1)), fault, name)
    for column in ("onset_hour", *EPISODE):
        if column in stays:
            _refuse(stays["stay_id"].filter(stays[column].is_infinite()), f"{column} is infinite", name)


def _refuse(stay_ids: pl.Series, fault: str, name: str) -> None:
    if len(stay_ids):
        raise InputError(f'{name}, stay "{stay_ids[0]}": {fault}.')
