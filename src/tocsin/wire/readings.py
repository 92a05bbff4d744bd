"""A coded value becomes readings, by the same rules in both formats."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from tocsin.cohort.hours import MAX_STAY_HOURS
from tocsin.cohort.tables import RETRACTED
from tocsin.dictionary import VARIABLES, Variable, unit_named
from tocsin.dictionary.drugs import ingredient_named
from tocsin.wire.clock import Clock
from tocsin.wire.codes import CODES, Concept, describe, kind_of, words_of
from tocsin.wire.records import Drug, MalformedError, NotUnderstood, Reading, Status
from tocsin.wire.vocabulary import LocalCodes, Meaning, by_word, meanings_of

UNKNOWN_CODE = "variable not recognised"  # In the words for which `inspect` writes a starter map.

# A result beyond the analyser's range, as in <0.01, is taken at the limit. In 1,250 the comma could mean either.
_NUMBER = re.compile(r"(?:[<>]=?|[=≤≥])? *(?![1-9]\d{0,2},\d{3}$)([-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?)", re.A)
_PRESSURES = re.compile(r"(\d{1,3}) */ *(\d{1,3})", re.A)
_HOUR, _MINUTE = timedelta(hours=1), timedelta(minutes=1)


@dataclass
class Site:
    """What a sender's messages do not say about themselves."""

    clock: Clock = field(default_factory=Clock)
    local_codes: LocalCodes | None = None


class Value(NamedTuple):
    number: float | None = None
    unit: str | None = None
    words: tuple[str, ...] = ()  # The text, then any codes for it.


def number_in(text: str | None) -> float | None:
    found = _NUMBER.fullmatch(text or "")
    number = float(found[1].replace(",", ".")) if found else math.nan
    return number if math.isfinite(number) else None


def readings_of(base: Reading, test: Concept, value: Value, site: Site) -> Iterator[Reading | NotUnderstood]:
    """`base` says whose the value is, and when."""
    meanings = meanings_of(test, site.local_codes)
    pair = _PRESSURES.fullmatch(value.words[0]) if value.words else None
    is_panel = any(word in CODES["pressure_panels"] for word in words_of(test))
    if (pair and len(meanings or ()) == 2) or (meanings is None and is_panel):
        for half, meaning in enumerate(meanings or [Meaning(VARIABLES["sbp"]), Meaning(VARIABLES["dbp"])], 1):
            yield _reading(base, meaning, Value(float(pair[half]), value.unit) if pair else Value(words=value.words))
        return
    word = value.words[0].lower() if value.words else ""
    apt = [m for m in meanings or () if word not in m.unless and (not m.words or word in m.words)]
    for meaning in apt:
        yield _reading(base._replace(guessed_from=describe(test)) if meaning.guessed else base, meaning, value)
    if not apt:
        reason = (
            UNKNOWN_CODE if meanings is None else "value not in the dictionary" if meanings else "ignored by the map"
        )
        yield NotUnderstood(describe(test), reason)


def _reading(base: Reading, meaning: Meaning, value: Value) -> Reading:
    variable, number = meaning.variable, value.number
    if base.status == Status.RETRACTED or (base.status == Status.CORRECTED and number is None and not value.words):
        return base._replace(variable=variable.name, rejected=RETRACTED, status=Status.RETRACTED)
    words = value.words if number is None or value.words else (f"{number:g}",)
    if known := meaning.words or by_word(variable.words):
        number = next((known[word.lower()] for word in words if word.lower() in known), None)
    elif number is None and words:
        answers = CODES["answers"].get(variable.name, {})
        number = next((float(answers[word]) for word in words if word in answers), number_in(words[0]))
    unit = meaning.unit if meaning.own_unit else value.unit or meaning.unit
    rejected = None
    if number is not None and not unit and not meaning.own_unit:
        rejected = _doubt(number, variable)
    text = words[0] if words and (number is None or rejected) else None
    return base._replace(variable=variable.name, number=number, text=text, unit=unit, rejected=rejected)


def _doubt(number: float, variable: Variable) -> str | None:
    """Why a number with no unit cannot be taken to be in the dictionary's."""
    low, high = variable.usual or (-math.inf, math.inf)
    fitting = [unit for unit, rule in variable.units.items() if low <= (number + rule.shift) * rule.factor <= high]
    return f"no unit, and its size suggests {fitting[0]}" if fitting and variable.unit not in fitting else None


def hourly(start: datetime, stop: datetime) -> list[datetime]:
    """The ends of equal parts of a period, to the minute, none over an hour long."""
    parts = max(math.ceil((stop - start) / _HOUR), 1)
    if parts > MAX_STAY_HOURS:
        raise MalformedError("a period is longer than the limit for a stay")
    minutes = (stop - start) / _MINUTE
    return [*(start + _MINUTE * math.floor(minutes * part / parts + 0.5) for part in range(1, parts)), max(start, stop)]


def is_volume(value: Value) -> bool:
    return unit_named(value.unit or "") in ("mL", "L")


def is_fluid(dose: Drug) -> bool:
    """Whether a dose is a plain fluid into a vein, going by its name and route."""
    is_plain = kind_of(dose.name, "product") == "fluid" and not ingredient_named(dose.name or "")
    return is_plain and kind_of(dose.route or dose.name, "route") == "intravenous"


def fluid_readings(dose: Drug, volume: Value) -> Iterator[Reading | NotUnderstood]:
    """A dose of fluid, a long infusion being shared out over its hours."""
    base = Reading(
        dose.patient, dose.encounter, dose.start, dose.known_at, series=dose.source_id, updated_at=dose.updated_at
    )
    if dose.void:
        yield base._replace(known_at=dose.updated_at, status=Status.RETRACTED, rejected=RETRACTED)
    elif volume.number is None or dose.start is None or not is_volume(volume):
        yield NotUnderstood("fluids", "no volume, or no time")
    else:
        ends = hourly(dose.start, dose.stop or dose.start)
        share = base._replace(variable="fluid_intake", number=volume.number / len(ends), unit=volume.unit)
        for part, end in enumerate(ends):
            yield share._replace(time=end, source_id=dose.source_id and f"{dose.source_id}#{part}")
