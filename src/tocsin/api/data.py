"""Looking at, saving and exporting a source."""

from pathlib import Path
from typing import Literal, Unpack

import polars as pl

from tocsin.api.arguments import Data, Location, check_apart, check_choice, check_table_output, read
from tocsin.api.losses import map_reporting_losses
from tocsin.clinical.hourly import hourly_table
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.account import Account, take_account
from tocsin.cohort.storage import open_cohort, save_cohort
from tocsin.cohort.versions import events_by_stay
from tocsin.outputs import write_table
from tocsin.sources import ReadOptions


def inspect(data: Data, **reading: Unpack[ReadOptions]) -> Account:
    """What was read, converted, rejected and dropped, and each variable's coverage."""
    return take_account(read(data, reading))


def import_cohort(data: Data, output: Location, **reading: Unpack[ReadOptions]) -> Cohort:
    """Save a source as a cohort folder, so that it is parsed once. The result can stand for `data` anywhere."""
    check_apart(output, data)
    save_cohort(read(data, reading), Path(output))
    cohort = open_cohort(Path(output))
    map_reporting_losses(cohort, lambda shard: None, "Checking")
    return cohort


def export(
    data: Data,
    as_: Literal["events", "hourly"] = "hourly",
    output: Location | None = None,
    **reading: Unpack[ReadOptions],
) -> pl.DataFrame:
    """The clean events, or the hourly table with bedside scores."""
    tables = {"events": _events, "hourly": hourly_table}
    check_choice("--as", as_, tables)
    check_table_output(output, data)
    cohort = read(data, reading)
    table = cohort.with_zone(pl.concat(map_reporting_losses(cohort, tables[as_], "Exporting")))
    if output is not None:
        write_table(table, Path(output))
    return table


def _events(shard: Shard) -> pl.DataFrame:
    events = events_by_stay(shard).sort("stay_id", "time", "variable", "known_at", "value")
    return events.cast({"variable": pl.String})
