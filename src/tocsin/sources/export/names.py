"""What the name of a column, or a name in a long table, stands for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tocsin.dictionary import VARIABLES, Variable, plain, unit_named, variable_named
from tocsin.dictionary.drugs import DRUG_CLASSES, ingredient_named
from tocsin.dictionary.files import read_beside

_SECTIONS = read_beside(str(Path(__file__).with_name("layout")))
_REMARKS = {plain(remark) for remark in _SECTIONS.pop("remarks")}

# For each section of layout.yaml, each role's names.
ROLES: dict[str, dict[str, list[str]]] = {
    section: {role: [plain(name) for name in names] for role, names in roles.items()}
    for section, roles in _SECTIONS.items()
}
_ROLE_NAMES = {name for roles in ROLES.values() for names in roles.values() for name in names}

IGNORE = "ignore"

# The reasons for a loss that a map can put right.
UNUSED_COLUMN = "column not used"
UNKNOWN_VARIABLE = "variable not recognised"
UNKNOWN_DRUG = "not a known antimicrobial or vasoactive drug"

_INFUSION = re.compile(
    r"(?i)(?P<drug>[a-z-]+)(?:[\s_]+(?:rate|dose|infusion|drip|gtt))*"
    r"(?:[\s_(\[]+(?P<unit>[a-zµμ]+[/_](?:kg[/_])?(?:min|hr?|hour|minute))[)\]]?)?"
)
_BLOOD_PRESSURE = {"bp", "nibp", "nbp", "abp", "bloodpressure", "853549", "552844"}
_BRACKETED = re.compile(r"(.+?)\s*[(\[](.+)[)\]]\s*")


@dataclass(frozen=True)
class Measurement:
    variables: tuple[Variable, ...]  # Two for a blood pressure written as 120/80.
    unit: str | None = None  # As written in the name.
    drug: str | None = None  # For the rate of an infusion, which has no variables.


@dataclass(frozen=True)
class Names:
    """The dictionary's names, under those of the user's map. The keys are as `key` gives them."""

    measurements: Mapping[str, Measurement] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)  # Or "ignore".
    drugs: Mapping[str, str] = field(default_factory=dict)  # An ingredient, or "ignore".

    def measurement(self, name: str) -> Measurement | None:
        return None if self.role(name) else self.measurements.get(key(name)) or measurement_named(name)

    def role(self, name: str) -> str | None:
        """The role that the map gives."""
        return self.roles.get(key(name))

    def ingredient(self, drug: str) -> str | None:
        ingredient = self.drugs.get(key(drug)) or ingredient_named(drug)
        return None if ingredient == IGNORE else ingredient

    def why_unused(self, name: str, otherwise: str) -> str:
        return "ignored by the map" if self.role(name) == IGNORE else otherwise

    def is_mapped(self, name: str) -> bool:
        return key(name) in self.roles or key(name) in self.measurements

    def count_known(self, columns: Sequence[str]) -> int:
        """How many of these mean something as column names. It tells a header from a title."""
        return sum(
            self.is_mapped(column) or role_name(column)[0] in _ROLE_NAMES or bool(measurement_named(column))
            for column in columns
        )


def key(name: str) -> str:
    """Punctuation stays, since "Neut %" and "Neut #" are different tests."""
    return " ".join(name.casefold().split())


def split_remark(column: str) -> tuple[str, str]:
    """`Time (h)` as `time` and `h`."""
    bracketed = _BRACKETED.fullmatch(column[:200])
    return (plain(bracketed[1]), plain(bracketed[2])) if bracketed else (plain(column), "")


def role_name(column: str) -> tuple[str, bool]:
    """A column's name as layout.yaml would have it, and whether it is the date that goes with that time."""
    name = re.sub(r"(date(and)?time|timestamp|dttm)$", "time", split_remark(column)[0])
    return (name.removesuffix("date") + "time", True) if name.endswith("date") else (name, False)


def measurement_named(name: str) -> Measurement | None:
    """Understands `Temp`, `Temp (F)`, `temp_f` and `8310-5`."""
    if variables := variables_named(name):
        return Measurement(variables)
    if (bracketed := _BRACKETED.fullmatch(name[:200])) and (variables := variables_named(bracketed[1])):
        remark = bracketed[2]
        # What looks like a unit counts as one even if it is unknown, so that it is refused and not overlooked.
        if unit_named(remark) or "/" in remark:
            return Measurement(variables, remark)
        return Measurement(variables) if plain(remark) in _REMARKS or variables_named(remark) == variables else None
    for gap in re.finditer(r"[\s_,]+|(?=[%°])", name[:100]):
        variables, rest = variables_named(name[: gap.start()]), name[gap.end() :]
        if variables and unit_named(rest) in variables[0].units and not rest.isdigit():
            return Measurement(variables, rest)
    return infusion_named(name)


def infusion_named(name: str) -> Measurement | None:
    """Understands `Norepinephrine (mcg/kg/min)` and `levophed_rate`."""
    if (parts := _INFUSION.fullmatch(name[:200])) and (drug := ingredient_named(parts["drug"])):
        unit = parts["unit"] and parts["unit"].replace("_", "/")
        return Measurement((), unit, drug) if DRUG_CLASSES[drug] in ("vasopressor", "inotrope") else None
    return None


def variables_named(name: str) -> tuple[Variable, ...]:
    if plain(name) in _BLOOD_PRESSURE:
        return VARIABLES["sbp"], VARIABLES["dbp"]
    return (variable,) if (variable := variable_named(name)) else ()
