"""News of admissions becomes messages, each about one patient."""

from collections.abc import Iterator
from datetime import datetime

from tocsin.wire.hl7v2 import writing_care as care
from tocsin.wire.hl7v2.writing_segments import Field, message, segment
from tocsin.wire.updates import OUTSIDE, Admission, Coded, Growth, Movement, News, Result, Sample, Stay, Treatment

_RESULTS_PER_MESSAGE = 500
_CLASSES = {"ed": "E", "ward": "I", "icu": "ICU"}
_SEXES = {"female": "F", "male": "M"}
_DISPOSITIONS = {"discharged": "01", "transfer": "02", "died": "20", "hospice": "50"}
_SYSTEMS = {"icd9": "I9", "icd10": "I10", "snomed": "SCT"}


def hl7_messages(moment: datetime, news: News) -> Iterator[str]:
    """With no news, one message that only tells the time."""
    if not news:
        yield message("NMD^N02^NMD_N02", moment, [segment("NCK", {1: moment})])
    for admission, updates in news:
        patient = _patient(admission)
        for update in updates:
            match update:
                case Movement():
                    yield _movement(admission, moment, [one for one in updates if isinstance(one, Coded)])
                case Treatment() if update.is_order:
                    yield message("OMP^O09^OMP_O09", moment, [patient, *care.order(admission, update, moment)])
                case Treatment():
                    yield message("RAS^O17^RAS_O17", moment, [patient, *care.dose(admission, update)])
                case Sample():
                    yield message("ORM^O01^ORM_O01", moment, [patient, *care.culture_order(admission, update)])
                case Growth():
                    yield message("ORU^R01^ORU_R01", moment, [patient, *care.culture_result(admission, update)])
        yield from _results(admission, moment, [update for update in updates if isinstance(update, Result)])


def _results(admission: Admission, moment: datetime, results: list[Result]) -> Iterator[str]:
    for names_visit in (True, False):
        alike = [result for result in results if result.placed_by_time != names_visit]
        for first in range(0, len(alike), _RESULTS_PER_MESSAGE):
            segments = care.results(admission, alike[first : first + _RESULTS_PER_MESSAGE])
            yield message("ORU^R01^ORU_R01", moment, [_patient(admission, names_visit), *segments])


def _visit_number(admission: Admission) -> str:
    """A reader names the first stay after it, so that stay keeps its id."""
    return admission.stays[0].id


def _patient(admission: Admission, names_visit: bool = True) -> str:
    person = admission.person
    fields: dict[int, Field] = {
        1: 1,
        3: (person.id, None, None, None, "MR"),
        5: person.name,
        7: person.born,
        8: _SEXES.get(person.sex or ""),
        10: (None, person.race),
        15: person.language,
        18: _visit_number(admission) if names_visit else None,
        22: (None, person.ethnicity),
    }
    return segment("PID", fields)


def _movement(admission: Admission, moment: datetime, diagnoses: list[Coded]) -> str:
    is_leaving = admission.discharged_as_of(moment) is not None
    stay = admission.stay_at(moment) or next((s for s in admission.stays if is_leaving and s.end == moment), None)
    visit: dict[int, Field] = {
        1: 1,
        2: _CLASSES.get(stay.setting or "", "U") if stay else "U",
        3: (_unit(admission, stay) if stay else OUTSIDE, None, stay and stay.bed, admission.site),
        19: _visit_number(admission),
        44: admission.admitted_as_of(moment),
    }
    if is_leaving:
        # A discharge ends the last stay too, so it cannot be dated earlier.
        visit |= {36: _DISPOSITIONS.get(admission.disposition or ""), 45: moment}
    # An A01 would state a time of admission, so an arrival with none is a transfer.
    event = "A03" if is_leaving else "A01" if moment == admission.admitted_at else "A02"
    codes = [segment("DG1", {1: n, 3: (d.code, None, _SYSTEMS[d.system]), 6: "F"}) for n, d in enumerate(diagnoses, 1)]
    head = [segment("EVN", {2: moment, 6: moment}), _patient(admission), segment("PV1", visit)]
    return message(f"ADT^{event}^ADT_{event}", moment, head + codes)


def _unit(admission: Admission, stay: Stay) -> str | None:
    """Only a change of place opens a stay, so each needs a place, and one that differs from the one before."""
    position = admission.stays.index(stay)
    before = admission.stays[position - 1]
    is_unmoved = before.end >= stay.start and before.unit == stay.unit and (stay.unit or before.setting == stay.setting)
    if position and is_unmoved:
        return f"{stay.unit or 'Unknown'} ({position + 1})"
    return stay.unit or (None if stay.setting else "Unknown")
