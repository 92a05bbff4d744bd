"""What there is to tell about an admission, in the terms that the FHIR and HL7 v2 writers share. Times are in UTC."""

import hashlib
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache, cached_property
from typing import NamedTuple

from tocsin.dictionary import VARIABLES
from tocsin.wire.codes import CODES
from tocsin.wire.records import Status

# The unit in which an admission is before, between and after the stays that a cohort has of it.
OUTSIDE = "Outside the cohort"


class Person(NamedTuple):
    id: str
    name: str | None
    born: date | None
    sex: str | None
    race: str | None
    ethnicity: str | None
    language: str | None


class Stay(NamedTuple):
    id: str
    start: datetime
    end: datetime
    setting: str | None
    unit: str | None
    bed: str | None


@dataclass(frozen=True)
class Admission:
    id: str
    person: Person
    stays: list[Stay]  # In order of time.
    site: str | None
    opens: datetime  # When it is first heard of.
    closes: datetime  # When its stays are over, and it is discharged if it ever is.
    admitted_at: datetime | None
    discharged_at: datetime | None
    disposition: str | None

    @cached_property
    def key(self) -> str:
        """Begins the id of each of its results, drugs and cultures."""
        return digest(self.id)

    def stay_at(self, moment: datetime) -> Stay | None:
        return next((stay for stay in reversed(self.stays) if stay.start <= moment < stay.end), None)

    def admitted_as_of(self, moment: datetime) -> datetime | None:
        """Models count the hours before the unit from a stay's first hour, so it is told by then at the latest."""
        return self.admitted_at if self.admitted_at and moment >= min(self.admitted_at, self.stays[0].start) else None

    def discharged_as_of(self, moment: datetime) -> datetime | None:
        return self.discharged_at if moment >= self.closes else None


class Movement(NamedTuple):
    """The admission, or one of its stays, begins or ends now."""


class Result(NamedTuple):
    number: int  # Within the admission. Versions of a result share it.
    variable: str
    time: datetime
    known_at: datetime
    value: float | None  # None in a retraction, and where it was rejected.
    status: Status
    charted_in: str | None
    placed_by_time: bool  # It is to name no admission, as in its source.


class Treatment(NamedTuple):
    number: int
    name: str
    is_order: bool
    known_at: datetime
    start: datetime
    stop: datetime | None
    is_running: bool  # Its stop is yet to be told.
    route: str | None
    dose: float | None
    dose_unit: str | None
    prophylactic: bool


class Sample(NamedTuple):
    """A culture that is being taken."""

    number: int
    name: str
    is_blood: bool
    taken: datetime | date

    @property
    def loinc(self) -> str:
        return "600-7" if self.is_blood else "6463-4"


class Growth(NamedTuple):
    sample: Sample
    known_at: datetime | None
    finding: str
    cancelled: bool


class Coded(NamedTuple):
    """A diagnosis."""

    number: int
    system: str
    code: str


Update = Movement | Result | Treatment | Sample | Growth | Coded
News = list[tuple[Admission, list[Update]]]  # All of one moment.


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@cache
def loinc_of(variable: str) -> str | None:
    return next(iter([*VARIABLES[variable].loinc, *CODES["loinc"].get(variable, [])]), None)


def ucum_of(variable: str) -> str:
    unit = VARIABLES[variable].unit
    return "1" if unit == "fraction" else unit


def word_for(result: Result) -> str | None:
    """For a variable that is charted in words, or a value that was rejected."""
    if result.value is None and result.status != Status.RETRACTED:
        return "unusable"
    words = VARIABLES[result.variable].words
    return next((spellings[0] for value, spellings in words.items() if value == result.value), None)
