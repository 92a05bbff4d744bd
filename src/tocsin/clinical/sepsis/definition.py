"""What every sepsis definition is: settings that a clinician can read, and a way to label a shard."""

from abc import abstractmethod
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel, ValidationError

from tocsin.cohort import Shard
from tocsin.dictionary.files import read_beside, read_users_yaml
from tocsin.errors import InputError, describe_faults

Need = Literal[
    "cultures",
    "blood cultures",
    "antibiotics",
    "intravenous antibiotics",
    "diagnoses",
    "fluids",
    "vital signs",
    "measures of organ function",
]

DEFAULT_DEFINITION = "sepsis3"

_FOLDER = Path(__file__).with_name("definitions")
DEFINITIONS = sorted(file.stem for file in _FOLDER.glob("*.yaml"))


class Definition(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A family's module has a subclass called `Settings`, and each named definition is a YAML file of them."""

    name: str
    family: str

    @property
    @abstractmethod
    def needs(self) -> tuple[Need, ...]:
        """At a site that records none of one of these, a stay cannot be told to be free of sepsis."""

    @abstractmethod
    def label(self, shard: Shard) -> pl.DataFrame:
        """A row for each stay, from the final values by the time that they were measured.

        The columns are those of the labels table, then the evidence, then `note`: why `septic` is null, or what
        a reviewer should know. They are the same, with the same types, for every shard.
        """


def load_definition(name: str | Path) -> Definition:
    """A built-in definition, or a user's YAML file that says what it is `based_on` and what differs."""
    if name in DEFINITIONS:
        settings = _settings(str(name))
    elif Path(name).is_file():
        changes = read_users_yaml(Path(name))
        base = changes.pop("based_on", DEFAULT_DEFINITION)
        if base not in DEFINITIONS or "family" in changes:
            raise InputError(f"{name}: based_on must be one of {', '.join(DEFINITIONS)}, and sets the family.")
        settings = _settings(base) | {"name": Path(name).stem} | changes
        if settings["name"] in DEFINITIONS:
            settings["name"] += " (local variant)"
    else:
        raise InputError(f'"{name}" is not a definition or a YAML file. The definitions are {", ".join(DEFINITIONS)}.')
    return definition_from(settings, name)


def definition_from(settings: dict[str, Any], source: object) -> Definition:
    if settings.get("family") not in {_settings(name)["family"] for name in DEFINITIONS}:
        raise InputError(f"{source}: its definition of sepsis is of a kind that this tocsin lacks. Upgrade tocsin.")
    kind: type[Definition] = import_module(f"tocsin.clinical.sepsis.{settings['family']}").Settings
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        raise InputError(f"{source}: {describe_faults(error)}.") from error


def _settings(name: str) -> dict[str, Any]:
    own = read_beside(str(_FOLDER / name))
    inherited = _settings(own.pop("based_on")) if "based_on" in own else {}
    return {**inherited, **own, "name": name}
