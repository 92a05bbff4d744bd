"""Observation, and the other resources that tell of cultures, specimens and ventilation."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from tocsin.cohort.tables import RETRACTED
from tocsin.wire.clock import is_date_only
from tocsin.wire.codes import (
    CODES,
    Coding,
    Concept,
    describe,
    growth_in,
    is_culture,
    kinds_of,
    name_of,
    systems_of,
    words_of,
)
from tocsin.wire.fhir.elements import Resource, concept, each, quantity, text
from tocsin.wire.readings import Value, hourly, is_volume, readings_of
from tocsin.wire.records import Culture, MalformedError, NotUnderstood, Reading, Record, Specimen, Status
from tocsin.wire.vocabulary import MIMIC

_STATUSES = {
    **dict.fromkeys(["registered", "preliminary"], Status.PRELIMINARY),
    **dict.fromkeys(["amended", "corrected"], Status.CORRECTED),
    **dict.fromkeys(["cancelled", "entered-in-error", "revoked", "not-done"], Status.RETRACTED),
}
_EFFECTIVE = ("effectiveDateTime", "effectiveInstant", "effectivePeriod.start", "effectivePeriod.end")

# A first version that was last updated later than this was copied from another system, which says nothing of when
# it was known.
_PROMPTLY = timedelta(hours=24)


def observation(resource: Resource) -> Iterator[Record]:
    test = resource.concept("code")
    systems = systems_of(test)
    if is_culture(test):
        yield _culture(resource, _result(resource.body))
    elif "mimic-organism" in systems:
        kinds = kinds_of(test, "growth")
        yield _organism(resource, not kinds & {"negative", "cancelled"})._replace(cancelled="cancelled" in kinds)
    elif "organism" in kinds_of(test, "test") and resource.text("specimen.reference", "derivedFrom.reference"):
        yield _organism(resource, growth_in(_result(resource.body)))
    elif "mimic" in systems and test[0].code in set(map(str, MIMIC["gas_specimen"]["items"])):
        if resource.text("valueString") in MIMIC["gas_specimen"]["arterial"]:
            yield Specimen(resource.patient, resource.key_at("specimen", "Specimen") or "", "arterial")
    else:
        yield from _readings(resource, test)


def _readings(resource: Resource, test: Concept) -> Iterator[Record]:
    base, components = _base(resource), each(resource.body, "component")
    if "mimic" in systems_of(test):
        # Until another Observation of the same specimen says that it is from an artery.
        base = base._replace(specimen="venous")
    if base.status == Status.RETRACTED and base.series:
        # It need not repeat its code or its components.
        yield base._replace(rejected=RETRACTED)
    is_vital_sign = "vital-signs" in words_of(resource.concept("category"))
    for part in [resource.body, *components]:
        value = _value(part)
        if part is resource.body and components and value == Value():
            continue
        for record in readings_of(base, concept(part, "code"), value, resource.site):
            # FHIR's profile for vital signs gives pulse oximetry the code of a blood gas.
            is_oximetry = is_vital_sign and isinstance(record, Reading) and record.variable == "sao2"
            yield record._replace(variable="spo2") if is_oximetry else record  # type: ignore[call-arg]


def _base(resource: Resource) -> Reading:
    status, updated_at = _status(resource), resource.updated_at
    # An amount collected over a period, such as urine, exists only at its end.
    is_amount = is_volume(quantity(resource.body, "valueQuantity"))
    time = resource.time(*(reversed(_EFFECTIVE) if is_amount else _EFFECTIVE), "issued")
    known_at = issued = resource.latest("issued")
    if status >= Status.CORRECTED or (not issued and time and updated_at and updated_at - time <= _PROMPTLY):
        known_at = max(filter(None, [issued, updated_at]), default=None)
    if status < Status.CORRECTED:
        known_at = known_at or resource.latest(*_EFFECTIVE)
    return Reading(
        resource.patient,
        resource.encounter,
        time,
        known_at,
        source_id=resource.key,
        series=resource.key,
        status=status,
        updated_at=updated_at,
        specimen=resource.text("specimen.display"),
        specimen_key=resource.key_at("specimen", "Specimen"),
    )


def _status(resource: Resource) -> Status:
    return _STATUSES.get((resource.text("status") or "").lower(), Status.FINAL)


def _result(part: Any) -> Concept:
    written = text(part, "valueString", "valueInteger", "valueBoolean", "conclusion")
    return (Coding(None, None, written),) if written else concept(part, "valueCodeableConcept")


def _value(part: Any) -> Value:
    if (value := quantity(part, "valueQuantity")) != Value():
        return value
    unread = [name for name in ("valueRange", "valueRatio", "valueSampledData") if each(part, name)]
    return Value(words=tuple(words_of(_result(part)) or unread))


def _culture(resource: Resource, result: Concept) -> Culture:
    return Culture(
        resource.patient,
        resource.encounter,
        resource.key,
        cancelled=_status(resource) == Status.RETRACTED or "cancelled" in kinds_of(result, "growth"),
        updated_at=resource.updated_at or resource.time("issued"),
        time=resource.time(*_EFFECTIVE),
        date_only=is_date_only(resource.text(*_EFFECTIVE)),
        known_at=resource.latest("issued"),
        name=name_of(resource.concept("code")),
        specimen=resource.text("specimen.display"),
        specimen_key=resource.key_at("specimen", "Specimen"),
        order=resource.key_at("basedOn", "ServiceRequest"),
        # MIMIC lists what grew as Observations of their own. Its text is a comment.
        positive=False if "mimic-test" in systems_of(resource.concept("code")) else growth_in(result),
    )


def _organism(resource: Resource, positive: bool | None) -> Culture:
    found_in = resource.key_at("derivedFrom", "Observation")
    return _culture(resource, ())._replace(name=None, found_in=found_in, positive=positive)


def culture_report(resource: Resource) -> Iterator[Record]:
    if is_culture(resource.concept("code")):
        yield _culture(resource, _result(resource.body) or resource.concept("conclusionCode"))
    else:
        yield NotUnderstood(resource.kind, "not a culture; its Observations are read by themselves")


def culture_order(resource: Resource) -> Iterator[Record]:
    is_meant = resource.text("status") != "draft" and resource.text("doNotPerform") != "True"
    if is_meant and is_culture(resource.concept("code")):
        when = ("occurrenceDateTime", "occurrencePeriod.start", "authoredOn")
        is_dated = is_date_only(resource.text(*when))
        yield _culture(resource, ())._replace(ordered_at=resource.time(*when), date_only=is_dated)
    else:
        yield NotUnderstood(resource.kind, "not an order for a culture")


def specimen(resource: Resource) -> Iterator[Record]:
    if not resource.key:
        raise MalformedError("has no id")
    collected_at = resource.time("collection.collectedDateTime", "collection.collectedPeriod.start")
    yield Specimen(resource.patient, resource.key, name_of(resource.concept("type")), collected_at)


def ventilation(resource: Resource) -> Iterator[Record]:
    code = resource.concept("code")
    if not any(coding.code in CODES["ventilation"] for coding in code):
        yield NotUnderstood(resource.kind, "not invasive ventilation")
        return
    start, stop = resource.time("performedPeriod.start", "performedDateTime"), resource.time("performedPeriod.end")
    base = Reading(resource.patient, resource.encounter, start, series=resource.key, updated_at=resource.updated_at)
    if _status(resource) == Status.RETRACTED:
        yield base._replace(known_at=base.updated_at, status=Status.RETRACTED, rejected=RETRACTED)
    elif start is None:
        yield NotUnderstood(describe(code), "no time")
    else:
        # Said again every hour, since a carried value expires.
        for time in [start, *(hourly(start, stop) if stop else [])]:
            source_id = resource.key and f"{resource.key}@{time.isoformat()}"
            yield base._replace(variable="ventilated", time=time, number=float(time != stop), source_id=source_id)
