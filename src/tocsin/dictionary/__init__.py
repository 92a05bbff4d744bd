"""What can be measured: names, codes, units and ranges."""

from tocsin.dictionary.units import unit_named
from tocsin.dictionary.variables import (
    ARTERIAL_ONLY,
    LABORATORY,
    VARIABLES,
    Conversion,
    Variable,
    plain,
    variable_named,
)

__all__ = [
    "ARTERIAL_ONLY",
    "LABORATORY",
    "VARIABLES",
    "Conversion",
    "Variable",
    "plain",
    "unit_named",
    "variable_named",
]
