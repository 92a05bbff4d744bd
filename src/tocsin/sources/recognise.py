"""Telling a source's format from its contents."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from tocsin.cohort import Cohort
from tocsin.cohort.storage import MANIFEST, open_cohort
from tocsin.errors import InputError
from tocsin.sources.export.reader import read_export
from tocsin.sources.service_database import is_database, read_database
from tocsin.sources.settings import ReadSettings

# Each of these modules has `read(path, settings)`, which gives None if the path is not in its format. They are
# asked in this order, and what none of them claims is a hospital's own export.
_READERS = (
    "mimic.mimic_iv",
    "mimic.mimic_iii",
    "eicu.reader",
    "messages.reader",
    "meds.reader",
    "physionet2019",
)

Reader = Callable[[Path, ReadSettings], Cohort | None]


def read_source(data: Any, settings: ReadSettings) -> Cohort:
    """Read a path, or a data frame shaped like a hospital's export. A cohort is returned as it is."""
    if isinstance(data, Cohort):
        settings.refuse_all("The cohort")
        return data
    if not isinstance(data, str | Path):
        return read_export(data, settings)

    if is_database(data):
        return read_database(data, settings)

    path = Path(data)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if path.is_dir() and not any(path.iterdir()):
        raise InputError(f"{path}: the folder is empty.")
    if (path / MANIFEST).is_file():
        settings.refuse_all(path)
        return open_cohort(path)
    for module in _READERS:
        read: Reader = import_module(f"tocsin.sources.{module}").read
        if cohort := read(path, settings):
            return cohort
    return read_export(path, settings)
