"""FHIR R4 and HL7 v2: a file, or a folder that may hold both."""

from pathlib import Path

from tocsin.cohort import Cohort
from tocsin.errors import InputError
from tocsin.sources.messages.files import find_files
from tocsin.sources.settings import ReadSettings


def read(path: Path, settings: ReadSettings) -> Cohort | None:
    files = find_files(path)
    if files is None:
        return None
    for option, value in {"--date-order": settings.date_order, "--lab-delay": settings.lab_delay}.items():
        if value is not None:
            raise InputError(f"{path}: messages say when each result was taken and known, so {option} does not apply.")
    from tocsin.sources.messages.cohort import read_files

    return read_files(path, files, settings)
