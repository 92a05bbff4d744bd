"""What each column of an export is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from tocsin.dictionary import VARIABLES, Variable, plain, unit_named, variable_named
from tocsin.dictionary.files import read_beside
from tocsin.errors import InputError

_ROLES = {role: [plain(name) for name in names] for role, names in read_beside(__file__).items()}
_REMARKS = _ROLES.pop("remarks")
IDS = ("stay_id", "admission_id", "patient_id")
_LONG_ONLY = ("variable", "value", "value_unit", "source_id", "status")

_BLOOD_PRESSURE = {"bp", "nibp", "nbp", "abp", "bloodpressure", "853549", "552844"}
_BRACKETED = re.compile(r"(.+?)\s*[(\[](.+)[)\]]\s*")

# Numbers in a time column are offsets only where its name gives their unit.
_HOURS_PER_UNIT = {
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours", "iculos", "hourssinceadmission"], 1.0),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], 1 / 60),
}


@dataclass(frozen=True)
class Measurement:
    """What a column name, or a name in a long table, stands for."""

    variables: tuple[Variable, ...]  # Two for a blood pressure written as 120/80.
    unit: str | None = None  # As written in the name.


@dataclass(frozen=True)
class Layout:
    roles: dict[str, str]  # The column that has each role.
    measurements: dict[str, Measurement] = field(default_factory=dict)  # By column; empty for a long table.

    @property
    def is_long(self) -> bool:
        return "variable" in self.roles


def measurement_named(name: str) -> Measurement | None:
    """Understands `Temp`, `Temp (F)`, `temp_f` and `8310-5`."""
    if variables := _variables(name):
        return Measurement(variables)
    if (bracketed := _BRACKETED.fullmatch(name)) and (variables := _variables(bracketed[1])):
        remark = bracketed[2]
        # What looks like a unit counts as one even if it is unknown, so that it is refused and not overlooked.
        if unit_named(remark) or "/" in remark:
            return Measurement(variables, remark)
        return Measurement(variables) if plain(remark) in _REMARKS or _variables(remark) == variables else None
    for gap in re.finditer(r"[\s_,]+|(?=[%°])", name[:100]):
        variables, rest = _variables(name[: gap.start()]), name[gap.end() :]
        if variables and unit_named(rest) in variables[0].units and not rest.isdigit():
            return Measurement(variables, rest)
    return None


def _variables(name: str) -> tuple[Variable, ...]:
    if plain(name) in _BLOOD_PRESSURE:
        return VARIABLES["sbp"], VARIABLES["dbp"]
    return (variable,) if (variable := variable_named(name)) else ()


def _split_remark(column: str) -> tuple[str, str]:
    """`Time (h)` as `time` and `h`."""
    bracketed = _BRACKETED.fullmatch(column)
    return (plain(bracketed[1]), plain(bracketed[2])) if bracketed else (plain(column), "")


def hours_per_unit(column: str) -> float | None:
    name, remark = _split_remark(column)
    return _HOURS_PER_UNIT.get(remark or name)


def names_an_id(plain_names: set[str]) -> bool:
    return not plain_names.isdisjoint(["id", *(name for role in IDS for name in _ROLES[role])])


def with_units_row(table: pl.DataFrame) -> pl.DataFrame:
    """Where a row of units stands under the header, move them into the names."""
    cells = {
        column: str(table[0, column]).strip(" ([])")
        for column in table.columns
        if table.height and measurement_named(column)
    }
    units = {column: cell for column, cell in cells.items() if unit_named(cell)}
    if not units or any(re.match(r"[\d.,]+$", cell) for cell in cells.values()):
        return table
    return table.slice(1).rename({column: f"{column} ({unit})" for column, unit in units.items()})


def known_names(columns: Sequence[str]) -> int:
    """How many of these mean something as column names. It tells a header from a title."""
    roles = {name for names in _ROLES.values() for name in names}
    return sum(_split_remark(column)[0] in roles or bool(measurement_named(column)) for column in columns)


def find_layout(columns: Sequence[str], name: str) -> Layout:
    roles = _assign(columns, list(_ROLES), name)
    if not {"variable", "value"} <= roles.keys():
        roles = _assign(columns, [role for role in _ROLES if role not in _LONG_ONLY], name)
    # Beside a better name, "id" usually numbers the rows.
    if not roles.keys() & IDS and (bare := [column for column in columns if plain(column) == "id"]):
        roles["patient_id"] = bare[0]
    if "time" not in roles and "date" in roles:
        roles["time"] = roles.pop("date")

    found = f"Its columns are: {', '.join(columns[:40])}."
    faults = []
    if not roles.keys() & IDS:
        faults.append('no id column (name one "patient_id", "stay_id" or "encounter_id")')
    if "time" not in roles:
        faults.append('no time column (name one "time")')
    if faults:
        raise InputError(f"{name}: the table has {' and '.join(faults)}. {found}")
    if "variable" in roles:
        return Layout(roles)
    free = [column for column in columns if column not in roles.values()]
    measurements = {column: meaning for column in free if (meaning := measurement_named(column))}
    if not measurements:
        raise InputError(
            f'{name}: no column is a known measurement. Use names such as "HR", "Temp (F)" and "Lactate", or the '
            f'columns "variable" and "value". {found}'
        )
    return Layout(roles, measurements)


def _assign(columns: Sequence[str], roles: list[str], name: str) -> dict[str, str]:
    by_name: dict[str, list[str]] = {}
    for column in columns:
        by_name.setdefault(_split_remark(column)[0], []).append(column)
    assigned: dict[str, str] = {}
    for role in roles:
        candidates = next((by_name.pop(alias) for alias in _ROLES[role] if alias in by_name), [])
        if len(candidates) > 1:
            raise InputError(f'{name}: both "{candidates[0]}" and "{candidates[1]}" could be the {role}. Remove one.')
        if candidates:
            assigned[role] = candidates[0]
    return assigned
