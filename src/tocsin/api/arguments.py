"""What the public functions accept, and the checks that come before any long work."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from tocsin.cohort import Cohort
from tocsin.errors import InputError
from tocsin.outputs import check_table_name
from tocsin.sources import ReadOptions, ReadSettings, read_source

type Location = str | Path

# A location, a Polars or pandas frame shaped like a hospital's export, or what `import_cohort` returned.
type Data = Any


def read(data: Data, reading: ReadOptions) -> Cohort:
    return read_source(data, ReadSettings(**reading))


def read_several(data: Data | list[Data], reading: ReadOptions) -> list[Cohort]:
    sources = data if isinstance(data, list | tuple) else [data]
    if not sources:
        raise InputError("Give at least one source of data.")
    return [read(source, reading) for source in sources]


def check_choice(option: str, value: str, allowed: Collection[str]) -> None:
    if value not in allowed:
        raise InputError(f'{option} must be one of {", ".join(allowed)}, not "{value}".')


def check_apart(output: Location | None, data: Data) -> None:
    """Refuse to write over anything that may be being read. `data` may be a list of inputs."""
    if isinstance(data, list | tuple):
        for each in data:
            check_apart(output, each)
        return
    if output is None or not isinstance(data, str | Path) or not Path(output).exists():
        return
    if Path(output).resolve().is_relative_to(Path(data).resolve()):
        raise InputError(f"{output}: is the input, or part of it, and would be lost. Write somewhere else.")


def check_table_output(output: Location | None, data: Data) -> None:
    check_apart(output, data)
    if output is not None:
        check_table_name(Path(output))
