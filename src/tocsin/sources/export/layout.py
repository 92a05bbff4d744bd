"""What each column of an export is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from tocsin.dictionary import plain, unit_named
from tocsin.errors import InputError
from tocsin.sources.export.names import ROLES, Measurement, Names, role_name, split_remark
from tocsin.sources.export.words import share_saying
from tocsin.sources.tables import Table

IDS = ("stay_id", "admission_id", "patient_id")

# Numbers in a time column are offsets only where its name gives their unit.
_HOURS_PER_UNIT = {
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours", "iculos", "hourssinceadmission"], 1.0),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], 1 / 60),
}
_UNIT_OF = re.compile(r"(?i)(.+?)[\s_.-]*\(?(?:units?|uom)\)?|(?:units?|uom)[\s_.-]+(.+)")

# A column with more spellings than this holds free text or ids, not the names of measurements.
_MAX_NAMES = 50_000


@dataclass(frozen=True)
class Layout:
    kind: str  # A section of layout.yaml.
    roles: dict[str, str]  # The column that has each role.
    dates: dict[str, str] = field(default_factory=dict)  # By role, where the date has a column of its own.
    measurements: dict[str, Measurement] = field(default_factory=dict)  # By column; empty for a long table.
    units: dict[str, str] = field(default_factory=dict)  # For a measurement's column, the column of its units.

    @property
    def is_long(self) -> bool:
        return "variable" in self.roles

    @property
    def columns(self) -> list[str]:
        return list(
            dict.fromkeys([*self.roles.values(), *self.dates.values(), *self.measurements, *self.units.values()])
        )


def hours_per_unit(column: str) -> float | None:
    name, remark = split_remark(column)
    return _HOURS_PER_UNIT.get(remark or name)


def names_an_id(plain_names: set[str]) -> bool:
    return not plain_names.isdisjoint(["id", *(name for names in ROLES["ids"].values() for name in names)])


def assign_roles(table: Table, sections: Sequence[str], names: Names, settled: dict[str, str] | None = None) -> Layout:
    """Give columns the roles of these sections of layout.yaml. The map, then `settled`, come before the names there."""
    aliases: dict[str, list[str]] = {}
    for section in ("ids", *sections):
        for role, known in ROLES[section].items():
            aliases.setdefault(role, []).extend(known)
    mapped = {column: given for column in table.columns if (given := names.role(column)) and given in aliases}
    roles = (settled or {}) | {
        role: _only([column for column in mapped if mapped[column] == role], role, table) for role in mapped.values()
    }
    free: dict[tuple[str, bool], list[str]] = {}
    for column in table.columns:
        if not names.is_mapped(column) and column not in roles.values():
            free.setdefault(role_name(column), []).append(column)

    days = [column for column in table.columns if names.role(column) == "date"]
    dates = {"time": _only(days, "date", table)} if days else {}
    for role, known in aliases.items():
        if role not in roles and (found := [(n, on) for on in (False, True) for n in known if (n, on) in free]):
            roles[role] = _only(free.pop(found[0]), role, table)
        if role in roles and role not in dates and not role_name(roles[role])[1]:
            own = [role_name(roles[role])[0], *(known if role == "time" else [])]
            if date := next((free.pop((name, True)) for name in own if (name, True) in free), None):
                dates[role] = date[0]
    # Beside a better name, "id" usually numbers the rows.
    if not roles.keys() & IDS and ("id", False) in free:
        roles["patient_id"] = free["id", False][0]
    return Layout(sections[0], roles, {role: column for role, column in dates.items() if role in roles})


def _only(columns: list[str], role: str, table: Table) -> str:
    if len(columns) > 1:
        raise InputError(
            f'{table.name}: both "{columns[0]}" and "{columns[1]}" could be the {role}. Remove one, or ignore it '
            "with --map."
        )
    return columns[0]


def measurements_layout(table: Table, names: Names) -> Layout:
    """The table read as measurements, whether or not it has all that they need."""
    settled = _care_unit(table, names)
    layout = assign_roles(table, ["measurements", "long", "facts"], names, settled | _variable_column(table, names))
    if not {"variable", "value"} <= layout.roles.keys():
        layout = _wide_layout(table, names, settled)
    if "time" not in layout.roles and "known_at" in layout.roles:
        layout.roles["time"] = layout.roles["known_at"]
        layout.dates.update({"time": layout.dates["known_at"]} if "known_at" in layout.dates else {})
    return layout


def _wide_layout(table: Table, names: Names, settled: dict[str, str]) -> Layout:
    layout = assign_roles(table, ["measurements", "facts"], names, settled)
    if (
        (shared := layout.roles.get("value_unit"))
        and plain(shared) == "unit"
        and not _holds_units(table.spellings(shared))
    ):
        layout.roles.setdefault("unit", layout.roles.pop("value_unit"))
    free = [column for column in table.columns if column not in layout.columns]
    sides = {
        column: replace(meaning, unit=None)
        for column in free
        if not names.is_mapped(column) and (side := _UNIT_OF.fullmatch(column[:200]))
        if (meaning := names.measurement(side[1] or side[2]))
    }
    measurements = {
        column: meaning for column in free if column not in sides and (meaning := names.measurement(column))
    }
    units: dict[str, str] = {}
    for side_column, measured in sides.items():
        alike = [column for column, meaning in measurements.items() if replace(meaning, unit=None) == measured]
        named = [column for column in alike if plain(column) in plain(side_column)]
        units |= dict.fromkeys([max(named, key=len)] if named else alike, side_column)
    return replace(layout, measurements=measurements, units=units)


def _variable_column(table: Table, names: Names) -> dict[str, str]:
    """Of columns such as "name", "type" and "code", the one whose cells name the most measurements."""
    aliases = ROLES["long"]["variable"]
    columns = [c for c in table.columns if role_name(c)[0] in aliases and not names.is_mapped(c)]
    known = {c: sum(bool(names.measurement(cell)) for cell in table.spellings(c)[:_MAX_NAMES]) for c in columns}
    best = max(columns, key=lambda column: (known[column], -aliases.index(role_name(column)[0])), default=None)
    return {"variable": best} if best else {}


def _care_unit(table: Table, names: Names) -> dict[str, str]:
    """A column called "unit" may hold mg/dL or ICU."""
    for column in table.columns:
        if plain(column) == "unit" and not names.is_mapped(column):
            cells = table.spellings(column)
            if not _holds_units(cells) and share_saying(cells, "care_unit") >= 0.5:
                return {"unit": column}
    return {}


def _holds_units(cells: pl.Series) -> bool:
    # "C" and "1" could as well be wards.
    return any((len(cell) > 1 and unit_named(cell)) or re.search(r"(?i)/[dmuµ]?l$", cell) for cell in cells[:1000])
