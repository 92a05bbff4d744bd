"""Codes and words, looked up in dictionary/items/messages.yaml."""

import re
from functools import lru_cache
from typing import NamedTuple

from tocsin.dictionary import unit_named
from tocsin.dictionary.items import item_file

CODES = item_file("messages")


class Coding(NamedTuple):
    system: str | None
    code: str | None
    display: str | None


Concept = tuple[Coding, ...]  # One thing, in as many code systems as the sender gave.


@lru_cache(maxsize=10_000)
def kind_of(text: str | None, section: str) -> str | None:
    """The first kind in a section whose pattern is in the text."""
    patterns: dict[str, str] = CODES[section]
    return next((kind for kind, pattern in patterns.items() if text and re.search(pattern, text, re.I)), None)


@lru_cache(maxsize=10_000)
def listed_under(code: str | None, section: str) -> str | None:
    lists: dict[str, list[object]] = CODES[section]
    return next((kind for kind, codes in lists.items() if code in set(map(str, codes))), None)


def words_of(concept: Concept) -> list[str]:
    """Its names, then its codes."""
    return [word for word in (*(c.display for c in concept), *(c.code for c in concept)) if word]


def name_of(concept: Concept) -> str | None:
    return next(iter(words_of(concept)), None)


def describe(concept: Concept) -> str:
    """Code and name, for the list of what was not understood."""
    code, name = next((coding.code for coding in concept if coding.code), None), name_of(concept)
    return " ".join(word[:60] for word in dict.fromkeys([code, name]) if word) or "no code"


def kinds_of(concept: Concept, section: str) -> set[str | None]:
    return {kind_of(word, section) for word in words_of(concept)}


def systems_of(concept: Concept) -> set[str | None]:
    return {kind_of(coding.system, "system") for coding in concept}


def is_culture(test: Concept) -> bool:
    kinds = kinds_of(test, "test")
    return "mimic-test" in systems_of(test) or ("culture" in kinds and "other" not in kinds)


def growth_in(result: Concept) -> bool | None:
    """Whether a culture's result is positive; None if its words do not say."""
    kinds = kinds_of(result, "growth")
    return False if "negative" in kinds else True if "positive" in kinds else None


@lru_cache(maxsize=10_000)
def unit_of(*spellings: str | None) -> str | None:
    """The first spelling that the dictionary knows, or else the first, so that the value is rejected."""
    written = [listed_under(spelling, "mdc_units") or spelling for spelling in spellings if spelling]
    # In UCUM, what stands in braces is only a comment: {beats}/min is /min.
    bare = [re.sub(r"\{[^{}]*\}", "", spelling) for spelling in written]
    return next((spelling for spelling in (*written, *bare) if unit_named(spelling)), written[0] if written else None)


def disposition_of(concept: Concept) -> str | None:
    return next(filter(None, (listed_under(coding.code, "dispositions") for coding in concept)), name_of(concept))


def route_of(concept: Concept) -> str | None:
    """In the sender's words, unless only a code says that it is intravenous."""
    return "intravenous" if "intravenous" in kinds_of(concept, "route") else name_of(concept)
