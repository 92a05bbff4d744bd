"""Results, drugs and cultures, written as the segments that follow a PID."""

from collections.abc import Iterator
from datetime import datetime

from tocsin.dictionary import VARIABLES
from tocsin.wire.hl7v2.writing_segments import Field, segment
from tocsin.wire.records import Status
from tocsin.wire.updates import Admission, Growth, Result, Sample, Treatment, loinc_of, ucum_of, word_for

_STATUSES = {Status.FINAL: "F", Status.CORRECTED: "C", Status.RETRACTED: "W"}


def results(admission: Admission, found: list[Result]) -> Iterator[str]:
    """All of an admission's results are under one order, and OBX-4 tells them apart."""
    yield segment("OBR", {1: 1, 3: admission.key, 4: ("results", "Results", "L"), 25: "F"})
    for position, result in enumerate(found, 1):
        loinc, word = loinc_of(result.variable), word_for(result)
        fields: dict[int, Field] = {
            1: position,
            2: "ST" if word else "NM",
            3: (loinc or result.variable, VARIABLES[result.variable].label, "LN" if loinc else "L"),
            4: result.number,
            5: word or result.value,
            6: None if word else (ucum_of(result.variable), None, "UCUM"),
            11: _STATUSES[result.status],
            14: result.time,
        }
        yield segment("OBX", fields)


def order(admission: Admission, drug: Treatment, moment: datetime) -> Iterator[str]:
    control = "XO" if drug.stop and moment > max(drug.known_at, admission.opens) else "NW"
    yield segment("ORC", {1: control, 2: f"{admission.key}-D{drug.number}", 9: drug.known_at, 16: _reason(drug)})
    yield segment("TQ1", {1: 1, 7: drug.start, 8: drug.stop})
    yield segment("RXO", {1: (None, drug.name), 2: drug.dose, 4: drug.dose_unit})
    yield from _route(drug)


def dose(admission: Admission, drug: Treatment) -> Iterator[str]:
    yield segment("ORC", {1: "RE", 2: f"{admission.key}-D{drug.number}"})
    times: dict[int, Field] = {3: drug.start, 4: drug.stop or drug.start}
    given: dict[int, Field] = {5: (None, drug.name), 6: drug.dose, 7: drug.dose_unit, 19: _reason(drug)}
    yield segment("RXA", {1: 0, 2: 1, **times, **given, 20: "PA" if drug.is_running else "CP"})
    yield from _route(drug)


def _reason(drug: Treatment) -> Field:
    return (None, "prophylaxis") if drug.prophylactic else None


def _route(drug: Treatment) -> list[str]:
    return [segment("RXR", {1: (None, drug.route)})] if drug.route else []


def culture_order(admission: Admission, sample: Sample) -> Iterator[str]:
    request = _request(admission, sample)
    yield segment("ORC", {1: "NW", 2: request[2]})
    yield segment("OBR", request)


def culture_result(admission: Admission, growth: Growth) -> Iterator[str]:
    request, status = _request(admission, growth.sample), "X" if growth.cancelled else "F"
    yield segment("OBR", {**request, 25: status})
    yield segment("OBX", {1: 1, 2: "ST", 3: request[4], 5: growth.finding, 11: status})


def _request(admission: Admission, sample: Sample) -> dict[int, Field]:
    return {1: 1, 2: f"{admission.key}-C{sample.number}", 4: (sample.loinc, sample.name, "LN"), 7: sample.taken}
