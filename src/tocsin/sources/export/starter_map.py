"""A first --map file, listing what an export holds that was not recognised."""

import re
import sys
from collections.abc import Iterator, Mapping
from difflib import get_close_matches

import polars as pl
import yaml

from tocsin.dictionary import VARIABLES, plain, unit_named
from tocsin.dictionary.drugs import DRUG_CLASSES
from tocsin.sources.export.names import IGNORE, ROLES, UNKNOWN_DRUG, UNKNOWN_VARIABLE, UNUSED_COLUMN

_MAX_ENTRIES = 1000

_HEADING = """\
# What tocsin did not recognise. As it stands, this file changes nothing.
# Take the # off the lines that you want, correct their meanings, and give the file as --map.
# Suggestions go by spelling alone, so check each one, and its unit.
#
#   "Puls": heart_rate                             a variable
#   "Krea": {variable: creatinine, unit: umol/L}   a variable in a unit
#   "Fallnummer": admission_id                     a role, such as patient_id, time or drug
#   "Tazobac": piperacillin                        under drugs, an ingredient
#   "Notes": ignore
"""


def starter_map(changes: pl.DataFrame) -> str | None:
    """From an account's changes. None if everything was recognised."""
    variables = {
        plain(name): variable.name
        for variable in VARIABLES.values()
        for name in (variable.name, variable.label, *variable.names)
    }
    roles = {name: role for section in ROLES.values() for role, names in section.items() for name in names}
    names = [
        *_entries(changes, UNUSED_COLUMN, "Columns", roles | variables),
        *_entries(changes, UNKNOWN_VARIABLE, "Names in a long table", variables),
    ]
    drugs = list(_entries(changes, UNKNOWN_DRUG, "Only antimicrobials and vasoactive drugs matter", _ingredients()))
    return "\n".join([_HEADING, "names:", *names, "", "drugs:", *drugs, ""]) if names or drugs else None


def _ingredients() -> dict[str, str]:
    return {plain(ingredient): ingredient for ingredient in DRUG_CLASSES}


def _entries(changes: pl.DataFrame, reason: str, title: str, meanings: Mapping[str, str]) -> Iterator[str]:
    found = changes.filter(pl.col("what") != "", reason=reason).sort("count", "what", descending=[True, False])
    if found.height:
        yield f"  ## {title}"
    for name, count in found.select("what", "count").head(_MAX_ENTRIES).rows():
        # In quotes and on one line, so that nothing in a name can become YAML.
        quoted = yaml.safe_dump(name, default_style='"', allow_unicode=True, width=sys.maxsize).strip()
        meaning = _suggest(name, meanings)
        yield f"  # {quoted}: {meaning or IGNORE}  # {count:,} values{'; a guess' if meaning else ''}"
    if found.height > _MAX_ENTRIES:
        yield f"  ## and {found.height - _MAX_ENTRIES:,} rarer ones"


def _suggest(name: str, meanings: Mapping[str, str]) -> str | None:
    """The meaning of the nearest name to the whole of this one, or else to its first word."""
    stem, *remarks = re.split(r"[()\[\]]", name[:100])
    attempts = [plain(stem), *re.findall(r"[^\W\d_]{4,}", stem.casefold())[:1]]
    nearest = [match for text in attempts for match in get_close_matches(text, meanings, n=1, cutoff=0.75)]
    if not nearest:
        return None
    meaning, unit = meanings[nearest[0]], unit_named(remarks[0]) if remarks else None
    if meaning in VARIABLES and unit in VARIABLES[meaning].units:
        return f'{{variable: {meaning}, unit: "{unit}"}}'
    return meaning
