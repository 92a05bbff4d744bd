"""The file given as --map, which names what the dictionary does not know."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

from tocsin.dictionary import VARIABLES, unit_named
from tocsin.dictionary.drugs import DRUG_CLASSES, ingredient_named
from tocsin.dictionary.files import read_users_yaml
from tocsin.errors import InputError
from tocsin.sources.export.names import IGNORE, ROLES, Measurement, Names, infusion_named, key, variables_named

ROLE_CHOICES = sorted({"date", *(role for roles in ROLES.values() for role in roles)})


def read_map(path: str | Path | None) -> Names:
    if path is None:
        return Names()
    sections = read_users_yaml(Path(path))
    meanings: dict[str, dict[str, Any]] = {"names": {}, "drugs": {}}
    faults = [
        f'"{section}" is not a section (there are names and drugs)' for section in sections if section not in meanings
    ]
    for section, read in {"names": _name, "drugs": _drug}.items():
        entries = sections.get(section) or {}
        if not isinstance(entries, dict):
            faults.append(f'{section} must hold lines of the form "name: meaning"')
            continue
        for name, meaning in entries.items():
            try:
                if not isinstance(name, str):
                    raise ValueError("put the name in quotes, or YAML reads it as a number, a date or a yes or no")
                if key(name) in meanings[section]:
                    raise ValueError("is there twice")
                meanings[section][key(name)] = read(meaning)
            except ValueError as fault:
                faults.append(f'{section}, "{name}": {fault}')
    if faults:
        raise InputError(f"{path}: {'; '.join(faults)}.")
    names = meanings["names"]
    return Names(
        measurements={name: meaning for name, meaning in names.items() if isinstance(meaning, Measurement)},
        roles={name: meaning for name, meaning in names.items() if isinstance(meaning, str)},
        drugs=meanings["drugs"],
    )


def _name(meaning: Any) -> Measurement | str:
    if meaning == IGNORE or meaning in ROLE_CHOICES:
        return str(meaning)
    fields = meaning if isinstance(meaning, dict) else {"variable": meaning}
    name, unit = fields.get("variable"), fields.get("unit")
    if fields.keys() - {"variable", "unit"} or not isinstance(name, str) or not isinstance(unit, str | None):
        raise ValueError("give a variable, a role, ignore, or {variable: creatinine, unit: umol/L}")
    if infusion := infusion_named(name):
        return Measurement((), unit or infusion.unit, infusion.drug)
    if not (variables := variables_named(name)):
        raise ValueError(f'"{name}" is not a variable or a role{_hint(name, [*VARIABLES, *ROLE_CHOICES, IGNORE])}')
    if unit and unit_named(unit) not in variables[0].units:
        raise ValueError(f'"{unit}" is not a unit of {variables[0].label} (those are {", ".join(variables[0].units)})')
    return Measurement(variables, unit)


def _drug(meaning: Any) -> str:
    if not isinstance(meaning, str):
        raise ValueError("give an ingredient, or ignore")
    if ingredient := IGNORE if meaning == IGNORE else ingredient_named(meaning):
        return ingredient
    raise ValueError(f'"{meaning}" is not a known ingredient{_hint(meaning, list(DRUG_CLASSES))}')


def _hint(written: str, choices: list[str]) -> str:
    return "".join(f" (the nearest is {choice})" for choice in get_close_matches(written[:100].lower(), choices, n=1))
