"""A score table as it was saved, down to a row for each hour of each stay."""

from typing import Any, NamedTuple

import polars as pl

from tocsin.clinical.sepsis.sheets import times_on_clock
from tocsin.cohort.cohort import Clock
from tocsin.cohort.hours import FIXED_ORIGIN, MAX_STAY_HOURS, hours_after
from tocsin.cohort.outcomes import EPISODE
from tocsin.dictionary import plain
from tocsin.errors import InputError
from tocsin.evaluation.reading.cells import TIMES, typed
from tocsin.evaluation.reading.columns import HOW_TO_NAME, IDS, count_known, find_roles
from tocsin.evaluation.reading.options import ScoreOptions
from tocsin.evaluation.reading.reference import Reference, own_stays, refer_to
from tocsin.evaluation.reading.timeline import by_hour, matching_id
from tocsin.sources.export.times import read_times
from tocsin.sources.tables import read_table

_HOUR = pl.col("hour")


class Rows(NamedTuple):
    hours: pl.DataFrame  # In order of `stay_id` and `hour`.
    name: str
    columns: list[str]  # As the table has them.
    reference: Reference | None


def read_rows(
    source: Any, options: ScoreOptions, needs_outcome: bool, reference: Reference | None, notes: list[str]
) -> Rows:
    """Given a `reference`, the table is put on its hours, and the options say no more about stays."""
    table, name = read_table(source, lambda cells: count_known(cells, options.columns))
    roles = _roles(table.columns, options, name, notes)
    has_outcome = bool(roles.keys() & {"label", "onset_hour"})
    has_other_outcome = options.labels is not None or options.cohort or "onset" in roles
    if lacking := [
        what
        for what, has in {
            "risk": "risk" in roles,
            "outcome (label or onset_hour)": has_outcome or has_other_outcome or not needs_outcome,
        }.items()
        if not has
    ]:
        raise InputError(
            f"{name}: there is no {' and no '.join(lacking)} column. It has: {', '.join(table.columns[:40])}. "
            f"{HOW_TO_NAME} Outcomes can also come from --labels or --cohort."
        )
    rows = _with_ids(typed(table, roles, name), table.columns, roles, name)

    known_clock = reference.clock if reference else options.cohort.provenance.clock if options.cohort else None
    rows, clock = _with_times(rows, roles, known_clock, name, options, notes)
    wants_outcomes = not has_outcome and bool(has_other_outcome)
    if reference is None and options.cohort:
        reference = refer_to(options.cohort, options, wants_outcomes, with_news2="news2" not in rows)
    elif reference is None and (clock != "offsets" or "hour" not in rows or has_other_outcome):
        reference = refer_to(own_stays(rows, clock, name, options.settings), options, wants_outcomes, with_news2=False)

    if reference and "hour" not in rows:
        rows = by_hour(rows, reference.stays, name, notes)
    elif reference and options.cohort and matching_id(rows["stay_id"], reference.stays, name) != "stay_id":
        raise InputError(
            f"{name}: its ids are those of admissions or patients in --cohort, so its hours cannot be placed. Give "
            "times in their place."
        )
    hours = rows.drop(TIMES, strict=False).sort("stay_id", "hour")
    _check(hours, name)
    return Rows(hours.cast({"hour": pl.Int32}), name, table.columns, reference)


def _roles(columns: list[str], options: ScoreOptions, name: str, notes: list[str]) -> dict[str, str]:
    roles = find_roles(columns, options.columns, name)
    renamed = [f'"{column}" as {role}' for role, column in roles.items() if plain(column) != plain(role)]
    if renamed:
        notes.append(f"Columns read under other names: {', '.join(renamed)}.")
    by_name = {plain(column): column for column in columns}
    return {
        group: by_name[plain(group)] for group in options.groups if plain(group) in by_name and group not in TIMES
    } | roles


def _with_ids(rows: pl.DataFrame, columns: list[str], roles: dict[str, str], name: str) -> pl.DataFrame:
    """The narrowest id is the stay's."""
    if ids := [role for role in IDS if role in rows]:
        if blank := rows[ids[0]].null_count():
            raise InputError(f'{name}: {blank:,} rows have no stay_id (column "{roles[ids[0]]}").')
        return rows.with_columns(stay_id=ids[0]).drop("admission_id", strict=False)
    # An unknown column may be the id, and hours taken for patients would make every interval too narrow.
    if roles.keys() & {"hour", "time"} or set(columns) - set(roles.values()):
        raise InputError(f"{name}: there is no stay_id column. It has: {', '.join(columns[:40])}. {HOW_TO_NAME}")
    return rows.with_columns(stay_id=pl.int_range(pl.len()).cast(pl.String))


def _with_times(
    rows: pl.DataFrame, roles: dict[str, str], clock: Clock | None, name: str, options: ScoreOptions, notes: list[str]
) -> tuple[pl.DataFrame, Clock]:
    """With whole hours as `hour`, or else `time` alone. Also the clock that the table's times are on."""
    if "date" in rows:
        time = pl.concat_str("date", "time", separator=" ") if "time" in rows else pl.col("date")
        is_whole = "time" in rows and rows["time"].cast(pl.String).str.contains(r"\d{4}").any()
        rows = (rows if is_whole else rows.with_columns(time=time)).drop("date")
    if "hour" in rows and rows.select((_HOUR.round() != _HOUR).any() & (_HOUR.abs() <= MAX_STAY_HOURS).all()).item():
        if "time" not in rows:
            rows = rows.with_columns(time=hours_after(pl.lit(FIXED_ORIGIN), _HOUR) - FIXED_ORIGIN)
        rows = rows.drop("hour")

    if "time" in rows:
        written = rows["time"].alias(roles.get("time") or roles.get("date") or roles["hour"])
        if "hour" not in rows and written.has_nulls():
            raise InputError(f'{name}, column "{written.name}": {written.null_count():,} rows have no time.')
        clock = clock or read_times(written, name, options.settings).clock
        return rows.with_columns(time=times_on_clock(written, name, clock, options.settings)), clock
    if "hour" not in rows:
        rows = rows.with_columns(hour=pl.int_range(1, pl.len() + 1).over("stay_id"))
        if rows["hour"].max() != 1:
            notes.append("There is no hour column, so each stay's rows are taken as its hours 1, 2, 3 and on.")
    if arrival := next((column for column in ("time_zero", "admitted_at") if column in rows), None):
        clock = clock or read_times(rows[arrival], name, options.settings).clock
        rows = rows.rename({arrival: "time_zero"})
    return rows, clock or "offsets"


def _check(hours: pl.DataFrame, name: str) -> None:
    same_stay = pl.col("stay_id") == pl.col("stay_id").shift()
    faults = {
        "risk is missing throughout": pl.col("risk").is_null().all(),
        "risk is infinite": pl.col("risk").is_infinite(),
        "hour is missing, or too large": ~(_HOUR.abs() <= MAX_STAY_HOURS).fill_null(False),
        "an hour appears twice": same_stay & (_HOUR.diff() == 0),
    }
    if "status" in hours:
        faults["status is missing"] = pl.col("status").is_null() & pl.col("risk").is_not_null()
    for column in ("onset_hour", *EPISODE):
        if column in hours:
            faults[f"{column} differs between rows"] = pl.col(column).max().over("stay_id") != pl.col(column)
            faults[f"{column} is infinite"] = pl.col(column).is_infinite()
    for fault, is_faulty in faults.items():
        if (stay := hours.select(pl.when(is_faulty).then("stay_id").drop_nulls().first()).item()) is not None:
            raise InputError(f'{name}, stay "{stay}": {fault}.')
