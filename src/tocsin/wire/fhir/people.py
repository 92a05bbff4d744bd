"""Patient, Encounter, Location and Condition."""

from collections.abc import Iterator

from tocsin.wire.clock import birth_date
from tocsin.wire.codes import CODES, disposition_of, kind_of, listed_under, name_of
from tocsin.wire.fhir.elements import Resource, each, identifier_key, text
from tocsin.wire.records import (
    Bed,
    Diagnosis,
    MalformedError,
    Name,
    NotUnderstood,
    Patient,
    Person,
    Record,
    SameAs,
    StayChange,
    Step,
    full_name,
)

_ROOM_OR_BED = ("ro", "bd")
_NAME_USES: dict[str | None, int] = {"official": 0, "old": 2, "maiden": 2, "nickname": 2}


def patient(resource: Resource) -> Iterator[Record]:
    key, known_at = _own_key(resource), resource.updated_at
    born = birth_date(resource.text("birthDate"))
    if born is None and resource.text("birthDate"):
        yield NotUnderstood("birthDate", "not a valid date")
    yield Patient(
        key,
        known_at,
        shown_id=_mimic_id(resource)[0],
        born=born,
        died_at=resource.time("deceasedDateTime"),
        sex=resource.text("gender"),
        race=_us_core(resource, "race"),
        ethnicity=_us_core(resource, "ethnicity"),
        language=resource.text("communication.language.coding.code", "communication.language.text"),
    )
    yield Person(key, _name(resource), _record_number(resource), known_at)
    yield from (SameAs(key, None, alias) for alias in _identifiers(resource))
    for link in each(resource.body, "link"):
        other, kind = resource.id_at("other", "Patient", link), text(link, "type")
        if other and kind in ("replaced-by", "replaces"):
            kept, gone = (other, key) if kind == "replaced-by" else (key, other)
            yield SameAs(kept, None, gone, merged=True, known_at=known_at)


def encounter(resource: Resource) -> Iterator[Record]:
    key, (shown_id, setting) = _own_key(resource), _mimic_id(resource)
    admit = StayChange(
        resource.patient,
        key,
        Step.ADMIT,
        resource.time("period.start"),
        resource.updated_at,
        setting=setting or listed_under(resource.text("class.code", "class.coding.code"), "classes"),
        site=resource.text("serviceProvider.display"),
        shown_id=shown_id,
        part_of=resource.id_at("partOf", "Encounter"),
        restates=True,
    )
    if (status := resource.text("status")) == "planned":
        yield NotUnderstood("Encounter", "only planned")
        return
    if status in ("cancelled", "entered-in-error"):
        yield admit._replace(step=Step.UNDO_ADMIT)
        return
    yield admit
    yield from (SameAs(admit.patient, key, alias) for alias in _identifiers(resource))
    for place in each(resource.body, "location"):
        if text(place, "status") != "planned" and text(place, "physicalType.coding.code") not in _ROOM_OR_BED:
            yield admit._replace(
                step=Step.MOVE,
                time=resource.site.clock.read(text(place, "period.start"), "location.period") or admit.time,
                unit=text(place, "location.display"),
                unit_key=resource.key_at("location", "Location", place),
            )
    yield _bed(resource, admit)
    if (end := resource.latest("period.end")) or status == "finished":
        disposition = disposition_of(resource.concept("hospitalization.dischargeDisposition"))
        yield admit._replace(step=Step.DISCHARGE, time=end, disposition=disposition)


def location(resource: Resource) -> Iterator[Record]:
    # A change of bed is no transfer, so a bed goes by the name of what it is part of.
    is_small = resource.text("physicalType.coding.code") in _ROOM_OR_BED
    whole = resource.key_at("partOf", "Location") if is_small else None
    name = None if is_small else resource.text("name") or name_of(resource.concept("type"))
    yield Name(f"Location/{_own_key(resource)}", name, whole)
    if is_small:
        yield Name(f"Bed/{_own_key(resource)}", resource.text("name"))


def condition(resource: Resource) -> Iterator[Record]:
    codes = [(kind_of(coding.system, "system"), coding.code) for coding in resource.concept("code")]
    usable = [(system, code) for system, code in codes if code and system in ("icd9", "icd10", "snomed")]
    void = resource.text("verificationStatus.coding.code") in ("refuted", "entered-in-error")
    time = resource.time("onsetDateTime", "onsetPeriod.start", "recordedDate")
    for system, code in usable:
        yield Diagnosis(resource.patient, resource.encounter, time, system, code, resource.key, void)
    if not usable:
        yield NotUnderstood("Condition", "no ICD or SNOMED CT code")


def _name(resource: Resource) -> str | None:
    names = sorted(each(resource.body, "name"), key=lambda name: _NAME_USES.get(text(name, "use"), 1))
    for name in names[:1]:
        given = " ".join(word for word in each(name, "given")[:5] if isinstance(word, str))
        return full_name(text(name, "family"), text({"given": given}, "given")) or text(name, "text")
    return None


def _record_number(resource: Resource) -> str | None:
    """Never another identifier, which may be a social security number."""
    marked = [one for one in each(resource.body, "identifier") if "MR" in each(one, "type.coding.code")]
    return next((text(one, "value") for one in marked if text(one, "use") != "old"), None)


def _bed(resource: Resource, admit: StayChange) -> Bed:
    """Of the places that the patient has not left, the last bed; else the last room; else the last of any kind."""
    places = [
        place
        for place in each(resource.body, "location")
        if text(place, "status") in (None, "active") and not text(place, "period.end")
    ]
    places.sort(key=lambda place: {"bd": 2, "ro": 1}.get(text(place, "physicalType.coding.code") or "", 0))
    place = places[-1] if places else {}
    name = text(place, "location.display") if text(place, "physicalType.coding.code") in _ROOM_OR_BED else None
    key = resource.id_at("location", "Location", place)
    return Bed(admit.patient, admit.encounter, name, key and f"Bed/{key}", known_at=admit.known_at)


def _identifiers(resource: Resource) -> list[str]:
    return [key for key in map(identifier_key, each(resource.body, "identifier")) if key]


def _own_key(resource: Resource) -> str:
    if key := resource.id or next(iter(_identifiers(resource)), None):
        return key
    raise MalformedError("has no id")


def _mimic_id(resource: Resource) -> tuple[str | None, str | None]:
    """MIMIC's own id, if this is MIMIC, and the care setting that its kind implies."""
    for identifier in each(resource.body, "identifier"):
        kind = (text(identifier, "system") or "").partition("/mimic/identifier/")[2]
        if kind in CODES["mimic"]["identifiers"]:
            return text(identifier, "value"), CODES["mimic"]["identifiers"][kind]
    return None, None


def _us_core(resource: Resource, name: str) -> str | None:
    found = [part for part in each(resource.body, "extension") if (text(part, "url") or "").endswith(f"us-core-{name}")]
    return text(found[0], "extension.valueCoding.display", "extension.valueString") if found else None
