"""Which variable a code stands for."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from tocsin.dictionary import VARIABLES, Variable, variable_named
from tocsin.dictionary.items import item_file
from tocsin.wire.codes import CODES, Concept, describe, kind_of

MIMIC = item_file("mimic_iv")

_LOINC = re.compile(r"\d{1,6}-\d")


@dataclass(frozen=True)
class Meaning:
    variable: Variable
    unit: str | None = None  # For values that state none.
    own_unit: bool = False  # The item's unit holds, whatever the value states.
    words: dict[str, float] = field(default_factory=dict)  # If there are any, only these texts give a value.
    unless: tuple[str, ...] = ()
    guessed: bool = False


# A site's own map: the meanings of a code or name, or None if it does not mention it.
LocalCodes = Callable[[str], list[Meaning] | None]


def meanings_of(concept: Concept, local: LocalCodes | None) -> list[Meaning] | None:
    """By the site's map, then by a standard code, and last by name. None if the concept is unknown."""
    if local:
        for word in (describe(concept), *(coding.code for coding in concept), *(coding.display for coding in concept)):
            if word and (mapped := local(word)) is not None:
                return mapped
    is_standard = False
    for system, code, display in concept:
        kind = kind_of(system, "system")
        if (display or "").startswith("MDC_") and (found := _items("mdc").get(display or "")):
            return found
        if kind in (None, "loinc"):
            kind = "loinc" if _LOINC.fullmatch(code or "") else None
        if found := _items(kind).get(code or ""):
            return found
        is_standard |= kind is not None
    # A standard code that is not listed is some other test, such as the same substance in urine.
    if is_standard:
        return None
    names = [coding.display for coding in concept if coding.display] or [coding.code or "" for coding in concept]
    variable = next(filter(None, map(variable_named, names)), None)
    return [Meaning(variable, guessed=True)] if variable else None


@cache
def _items(system: str | None) -> dict[str, list[Meaning]]:
    sections: list[dict[str, Any]] = [CODES[system]] if system in ("loinc", "mdc", "snomed") else []
    if system == "loinc":
        sections.append({name: variable.loinc for name, variable in VARIABLES.items()})
    if system == "mimic":
        sections = [MIMIC[table] for table in ("chartevents", "labevents", "outputevents")]
    items: dict[str, dict[str, Meaning]] = {}
    for name, entries in (pair for section in sections for pair in section.items()):
        for entry in (entry if isinstance(entry, dict) else {"item": entry} for entry in entries):
            items.setdefault(str(entry["item"]), {})[name] = Meaning(
                VARIABLES[name],
                entry.get("unit"),
                own_unit=system == "mimic",
                words=by_word(entry.get("words", {})),
                unless=tuple(word.lower() for word in entry.get("unless", [])),
            )
    return {item: list(meanings.values()) for item, meanings in items.items()}


def by_word(words: dict[int, list[str]]) -> dict[str, float]:
    return {word.lower(): float(value) for value, spellings in words.items() for word in spellings}
