"""Medication, and its orders, dispenses and administrations."""

from collections.abc import Iterator
from typing import Any

from tocsin.wire.codes import CODES, kind_of, kinds_of, name_of, route_of, systems_of
from tocsin.wire.fhir.elements import Resource, concept, each, identifier_key, quantity, text
from tocsin.wire.readings import Value, fluid_readings, is_fluid, is_volume
from tocsin.wire.records import Drug, Name, NotUnderstood, Record
from tocsin.wire.vocabulary import MIMIC

# R4 has no element for when a dose was charted. This is the standard way to borrow R5's.
RECORDED = "http://hl7.org/fhir/5.0/StructureDefinition/extension-MedicationAdministration.recorded"

_VOID = ("cancelled", "entered-in-error", "not-done", "declined", "draft")
_BOUNDS = "dosageInstruction.timing.repeat.boundsPeriod"


def medication(resource: Resource) -> Iterator[Record]:
    body, identifiers = resource.body, each(resource.body, "identifier")
    # MIMIC gives the name as an identifier, and codes its doses by another one.
    names = [text(one, "value") for one in identifiers if kind_of(text(one, "system"), "system") == "mimic-name"]
    keys = [resource.key, *(map(identifier_key, identifiers) if names else [])]
    names = names or [text(body, "code.text", "code.coding.display")]
    ingredients = []
    if not any(names):
        parts = each(body, "ingredient")
        names = [name_of(concept(part, "itemCodeableConcept")) or text(part, "itemReference.display") for part in parts]
        ingredients = [resource.key_at("itemReference", "Medication", part) for part in parts]
    for key in filter(None, keys):
        yield from (Name(key, name) for name in names if name)
        yield from (Name(key, None, ingredient) for ingredient in ingredients if ingredient)


def request(resource: Resource) -> Iterator[Record]:
    if resource.text("intent") in ("proposal", "plan", "option") or resource.text("doNotPerform") == "True":
        yield NotUnderstood(resource.kind, "not an order to give the drug")
        return
    starts = (f"{_BOUNDS}.start", "dosageInstruction.timing.event", "dispenseRequest.validityPeriod.start")
    yield _drug(resource, each(resource.body, "dosageInstruction"))._replace(
        known_at=resource.latest("authoredOn"),
        start=resource.time(*starts, "authoredOn"),
        stop=resource.latest(f"{_BOUNDS}.end", "dispenseRequest.validityPeriod.end"),
    )


def dispense(resource: Resource) -> Iterator[Record]:
    """Taken from the cabinet, with no word of whether it was given."""
    if resource.text("authorizingPrescription.reference"):
        yield NotUnderstood(resource.kind, "its order is read instead")
    else:
        yield _drug(resource, each(resource.body, "dosageInstruction"))._replace(start=resource.time("whenHandedOver"))


def administration(resource: Resource) -> Iterator[Record]:
    category = resource.text("category.coding.code")
    dose = _drug(resource, each(resource.body, "dosage"))
    recorded = [text(one, "valueDateTime") for one in each(resource.body, "extension") if text(one, "url") == RECORDED]
    dose = dose._replace(
        is_order=False,
        known_at=resource.site.clock.latest(next(iter(recorded), None), "recorded"),
        void=dose.void or "not_given" in kinds_of(resource.concept("dosage.method"), "event"),
        start=resource.time("effectiveDateTime", "effectivePeriod.start"),
        stop=resource.time("effectivePeriod.end"),
        order=resource.key_at("request", "MedicationRequest"),
        route=dose.route or CODES["mimic"]["routes"].get(category),
    )
    amount = quantity(resource.body, "dosage.dose")
    # MIMIC's category tells a fluid from what a drug is diluted in, but an additive has the category of its bag.
    is_mimic = "mimic-category" in systems_of(resource.concept("category"))
    if (category in MIMIC["inputevents"]["fluids"] and is_volume(amount)) if is_mimic else is_fluid(dose):
        yield from fluid_readings(dose, amount)
    else:
        yield dose


def _drug(resource: Resource, dosages: list[Any]) -> Drug:
    dosage = next(iter(dosages), None)
    amount = _amount(next(iter(each(dosage, "doseAndRate")), dosage))
    product = resource.concept("medicationCodeableConcept")
    coded = next((f"{coding.system}|{coding.code}" for coding in product if coding.code and not coding.display), None)
    return Drug(
        resource.patient,
        resource.encounter,
        resource.key,
        is_order=True,
        void=resource.text("status") in _VOID,
        updated_at=resource.updated_at,
        name=resource.text(
            "medicationCodeableConcept.text", "medicationCodeableConcept.coding.display", "medicationReference.display"
        ),
        code=resource.text("medicationCodeableConcept.coding.code"),
        name_key=resource.key_at("medicationReference", "Medication") or coded,
        route=route_of(concept(dosage, "route")),
        dose=amount.number,
        dose_unit=amount.unit,
        prophylactic="prophylaxis" in kinds_of(resource.concept("reasonCode"), "reason"),
    )


def _amount(dosage: Any) -> Value:
    """The rate if there is one, and else the dose."""
    given, per = quantity(dosage, "rateRatio.numerator"), quantity(dosage, "rateRatio.denominator")
    if given.number is not None and per.number and given.unit and per.unit:
        return Value(given.number / per.number, f"{given.unit}/{per.unit}")
    amounts = (quantity(dosage, path) for path in ("rateQuantity", "doseQuantity", "dose"))
    return next((amount for amount in amounts if amount.number is not None), Value())
