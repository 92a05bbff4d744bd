"""OBR and OBX: measurements and cultures."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from tocsin.wire.clock import is_date_only
from tocsin.wire.codes import (
    Coding,
    Concept,
    describe,
    growth_in,
    is_culture,
    kinds_of,
    name_of,
    unit_of,
    words_of,
)
from tocsin.wire.hl7v2.orders import is_cancelled
from tocsin.wire.hl7v2.segments import Group, Segment
from tocsin.wire.readings import Value, number_in, readings_of
from tocsin.wire.records import Culture, NotUnderstood, Reading, Record, Status

# OBX-11. Monitors send R, for not verified.
_STATUSES = {
    **dict.fromkeys("PRS", Status.PRELIMINARY),
    "C": Status.CORRECTED,
    **dict.fromkeys("DW", Status.RETRACTED),
}
_NO_RESULT = ("I", "N", "O", "X")
_INVALID = ("INV", "TEST", "DEMO", "CAL")  # What a monitor puts in OBX-8 beside a value that is not the patient's.
_COLLECTED = ("OBR-7", "SPM-17")


def results(group: Group, is_order: bool) -> Iterator[Record]:
    observations = group.all("OBX")
    tests = [group.first("OBR").concept(4), *(segment.concept(3) for segment in observations)]
    if is_culture(tests[0]):
        yield _culture(group, tests[0], [] if is_order else observations)
        return
    if is_order and group.all("OBR"):
        yield NotUnderstood("order", "not for a drug or a culture")
    panel_time = None
    for segment, test in zip(observations, tests[1:], strict=True):
        one = replace(group, segments=[segment, group.first("OBR"), group.first("SPM"), group.first("ORC")])
        if is_culture(test):
            yield _culture(one, test, [segment])
        elif segment.text(2) is None and segment.text(5) is None and segment.text(3, 3) == "MDC" and segment.text(4):
            # A monitor's heading for a device, channel or panel. Its time holds for what is numbered under it.
            panel_time = (f"{segment.text(4)}.", one.time("OBX-14"))
        else:
            is_under = panel_time and (segment.text(4) or "").startswith(panel_time[0])
            yield from _readings(one, test, panel_time[1] if panel_time and is_under else None)


def _readings(one: Group, test: Concept, panel_time: datetime | None) -> Iterator[Record]:
    segment, request = one.segments[:2]
    status = _STATUSES.get(segment.text(11) or "", Status.FINAL)
    flags = {segment.text(8, 1, repetition) for repetition in segment.repetitions(8)}
    if request.text(25) == "X":
        status = Status.RETRACTED
    elif segment.text(11) in _NO_RESULT or flags.intersection(_INVALID):
        yield NotUnderstood(describe(test), "marked as invalid or not obtained")
        return
    time = one.time("OBX-14") or panel_time or one.time(*_COLLECTED) or one.sent_at
    # Monitors keep one order number for hours on end, so the time is part of what makes a result the same one.
    order = one.text("OBR-3", "ORC-3", "OBR-2", "ORC-2")
    series = f"{order or ''}/{segment.text(3) or name_of(test)}/{segment.text(4) or ''}"
    base = Reading(
        one.patient,
        one.encounter,
        time,
        one.sent_at or one.latest("OBR-22", "OBX-14", *_COLLECTED),
        source_id=f"{series}@{time.isoformat() if time else ''}",
        series=series if order else None,
        status=status,
        specimen=_specimen(one),
    )
    for record in readings_of(base, test, _value(segment), one.site):
        # "Glucose" under "Urinalysis" is not blood glucose, and only the panel's name says so.
        if isinstance(record, Reading) and record.guessed_from and not record.specimen:
            yield record._replace(specimen=name_of(request.concept(4)))
        else:
            yield record


def _specimen(group: Group) -> str | None:
    return name_of(group.first("SPM").concept(4)) or group.text("OBR-15")


def _value(segment: Segment) -> Value:
    unit = unit_of(segment.text(6), segment.text(6, 2))
    if segment.text(2) != "SN":
        words = words_of(_result(segment))
        return Value(
            number_in(segment.text(5)) if segment.text(2) == "NM" and len(words) == 1 else None, unit, (*words,)
        )
    # A structured number: comparator, number, separator, second number. Neither "not 23" nor a range is a value.
    comparator, first, separator, second = (segment.text(5, component) or "" for component in range(1, 5))
    written = f"{comparator}{first}{separator}{second}"
    return Value(number_in(written), unit, (written,) if written else ())


def _result(segment: Segment) -> Concept:
    if segment.text(2) in ("CE", "CWE", "CNE"):
        return segment.concept(5)
    # Repeats and components are kept, so that a waveform or a range is not read as its first number.
    parts = [segment.text(5, component, n) for n in segment.repetitions(5)[:20] for component in (1, 2)]
    written = " ".join(filter(None, parts))
    return (Coding(None, None, written),) if written else ()


def _culture(group: Group, test: Concept, observations: list[Segment]) -> Culture:
    standing = [segment for segment in observations if segment.text(11) not in ("D", "W", "X")]
    findings = [_result(segment) for segment in standing]
    growth = {growth_in(finding) for finding in findings}
    order = group.text("OBR-2", "ORC-2", "OBR-3", "ORC-3")
    collected = (*_COLLECTED, "OBX-14")
    return Culture(
        group.patient,
        group.encounter,
        f"{order or group.text(*collected) or group.sent_at}/{test[0].code}",
        cancelled=is_cancelled(group)
        or group.text("OBR-25") == "X"
        or (bool(observations) and not standing)
        or any("cancelled" in kinds_of(finding, "growth") for finding in findings),
        updated_at=group.sent_at,
        ordered_at=group.time("TQ1-7", "ORC-7.4", "OBR-6", "ORC-9") or group.sent_at,
        time=group.time(*collected),
        date_only=is_date_only(group.text(*collected)) if group.text(*collected) else None,
        known_at=group.sent_at if observations else None,
        name=name_of(test),
        specimen=_specimen(group),
        positive=True if True in growth else False if False in growth else None,
    )
