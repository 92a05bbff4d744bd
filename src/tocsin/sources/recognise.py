"""Telling a source's format from its contents."""

from pathlib import Path
from typing import Any

from tocsin.cohort import Cohort
from tocsin.cohort.storage import MANIFEST, open_cohort
from tocsin.errors import InputError
from tocsin.sources.export.reader import read_export
from tocsin.sources.physionet2019 import is_challenge_file, read_physionet2019
from tocsin.sources.psv_files import ARCHIVES, PsvFile, find_psv_files
from tocsin.sources.settings import ReadSettings

_TABLES = (".csv", ".tsv", ".txt", ".parquet", ".csv.gz", ".tsv.gz")


def read_source(data: Any, settings: ReadSettings) -> Cohort:
    """Read a path, or a data frame shaped like a hospital's export. A cohort is returned as it is."""
    if isinstance(data, str | Path):
        return _read_path(Path(data), settings)
    return data if isinstance(data, Cohort) else read_export(data, settings)


def _read_path(path: Path, settings: ReadSettings) -> Cohort:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    name = path.resolve().name
    if (path / MANIFEST).is_file():
        return _as_it_is(open_cohort(path), path, settings)
    if path.is_file() and not path.name.lower().endswith(ARCHIVES):
        if is_challenge_file(path):
            return _as_it_is(read_physionet2019([PsvFile(str(path))], name), path, settings)
        return read_export(path, settings)
    if files := find_psv_files(path):
        return _as_it_is(read_physionet2019(files, name), path, settings)
    if path.is_file():
        raise InputError(f"{path}: the archive holds no PhysioNet 2019 .psv files. Unpack it, and name the table.")

    tables = sorted(file for file in path.iterdir() if file.name.lower().endswith(_TABLES))
    if len(tables) == 1:
        return read_export(tables[0], settings)
    if tables:
        names = ", ".join(file.name for file in tables[:5])
        raise InputError(f"{path}: the folder holds several tables ({names}). Name the one with the measurements.")
    cause = "holds no .psv files, CSV or Parquet table, or imported cohort" if any(path.iterdir()) else "is empty"
    raise InputError(f"{path}: the folder {cause}.")


def _as_it_is(cohort: Cohort, path: Path, settings: ReadSettings) -> Cohort:
    if settings != ReadSettings():
        raise InputError(
            f"{path}: its times are already settled. --timezone, --date-order and --lab-delay apply only when a "
            "hospital's own export is read."
        )
    return cohort
