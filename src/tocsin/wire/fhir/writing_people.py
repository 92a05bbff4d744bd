"""Patient, Encounter and Condition, written. An admission is an Encounter, and each stay is one that is part of it."""

from datetime import datetime

from tocsin.wire.fhir.writing_elements import (
    TERMINOLOGY,
    Json,
    admission_id,
    coded,
    encounter,
    filled,
    instant,
    subject,
    valid_id,
)
from tocsin.wire.updates import OUTSIDE, Admission, Coded, Person, Stay

_CLASSES = {
    "ed": {"system": f"{TERMINOLOGY}/v3-ActCode", "code": "EMER"},
    "ward": {"system": f"{TERMINOLOGY}/v3-ActCode", "code": "IMP"},
    "icu": {"system": f"{TERMINOLOGY}/v3-RoleCode", "code": "ICU"},
}
_UNKNOWN_CLASS = {"system": f"{TERMINOLOGY}/v3-NullFlavor", "code": "UNK"}
_SYSTEMS = {
    "icd9": "http://hl7.org/fhir/sid/icd-9-cm",
    "icd10": "http://hl7.org/fhir/sid/icd-10",
    "snomed": "http://snomed.info/sct",
}
_US_CORE = "http://hl7.org/fhir/us/core/StructureDefinition/us-core"


def movement(admission: Admission, moment: datetime) -> list[Json]:
    """The resources that change at this moment."""
    changed = [
        *([_patient(admission.person)] if moment == admission.opens else []),
        _whole(admission, moment),
        *(_part(admission, stay, moment) for stay in admission.stays if moment in (stay.start, stay.end)),
    ]
    return [{**resource, "meta": {"lastUpdated": instant(moment)}} for resource in changed]


def _patient(person: Person) -> Json:
    groups = {"race": person.race, "ethnicity": person.ethnicity}
    return filled(
        resourceType="Patient",
        id=valid_id(person.id),
        extension=[
            {"url": f"{_US_CORE}-{name}", "extension": [{"url": "text", "valueString": words}]}
            for name, words in groups.items()
            if words
        ],
        identifier=[{"type": coded(f"{TERMINOLOGY}/v2-0203", "MR"), "value": person.id}],
        name=person.name and [{"text": person.name}],
        gender=person.sex if person.sex in ("female", "male") else None,
        birthDate=instant(person.born),
        communication=person.language and [{"language": {"text": person.language}}],
    )


def _whole(admission: Admission, moment: datetime) -> Json:
    left_at = admission.discharged_as_of(moment)
    return filled(
        resourceType="Encounter",
        id=admission_id(admission),
        status="finished" if left_at else "in-progress",
        **{"class": _UNKNOWN_CLASS},
        subject=subject(admission),
        period=filled(start=instant(admission.admitted_as_of(moment)), end=instant(left_at)),
        hospitalization=left_at and admission.disposition and {"dischargeDisposition": {"text": admission.disposition}},
        location=[{"location": {"display": OUTSIDE}, "period": {"start": instant(admission.opens)}}],
        serviceProvider=filled(display=admission.site),
    )


def _part(admission: Admission, stay: Stay, moment: datetime) -> Json:
    is_over = moment == stay.end
    return filled(
        resourceType="Encounter",
        id=valid_id(stay.id),
        status="finished" if is_over else "in-progress",
        **{"class": _CLASSES.get(stay.setting or "", _UNKNOWN_CLASS)},
        subject=subject(admission),
        period=filled(start=instant(stay.start), end=instant(stay.end) if is_over else None),
        location=[
            {"location": {"display": name}, "physicalType": coded(f"{TERMINOLOGY}/location-physical-type", kind)}
            for kind, name in (("wa", stay.unit), ("bd", stay.bed))
            if name
        ],
        partOf=encounter(admission),
    )


def condition(admission: Admission, diagnosis: Coded) -> Json:
    return {
        "resourceType": "Condition",
        "id": f"{admission.key}-{diagnosis.number}",
        "code": coded(_SYSTEMS[diagnosis.system], diagnosis.code),
        "subject": subject(admission),
        "encounter": encounter(admission),
    }
