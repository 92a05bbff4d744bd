"""What the public functions accept, and the checks that come before any long work."""

from collections.abc import Collection
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

from tocsin.cluster import check_cluster
from tocsin.cohort import Cohort
from tocsin.errors import InputError as InputError
from tocsin.outputs import check_writable
from tocsin.sources import ReadOptions, ReadSettings, read_source
from tocsin.sources.service_database import is_database

MAX_SEED = 2**31 - 1

type Location = str | Path

# A location, a Polars or pandas frame shaped like a hospital's export, or what `import_cohort` returned.
type Data = Any


def read(data: Data, reading: ReadOptions) -> Cohort:
    settings = ReadSettings(**reading)
    if settings.cluster is None:
        return read_source(data, settings)
    check_cluster(settings.cluster)
    if isinstance(data, str | Path) and not is_database(data):
        data = Path(data).absolute()  # Workers have a working directory of their own.
    return replace(read_source(data, settings), cluster=settings.cluster)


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


def check_file_output(output: Location | None, inputs: Data) -> None:
    check_apart(output, inputs)
    if output is not None:
        check_writable(Path(output))


def check_seed(seed: int) -> None:
    if not isinstance(seed, Integral) or not 0 <= seed <= MAX_SEED:
        raise InputError(f"--seed must be a whole number from 0 to {MAX_SEED:,}, not {seed!r}.")
