"""Results, drugs and cultures, written as FHIR resources."""

from datetime import datetime

from tocsin.dictionary import VARIABLES
from tocsin.wire.fhir.medications import RECORDED
from tocsin.wire.fhir.writing_elements import Json, coded, encounter, filled, instant, subject
from tocsin.wire.records import Status
from tocsin.wire.updates import Admission, Growth, Result, Sample, Treatment, loinc_of, ucum_of, word_for

_LOINC, _UCUM = "http://loinc.org", "http://unitsofmeasure.org"
_STATUSES = {Status.FINAL: "final", Status.CORRECTED: "corrected", Status.RETRACTED: "entered-in-error"}
_ABSENT = {"extension": [{"url": "http://hl7.org/fhir/StructureDefinition/data-absent-reason", "valueCode": "unknown"}]}


def observation(admission: Admission, result: Result, moment: datetime) -> Json:
    loinc, label = loinc_of(result.variable), VARIABLES[result.variable].label
    word, unit = word_for(result), ucum_of(result.variable)
    is_number = result.value is not None and word is None
    # A stay cannot be referred to before it has been told of.
    is_told = any(stay.id == result.charted_in and stay.start <= moment for stay in admission.stays)
    return filled(
        resourceType="Observation",
        id=f"{admission.key}-{result.number}",
        status=_STATUSES[result.status],
        code=coded(_LOINC, loinc, label) if loinc else {"text": label},
        subject=subject(admission),
        encounter=None if result.placed_by_time else encounter(admission, result.charted_in if is_told else None),
        effectiveDateTime=instant(result.time),
        issued=instant(result.known_at),
        valueQuantity={"value": result.value, "unit": unit, "system": _UCUM, "code": unit} if is_number else None,
        valueString=word,
    )


def request(admission: Admission, drug: Treatment, moment: datetime) -> Json:
    rate, amount = _rate_or_amount(drug)
    dose = filled(rateQuantity=rate, doseQuantity=amount)
    timing = {"repeat": {"boundsPeriod": _period(drug)}}
    return filled(
        resourceType="MedicationRequest",
        **_drug(admission, drug, moment),
        status="completed" if drug.stop else "active",
        intent="order",
        encounter=encounter(admission),
        authoredOn=instant(drug.known_at),
        dosageInstruction=[filled(timing=timing, route=filled(text=drug.route), doseAndRate=dose and [dose])],
    )


def administration(admission: Admission, drug: Treatment, moment: datetime) -> Json:
    rate, amount = _rate_or_amount(drug)
    lasts = drug.stop or drug.is_running
    return filled(
        resourceType="MedicationAdministration",
        **_drug(admission, drug, moment),
        extension=[{"url": RECORDED, "valueDateTime": instant(drug.known_at)}],
        status="in-progress" if drug.is_running else "completed",
        context=encounter(admission),
        effectivePeriod=_period(drug) if lasts else None,
        effectiveDateTime=None if lasts else instant(drug.start),
        dosage=filled(route=filled(text=drug.route), rateQuantity=rate, dose=None if rate else amount or _ABSENT),
    )


def _drug(admission: Admission, drug: Treatment, moment: datetime) -> Json:
    return {
        "id": f"{admission.key}-{drug.number}",
        "meta": {"lastUpdated": instant(moment)},
        "medicationCodeableConcept": {"text": drug.name},
        "subject": subject(admission),
        "reasonCode": [{"text": "prophylaxis"}] if drug.prophylactic else None,
    }


def _period(drug: Treatment) -> Json:
    return filled(start=instant(drug.start), end=instant(drug.stop))


def _rate_or_amount(drug: Treatment) -> tuple[Json | None, Json | None]:
    quantity = filled(value=drug.dose, unit=drug.dose_unit)
    return (quantity, None) if "/" in (drug.dose_unit or "") else (None, quantity)


def culture_order(admission: Admission, sample: Sample) -> Json:
    return {
        "resourceType": "ServiceRequest",
        "id": f"{admission.key}-{sample.number}",
        "status": "active",
        "intent": "order",
        **_culture(admission, sample),
        "occurrenceDateTime": instant(sample.taken),
    }


def culture_result(admission: Admission, growth: Growth) -> Json:
    sample = growth.sample
    return filled(
        resourceType="DiagnosticReport",
        id=f"{admission.key}-{sample.number}",
        basedOn=[{"reference": f"ServiceRequest/{admission.key}-{sample.number}"}],
        status="cancelled" if growth.cancelled else "final",
        **_culture(admission, sample),
        effectiveDateTime=instant(sample.taken),
        issued=instant(growth.known_at),
        conclusion=growth.finding,
    )


def _culture(admission: Admission, sample: Sample) -> Json:
    return {
        "code": coded(_LOINC, sample.loinc, sample.name),
        "subject": subject(admission),
        "encounter": encounter(admission),
    }
