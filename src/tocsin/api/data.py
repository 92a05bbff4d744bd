"""Looking at, saving and exporting a source."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal, Unpack

import polars as pl

from tocsin.api.arguments import Data, Location, check_apart, check_choice, read
from tocsin.api.losses import reporting_losses
from tocsin.api.tables import Returning, check_table_output, deliver_table
from tocsin.clinical.hourly import hourly_table
from tocsin.clinical.sofa import RULE_SETS, sofa_in_hindsight
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.account import Account, take_account
from tocsin.cohort.storage import MANIFEST, open_cohort, save_cohort
from tocsin.cohort.versions import events_by_stay
from tocsin.errors import InputError, log
from tocsin.outputs import check_replaceable, write_text
from tocsin.sources import ReadOptions
from tocsin.sources.service_database import is_database, scores_in


def download(name: str, output: Location | None = None, *, base_url: str | None = None) -> Path:
    """Get an open data set from PhysioNet into a folder. Run again, it resumes."""
    from tocsin.sources.download.data_sets import download_data_set

    return download_data_set(name, Path(output or name), base_url)


def inspect(data: Data, *, write_map: Location | None = None, **reading: Unpack[ReadOptions]) -> Account:
    """What was read, converted, rejected and dropped, and each variable's coverage.

    If any name was not recognised, a starter file for `map` is written to `write_map`.
    """
    if write_map is not None and Path(write_map).exists():
        raise InputError(f"{write_map}: exists, and may hold your work. Choose another name for the starter map.")
    from tocsin.sources.export.starter_map import starter_map

    account = take_account(read(data, reading))
    if write_map is not None and (starter := starter_map(account.changes)):
        write_text(starter, Path(write_map))
        log.warning("Some names were not recognised. Wrote %s: fill it in, and give it as --map.", write_map)
    return account


def import_cohort(data: Data, output: Location, **reading: Unpack[ReadOptions]) -> Cohort:
    """Save a source as a cohort folder, so that it is parsed once. The result can stand for `data` anywhere."""
    check_apart(output, data)
    check_replaceable(Path(output), MANIFEST)
    with reporting_losses(read(data, reading)) as counted:
        save_cohort(counted, Path(output))
    return open_cohort(Path(output))


def export(
    data: Data,
    as_: Literal["events", "hourly", "sofa", "meds", "scores"] = "hourly",
    output: Location | None = None,
    *,
    sofa_rules: Literal["tocsin", "mimic-code"] = "tocsin",
    returning: Returning = None,
    **reading: Unpack[ReadOptions],
) -> pl.DataFrame:
    """The clean events, the hourly table with bedside scores, or SOFA as labels see it.

    "meds" writes a MEDS data set to the folder `output`, and returns its code metadata. "scores" is for the
    service's database, and gives the scores that it recorded. `returning` is as for `score`.
    """
    check_choice("--sofa-rules", sofa_rules, RULE_SETS)
    sofa = partial(sofa_in_hindsight, rules=RULE_SETS[sofa_rules], hours_before=0, hours_after=0)
    tables: dict[str, Callable[[Shard], pl.DataFrame]] = {"events": _events, "hourly": hourly_table, "sofa": sofa}
    check_choice("--as", as_, [*tables, "meds", "scores"])
    if sofa_rules != "tocsin" and as_ != "sofa":
        raise InputError("--sofa-rules applies only to --as sofa.")
    if as_ == "meds":
        codes = _export_meds(data, output, reading)
        return codes if returning is None else codes.select(returning)
    check_table_output(output, data)
    if as_ == "scores" and not is_database(data):
        raise InputError("--as scores is for the service's database. For other data, use tocsin score.")
    cohort = read(data, reading)
    if as_ == "scores":
        return deliver_table([scores_in(data, cohort)], lambda rows: rows, output, returning)
    with reporting_losses(cohort) as counted:
        return deliver_table(counted.map(tables[as_], "Exporting"), cohort.with_zone, output, returning)


def _export_meds(data: Data, output: Location | None, reading: ReadOptions) -> pl.DataFrame:
    if output is None:
        raise InputError("MEDS is a folder, so it needs an output to write to.")
    from tocsin.sources.meds import export as meds

    check_apart(output, data)
    check_replaceable(Path(output), meds.MANIFEST)
    meds.write_meds(read(data, reading), Path(output))
    return pl.read_parquet(Path(output, "metadata", "codes.parquet"), glob=False)


def _events(shard: Shard) -> pl.DataFrame:
    events = events_by_stay(shard).sort("stay_id", "time", "variable", "known_at", "value")
    return events.cast({"variable": pl.String})
