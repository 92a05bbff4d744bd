"""The PhysioNet/CinC Challenge 2019: one file for each ICU stay, one row for each hour."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import polars as pl

from tocsin.cohort import Cohort, Provenance, Shard
from tocsin.cohort.hours import FIXED_ORIGIN, MAX_STAY_HOURS, hours_after
from tocsin.cohort.tables import DROPPED, EVENTS, MAX_AGE, OUTCOMES, STAYS, TOP_CODED_AGE, conform
from tocsin.cohort.values import check_columns
from tocsin.dictionary import plain, variable_named
from tocsin.errors import InputError
from tocsin.sources.export.layout import names_an_id
from tocsin.sources.psv_files import ARCHIVES, PsvFile, find_psv_files, psv_file
from tocsin.sources.psv_rows import read_rows
from tocsin.sources.settings import ReadSettings

_MEASURED = (
    "HR|O2Sat|Temp|SBP|MAP|DBP|Resp|EtCO2|BaseExcess|HCO3|FiO2|pH|PaCO2|SaO2|AST|BUN|Alkalinephos|Calcium|"
    "Chloride|Creatinine|Bilirubin_direct|Glucose|Lactate|Magnesium|Phosphate|Potassium|Bilirubin_total|"
    "TroponinI|Hct|Hgb|PTT|WBC|Fibrinogen|Platelets"
)
COLUMNS = (*_MEASURED.split("|"), "Age", "Gender", "Unit1", "Unit2", "HospAdmTime", "ICULOS", "SepsisLabel")

_VARIABLES = {column: variable for column in COLUMNS if (variable := variable_named(column))}

_LABEL_LEAD_HOURS = 6
_FILES_PER_SHARD = 1000

_SITE = re.compile(r"set_?([A-Z])[/\\][^/\\]*$")
_ORIGIN = pl.lit(FIXED_ORIGIN)
_HOUR, _LABEL = pl.col("ICULOS"), pl.col("SepsisLabel")


def read(path: Path, settings: ReadSettings) -> Cohort | None:
    if path.is_file() and not path.name.lower().endswith(ARCHIVES):
        files = [psv_file(str(path))] if _is_challenge_file(path) else []
    else:
        files = find_psv_files(path)
    if not files:
        return None
    settings.refuse_all(path)
    return _cohort(files, path.resolve().name)


def _is_challenge_file(path: Path) -> bool:
    """A hospital's export may be split by bars too, but it has a column for the patient."""
    with path.open("rb") as file:
        header = re.split("[\r\n]", file.read(2000).decode(errors="replace").lstrip())[0]
    names = {plain(name) for name in header.split("|")}
    return len(names & {plain(column) for column in COLUMNS}) > 1 and not names_an_id(names)


def _cohort(files: Sequence[PsvFile], name: str) -> Cohort:
    for one, other in pairwise(files):
        if one.stem == other.stem:
            raise InputError(f"{one.path} and {other.path} are both stay {one.stem}. Remove or rename one.")
    notes = (
        f"The files have only hours, so every stay starts at {FIXED_ORIGIN:%Y-%m-%d %H:%M}.",
        "Each value counts as measured, and known, at the end of its hour.",
    )
    batches = [files[first : first + _FILES_PER_SHARD] for first in range(0, len(files), _FILES_PER_SHARD)]
    provenance = Provenance("PhysioNet 2019", name, "offsets", "sepsis3-challenge", notes)
    return Cohort(provenance, [partial(_read_shard, batch) for batch in batches])


def _read_shard(files: Sequence[PsvFile]) -> Shard:
    table = read_rows(files, COLUMNS)
    rows = conform(table, {"file": pl.UInt32(), **dict.fromkeys(COLUMNS, pl.Float64())}).sort("file", "ICULOS")
    _check(rows, files)
    ids = pl.Series("stay_id", [file.stem for file in files])
    rows = rows.with_columns(admission_id=ids.gather(rows["file"]), time=hours_after(_ORIGIN, _HOUR))

    stays = rows.group_by("file", maintain_order=True).agg(
        pl.col("Age", "Gender", "Unit1", "Unit2", "HospAdmTime").drop_nulls().first(),
        first_hour=_HOUR.first(),
        last_hour=_HOUR.last(),
        septic=_LABEL.max() == 1,
        onset=hours_after(_ORIGIN, _HOUR.filter(_LABEL == 1).first() + _LABEL_LEAD_HOURS),
        onset_known=_LABEL.first() != 1,
    )
    stays = stays.with_columns(ids, site=pl.Series([_site(file) for file in files], dtype=pl.String))
    dropped = [(name, "column not recognised", table[name].count()) for name in table.columns if name not in rows]
    age = pl.col("Age")
    impossible_age = ~age.is_between(0, MAX_AGE)
    dropped.append(("Age", "not an age", stays.select(impossible_age.sum()).item()))
    stays = stays.with_columns(
        admission_id="stay_id",
        patient_id="stay_id",
        time_zero=_ORIGIN,
        setting=pl.lit("icu"),
        admitted_at=hours_after(_ORIGIN, pl.when(pl.col("HospAdmTime").abs() < 1e6).then("HospAdmTime")),
        age=pl.when(~impossible_age).then(age.clip(upper_bound=TOP_CODED_AGE)),
        age_top_coded=age >= TOP_CODED_AGE,
        sex=pl.col("Gender").replace_strict({0.0: "female", 1.0: "male"}, default=None),
        unit=pl.when(pl.col("Unit1") == 1).then(pl.lit("MICU")).when(pl.col("Unit2") == 1).then(pl.lit("SICU")),
    )
    return Shard(
        stays=conform(stays, STAYS),
        events=_events(rows),
        labels=conform(stays.drop_nulls("septic"), OUTCOMES),
        dropped=pl.DataFrame(dropped, DROPPED, orient="row").filter(pl.col("count") > 0),
    )


def _events(rows: pl.DataFrame) -> pl.DataFrame:
    checked = check_columns(rows.select("admission_id", "time", *_VARIABLES), _VARIABLES)
    return conform(checked.with_columns(known_at="time"), EVENTS)


def _site(file: PsvFile) -> str | None:
    found = _SITE.search(file.path)
    return found[1] if found else None


def _check(rows: pl.DataFrame, files: Sequence[PsvFile]) -> None:
    same_stay = pl.col("file") == pl.col("file").shift()
    faults = {
        f"ICULOS must be a whole number of hours from 1 to {MAX_STAY_HOURS:,} in every row": (
            _HOUR.is_null() | (_HOUR.round() != _HOUR) | ~_HOUR.is_between(1, MAX_STAY_HOURS)
        ),
        "two rows have the same ICULOS, but a file holds one stay": same_stay & (_HOUR.diff() == 0),
        "SepsisLabel must be 0 or 1": ~_LABEL.is_in([0.0, 1.0]),
        "SepsisLabel goes back from 1 to 0, so the stay has no single onset": same_stay & (_LABEL.diff() < 0),
    }
    for fault, is_faulty in faults.items():
        faulty = rows.select(pl.col("file").filter(is_faulty).first()).item()
        if faulty is not None:
            raise InputError(f"{files[faulty].path}: {fault}.")
