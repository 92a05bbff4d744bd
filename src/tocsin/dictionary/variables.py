"""The variables of variables.yaml, and their look-up by name or code."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any, Literal

from tocsin.dictionary.files import read_beside

Range = tuple[float, float]


@dataclass(frozen=True)
class Conversion:
    """From another unit into the dictionary's: (value + shift) * factor."""

    factor: float = 1.0
    shift: float = 0.0


@dataclass(frozen=True)
class Variable:
    """One entry of variables.yaml, which explains the fields."""

    name: str
    label: str
    kind: Literal["vital", "laboratory", "bedside"]
    unit: str
    possible: Range
    units: dict[str, Conversion]
    words: dict[int, list[str]]
    names: tuple[str, ...] = ()
    loinc: tuple[str, ...] = ()
    normal: Range | None = None
    usual: Range | None = None
    evident: str | None = None
    decimals: int = 0
    summed: bool = False


def plain(name: str) -> str:
    """A name without its case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def _variable(name: str, entry: dict[str, Any]) -> Variable:
    units = {
        unit: Conversion(*rule) if isinstance(rule, list) else Conversion(rule)
        for unit, rule in entry.pop("units", {}).items()
    }
    fields: dict[str, Any] = {key: tuple(item) if isinstance(item, list) else item for key, item in entry.items()}
    return Variable(name, units={entry["unit"]: Conversion(), **units}, **{"words": {}, **fields})


VARIABLES = {name: _variable(name, entry) for name, entry in read_beside(__file__).items()}
LABORATORY = tuple(name for name, variable in VARIABLES.items() if variable.kind == "laboratory")
# In venous blood these three mean something else.
ARTERIAL_ONLY = ("pao2", "paco2", "sao2")

_BY_NAME = {
    plain(name): variable
    for variable in VARIABLES.values()
    for name in (variable.name, variable.label, *variable.names, *variable.loinc)
}


def variable_named(name: str) -> Variable | None:
    """The variable that goes by this name or LOINC code, if any."""
    return _BY_NAME.get(plain(name))
