"""PID, MRG, PV1 and DG1."""

from collections.abc import Iterator
from dataclasses import replace

from tocsin.wire.clock import birth_date
from tocsin.wire.codes import disposition_of, kind_of, listed_under, name_of
from tocsin.wire.hl7v2.segments import Group, Segment
from tocsin.wire.records import (
    Bed,
    Diagnosis,
    MalformedError,
    NotUnderstood,
    Patient,
    Person,
    Record,
    SameAs,
    StayChange,
    Step,
    full_name,
)

_STEPS = {
    **dict.fromkeys(["A01", "A02", "A04", "A06", "A07", "A17"], Step.MOVE),
    "A03": Step.DISCHARGE,
    "A11": Step.UNDO_ADMIT,
    "A12": Step.UNDO_MOVE,
    "A13": Step.UNDO_DISCHARGE,
}
_ARRIVALS = ("A01", "A04")
_PLANS = ("A05", "A14", "A15", "A16", "A25", "A26", "A27", "A38")
_PATIENT_MERGES = ("A18", "A30", "A34", "A36", "A39", "A40", "A47")
_VISIT_MERGES = ("A35", "A41", "A42", "A49", "A50")
_MOVES_BETWEEN_PATIENTS = ("A43", "A44", "A45")


def identified(group: Group) -> Group:
    pid = group.first("PID")
    key = pid.text(3, 1, _record_number(pid, 3)) or pid.text(2)
    if key is None:
        raise MalformedError("PID-3 names no patient")
    return replace(group, patient=key, encounter=group.text("PV1-19", "PID-18"))


def _record_number(segment: Segment, field: int) -> int:
    """Which of a list of identifiers is the medical record number; the first, if none is marked."""
    filled = [n for n in segment.repetitions(field) if segment.text(field, 1, n)]
    return next((n for n in filled if segment.text(field, 5, n) in ("MR", "MRN")), filled[0] if filled else 0)


def patient(group: Group, event: str) -> Iterator[Record]:
    pid, merge = group.first("PID"), group.first("MRG")
    born = birth_date(pid.text(7))
    if born is None and pid.text(7):
        yield NotUnderstood("PID-7", "not a valid date")
    yield Patient(
        group.patient,
        group.sent_at,
        issuer=pid.text(3, 4, _record_number(pid, 3)),
        born=born,
        died_at=None if pid.text(30) == "N" else group.time("PID-29"),
        sex=pid.text(8),
        race=name_of(pid.concept(10)),
        ethnicity=name_of(pid.concept(22)),
        language=pid.text(15),
    )
    yield Person(group.patient, full_name(pid.text(5), pid.text(5, 2)), group.patient, group.sent_at)
    # Laboratories often know only the account number.
    if (account := pid.text(18)) and account != group.encounter:
        yield SameAs(group.patient, group.encounter, account)
    if event in _PATIENT_MERGES:
        gone = merge.text(1, 1, _record_number(merge, 1)) or merge.text(4)
        if gone is None:
            raise MalformedError("MRG-1 names no patient to merge")
        yield SameAs(group.patient, None, gone, merged=True, known_at=group.sent_at)
    elif event in _VISIT_MERGES and group.encounter and (gone := group.text("MRG-5", "MRG-3")):
        yield SameAs(group.patient, group.encounter, gone, merged=True, known_at=group.sent_at)
    elif event in _MOVES_BETWEEN_PATIENTS:
        yield NotUnderstood(f"ADT^{event}", "a move of records to another patient is not applied")


def stay_changes(group: Group, event: str) -> Iterator[Record]:
    step, visit = _STEPS.get(event), group.first("PV1")
    if event in _PLANS or visit.text(2) == "P":
        yield NotUnderstood("visit", "only planned")
        return
    if step is None and (group.encounter is None or not visit.fields):
        return
    here = StayChange(
        group.patient,
        group.encounter,
        Step.ADMIT,
        known_at=group.sent_at,
        setting=listed_under(visit.text(2), "classes"),
        unit=visit.text(3),
        site=visit.text(3, 4),
    )
    admitted_at, left_at = group.time("PV1-44"), group.latest("PV1-45")
    occurred_at = (group.time("EVN-6", "EVN-2") or group.sent_at) if step else None
    # A laboratory may know the class, and have a visit number of its own. Time places such results better.
    if not event and not here.unit and not admitted_at:
        return
    # A feed that starts in mid-stay has no A01, so every message counts as word of the admission.
    yield here._replace(
        time=admitted_at or (occurred_at if event in _ARRIVALS else None),
        unit=visit.text(6) if event == "A02" else here.unit,
    )
    if visit.text(3):
        bed = "-".join(filter(None, [visit.text(3, 2), visit.text(3, 3)])) or None
        yield Bed(group.patient, group.encounter, bed, is_hearsay=not event, known_at=group.sent_at)
    if step == Step.DISCHARGE or (event == "A08" and left_at):
        disposition = disposition_of(visit.concept(36))
        yield here._replace(step=Step.DISCHARGE, time=left_at or occurred_at, disposition=disposition)
    elif step:
        yield here._replace(step=step, time=occurred_at)
    elif event == "A08" and here.unit:
        yield here._replace(step=Step.UPDATE, time=group.time("EVN-2") or group.sent_at)


def diagnoses(group: Group) -> Iterator[Record]:
    for segment in group.all("DG1"):
        system, code = kind_of(segment.text(3, 3) or segment.text(2), "system"), segment.text(3)
        if code and system in ("icd9", "icd10", "snomed"):
            void = segment.text(21) == "D"
            yield Diagnosis(group.patient, group.encounter, group.sent_at, system, code, segment.text(20), void)
        else:
            yield NotUnderstood("DG1", "no ICD or SNOMED CT code")
