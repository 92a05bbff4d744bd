"""What a FHIR resource or an HL7 v2 message says, in the terms that both share.

`patient` and `encounter` are the sender's keys. Times have passed through a `Clock`. A field that ends in `_key`
points at a `Name` or `Specimen` that another resource supplies.
"""

from datetime import datetime
from enum import IntEnum
from typing import NamedTuple


class Patient(NamedTuple):
    patient: str
    known_at: datetime | None = None
    shown_id: str | None = None  # Stands for the key in the cohort.
    issuer: str | None = None  # Who gave out the key.
    born: datetime | None = None
    died_at: datetime | None = None
    sex: str | None = None
    race: str | None = None
    ethnicity: str | None = None
    language: str | None = None


class Person(NamedTuple):
    """How staff know a patient. Only the ward board has a use for it."""

    patient: str
    name: str | None
    record_number: str | None
    known_at: datetime | None = None


class Bed(NamedTuple):
    """Where the patient is now. This too is only for the ward board."""

    patient: str
    encounter: str | None
    bed: str | None
    bed_key: str | None = None
    is_hearsay: bool = False  # From a result or an order, which may name the bed of some hours ago.
    known_at: datetime | None = None


class SameAs(NamedTuple):
    """`alias` is another key of the encounter or, if there is none, of the patient."""

    patient: str
    encounter: str | None
    alias: str
    merged: bool = False  # Two records were joined, as opposed to one having several identifiers.
    known_at: datetime | None = None


class Step(IntEnum):
    ADMIT = 0  # May be repeated by every later message. The first to name a place says where the encounter began.
    MOVE = 1
    DISCHARGE = 2
    UNDO_MOVE = 3
    UNDO_DISCHARGE = 4
    UNDO_ADMIT = 5
    UPDATE = 6  # A move, if it names another unit and the encounter is open.


class StayChange(NamedTuple):
    patient: str
    encounter: str | None
    step: int
    time: datetime | None = None
    known_at: datetime | None = None
    setting: str | None = None  # ed, ward, icu or outpatient. A unit's name can overrule it.
    unit: str | None = None
    unit_key: str | None = None
    site: str | None = None
    disposition: str | None = None
    shown_id: str | None = None
    part_of: str | None = None  # The encounter that is the whole admission.
    restates: bool = False  # What was known of the encounter before `known_at` no longer holds.


class Status(IntEnum):
    """Of two versions of a result that are known at the same instant, the higher stands."""

    PRELIMINARY = 0
    FINAL = 1
    CORRECTED = 2
    RETRACTED = 3


class Reading(NamedTuple):
    patient: str
    encounter: str | None
    time: datetime | None
    known_at: datetime | None = None
    source_id: str | None = None
    series: str | None = None  # Finds what a correction or retraction is about, when `source_id` alone does not.
    status: int = Status.FINAL
    updated_at: datetime | None = None
    variable: str | None = None  # None in a retraction of the whole series.
    number: float | None = None
    text: str | None = None
    unit: str | None = None
    rejected: str | None = None
    specimen: str | None = None
    specimen_key: str | None = None
    guessed_from: str | None = None  # The local code and name, if only the name told the variable.


class Drug(NamedTuple):
    """An order or a dose. A later version with the same `source_id` replaces the fields that it fills."""

    patient: str
    encounter: str | None
    source_id: str | None
    is_order: bool
    void: bool = False  # Cancelled, not given, or entered in error.
    known_at: datetime | None = None
    updated_at: datetime | None = None
    start: datetime | None = None
    stop: datetime | None = None
    name: str | None = None
    name_key: str | None = None
    code: str | None = None  # Stands for the name where there is none.
    order: str | None = None  # The `source_id` of a dose's order, which may have the name and route.
    route: str | None = None
    dose: float | None = None
    dose_unit: str | None = None
    prophylactic: bool | None = None


class Culture(NamedTuple):
    """An order, a result, or an organism found. Versions work as for `Drug`."""

    patient: str
    encounter: str | None
    source_id: str | None
    cancelled: bool = False
    updated_at: datetime | None = None
    ordered_at: datetime | None = None
    time: datetime | None = None
    date_only: bool | None = None
    known_at: datetime | None = None  # Of the result.
    name: str | None = None
    specimen: str | None = None
    specimen_key: str | None = None
    order: str | None = None
    found_in: str | None = None  # For an organism, the `source_id` of its culture.
    positive: bool | None = None


class Specimen(NamedTuple):
    patient: str
    specimen_key: str
    kind: str | None
    collected_at: datetime | None = None


class Diagnosis(NamedTuple):
    patient: str
    encounter: str | None
    time: datetime | None
    system: str
    code: str
    source_id: str | None = None
    void: bool = False


class Name(NamedTuple):
    """What a medication or location is called, or else the key of one of its ingredients."""

    key: str
    name: str | None
    ingredient_key: str | None = None


class NotUnderstood(NamedTuple):
    what: str
    reason: str
    malformed: bool = False  # The sender is at fault, as opposed to sending something that is of no use here.


Record = (
    Patient
    | Person
    | Bed
    | SameAs
    | StayChange
    | Reading
    | Drug
    | Culture
    | Specimen
    | Diagnosis
    | Name
    | NotUnderstood
)


class MalformedError(ValueError):
    """Raised within a resource or message, and reported as `NotUnderstood`. It never quotes a value."""


def full_name(family: str | None, given: str | None) -> str | None:
    return ", ".join(filter(None, [family, given])) or None
