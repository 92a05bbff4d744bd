"""Drugs, recognised in the text of an order or a label."""

import re
from functools import cache

from tocsin.dictionary.files import read_beside

_LISTED: dict[str, dict[str, list[str]]] = read_beside(__file__)

DRUG_CLASSES = {ingredient: name for name, ingredients in _LISTED.items() for ingredient in ingredients}

_INGREDIENTS = {
    name: ingredient
    for ingredients in _LISTED.values()
    for ingredient, names in ingredients.items()
    for name in (ingredient, *names)
}


def ingredient_named(text: str) -> str | None:
    found = _names().search(text.lower())
    return _INGREDIENTS[found[1]] if found else None


@cache
def _names() -> re.Pattern[str]:
    # An assay of a drug's level is not a dose of it.
    names = "|".join(map(re.escape, sorted(_INGREDIENTS, key=len, reverse=True)))
    return re.compile(rf"(?<![a-z])({names})(?![a-z]*\W*(?:random |peak )?(?:level|trough)\b)")
