"""Which column of a score table plays which role."""

import re
from collections.abc import Mapping, Sequence

from tocsin.cohort.tables import GROUPS
from tocsin.dictionary import plain
from tocsin.dictionary.files import read_beside
from tocsin.errors import InputError
from tocsin.sources.export.names import ROLES as EXPORT_ROLES

IDS = ("stay_id", "admission_id", "patient_id")

_OF_A_STAY = ("time_zero", "admitted_at", "onset", "setting", *GROUPS)
_NAMES: dict[str, list[str]] = {
    **{role: EXPORT_ROLES["ids"][role] for role in IDS},
    **read_beside(__file__),
    **{role: EXPORT_ROLES["facts"][role] for role in _OF_A_STAY},
}
ROLES = {role: [plain(name) for name in (role, *names)] for role, names in _NAMES.items()}
ROLES["patient_id"].append("id")  # Last of all, since beside another id it may only number the rows.

_KNOWN = {name for names in ROLES.values() for name in names}

# Where no name is known, what a name may look like.
_LOOKS = {
    "risk": r"^(?!.*(time|date|dttm|_at$|id$|name|version)).*(score|risk|prob|pred)",
    "time": r"^(?!.*(birth|admi|arriv|disch|death|onset)).*(time|dttm|stamp|instant|[_ ](at|dt|ts)$)",
}

HOW_TO_NAME = "Name a column's role with --column, as in --column risk=SEPSIS_SCORE."


def check_roles(chosen: Mapping[str, str]) -> None:
    if unknown := [role for role in chosen if role not in ROLES]:
        raise InputError(f'--column: there is no role "{unknown[0]}". The roles are {", ".join(ROLES)}.')


def count_known(cells: Sequence[str], chosen: Mapping[str, str]) -> int:
    """How much a row looks like the header."""
    return sum(plain(cell) in _KNOWN or cell in chosen.values() for cell in cells if cell)


def find_roles(columns: Sequence[str], chosen: Mapping[str, str], name: str) -> dict[str, str]:
    """The column of each role that has one. `chosen` comes first; an empty name there means none."""
    by_name: dict[str, list[str]] = {}
    for column in columns:
        by_name.setdefault(plain(column), []).append(column)
    found = {role: column for role, column in chosen.items() if column in columns}
    found |= {
        role: by_name[plain(column)][0]
        for role, column in chosen.items()
        if role not in found and column and plain(column) in by_name
    }

    for role, names in ROLES.items():
        free = [
            column
            for known in dict.fromkeys(names)
            for column in by_name.get(known, [])
            if column not in found.values()
        ]
        if role in _LOOKS and not free and not (role == "time" and "hour" in found):
            unknown = (column for column in columns if plain(column) not in _KNOWN and column not in found.values())
            free = [column for column in unknown if re.search(_LOOKS[role], column, re.IGNORECASE)]
        if role in found or chosen.get(role) == "" or not free:
            continue
        # The wrong score, outcome or time would give a wrong report that looks right.
        is_settled = (
            plain(free[0]) == names[0]
            or role not in ("risk", "label", "time")
            or (role == "time" and plain(free[0]) in names)
        )
        if len(free) > 1 and (not is_settled or plain(free[0]) == plain(free[1])):
            raise InputError(f'{name}: both "{free[0]}" and "{free[1]}" could be {role}. {HOW_TO_NAME}')
        found[role] = free[0]
    return found
