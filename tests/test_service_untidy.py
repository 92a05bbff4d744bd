"""What real feeds do. Each of these could hide a patient who is ill."""

from datetime import datetime
from itertools import count
from zoneinfo import ZoneInfo

import pytest
from wards import CODES, WELL, WORSE, at, bundle, encounter, patient, running_ward, served_ward, vitals

from tocsin.service.clock import iso
from tocsin.service.monitoring.figures import figures
from tocsin.store import tables
from tocsin.wire.clock import Clock

NUMBERS = count(1)
WARD, ED = "Ward 4^1^A", "ED^^7"


@pytest.fixture
def ward(tmp_path):
    with running_ward(tmp_path / "service.db") as ward:
        for unit in ("Ward 4", "ED", "ICU"):
            ward.go_live(unit)
        yield ward


def stamp(time):
    return f"{time:%Y%m%d%H%M%S}+0000"


def hl7(ward, kind, place=WARD, visit="V1", *segments, happened=None, account=""):
    ward.go_to((ward.time - at(0)) / (at(1) - at(0)) + 0.01)
    lines = [
        f"MSH|^~\\&|||||{stamp(ward.time)}||{kind}|{next(NUMBERS)}|P|2.5",
        f"EVN||{stamp(happened or ward.time)}",
        f"PID|||p1{'|' * 15}{account}",
        f"PV1||{'E' if place == ED else 'I'}|{place}{'|' * 16}{visit}",
    ]
    assert not ward.submit("\r".join([*lines, *segments]).encode(), "hl7").faults


def results(ward, signs, place=WARD, visit="V1", time=None, status="F", order=None, **more):
    values = [f"OBX||NM|{CODES[name][0]}^^LN||{value}|{CODES[name][1]}|||||{status}" for name, value in signs.items()]
    request = f"OBR|||{order or next(NUMBERS)}||||{stamp(time or ward.time)}"
    hl7(ward, "ORU^R01", place, visit, request, *values, **more)


def assert_told(ward, unit="Ward 4", bed="1-A"):
    ward.go_to(3.2)
    (high,) = [one for one in ward.service.census.occupants() if one.status == "high"]
    assert (high.unit, high.bed) == (unit, bed)
    assert [(alert.unit, alert.state) for alert in ward.table(tables.alerts)] == [(unit, "raised")]


ADT = {
    "admitted from the ED under one number": [("A04", ED), ("A03", ED), ("A01", WARD)],
    "a visit to theatre with its own number": [("A01", WARD), ("A01", "Theatre", "T1"), ("A03", "Theatre", "T1")],
    "a stray registration": [("A01", WARD), ("A04", ED, "E9")],
    "news of an earlier stay": [
        ("A01", "ICU^^9", "V0"),
        ("A03", "ICU^^9", "V0"),
        ("A01", WARD),
        ("A08", "ICU^^9", "V0"),
    ],
    "a move that only an update tells": [("A01", "ICU^^9"), ("A08", WARD)],
}


@pytest.mark.parametrize("history", ADT)
def test_the_ward_is_told_whatever_came_before(ward, history):
    for event, *rest in ADT[history]:
        hl7(ward, f"ADT^{event}", *rest)
    results(ward, WORSE, "Ward 4^9^Z")
    assert_told(ward)


def test_an_emergency_visit_and_its_admission_share_results_and_the_alert(ward):
    hl7(ward, "ADT^A04", ED, "E1")
    results(ward, WORSE, ED, "E1")
    ward.go_to(1.2)
    hl7(ward, "ADT^A03", ED, "E1")
    hl7(ward, "ADT^A01")
    assert_told(ward)
    results(ward, WELL, ED, "E1")
    assert ward.occupant().news2 == 0


def test_a_laboratorys_own_account_number_does_not_move_the_patient(ward):
    hl7(ward, "ADT^A01")
    results(ward, WORSE, "", "", account="LAB7")
    assert_told(ward)


def test_a_cancelled_admission_leaves_the_patient_in_the_emergency_department(ward):
    for event, place in [("A04", ED), ("A01", WARD), ("A11", ED)]:
        hl7(ward, f"ADT^{event}", place)
    results(ward, WORSE, ED)
    assert_told(ward, "ED", "7")


def test_a_transfer_that_was_sent_twice_is_undone_once(ward):
    hl7(ward, "ADT^A01")
    for _ in range(2):
        hl7(ward, "ADT^A02", "ICU^^9", happened=at(0.02))
    hl7(ward, "ADT^A12")
    results(ward, WORSE)
    assert_told(ward)


def test_an_old_discharge_that_is_sent_again_does_not_end_a_readmission(ward):
    for event in ("A01", "A03", "A01"):
        hl7(ward, f"ADT^{event}", WARD, "", happened=at(0.02) if event == "A03" else None)
    results(ward, WORSE, WARD, "")
    hl7(ward, "ADT^A03", WARD, "", happened=at(0.02))
    assert_told(ward)


@pytest.mark.parametrize("days", [20, 9000])
def test_one_old_result_does_not_take_the_others_out_of_their_unit(ward, days):
    results(ward, WELL, time=at(-24 * days))
    results(ward, WORSE)
    assert_told(ward)


def test_a_result_that_is_sent_again_does_not_undo_its_correction(ward):
    hl7(ward, "ADT^A01")
    for signs, status in [(WELL, "F"), (WORSE, "C"), (WELL, "F")]:
        results(ward, signs, time=at(0.01), status=status, order="one")
    assert_told(ward)


def test_senders_that_take_turns_do_not_fill_the_database_with_the_same_visit(ward):
    for place in [WARD, "Ward 4^1^A^Main"] * 4:
        results(ward, WELL, place)
    assert sum(row.kind == "StayChange" for row in ward.table(tables.records)) == 2


ENCOUNTERS = {
    "with no start": [encounter() | {"period": {}, "location": [{"location": {"display": "Ward 4"}}]}],
    "that starts in the future": [encounter(units=[("Ward 4", 5)], bed=None)],
    "in versions out of order": [
        encounter(bed=None, end=end) | {"meta": {"lastUpdated": iso(at(hour))}}
        for hour, end in [(-0.3, None), (-0.1, None), (-0.2, 0)]
    ],
}


@pytest.mark.parametrize("kind", ENCOUNTERS)
def test_the_ward_is_told_after_an_encounter(ward, kind):
    ward.send(patient(), *vitals(WORSE, at(0)))
    for version in ENCOUNTERS[kind]:
        ward.send(version)
    assert_told(ward, bed=None)


def test_a_finished_encounter_needs_no_end(ward):
    ward.admit()
    ward.go_to(0.5)
    ward.send(encounter() | {"status": "finished"})
    assert ward.service.census.occupants() == []


def test_results_that_are_corrected_to_another_patient_leave_the_first(ward):
    for key in ("p1", "p2"):
        ward.admit(key)
    ward.send(*(wrong := vitals(WELL, at(0))))
    ward.send(
        *(
            right | {"id": one["id"]}
            for one, right in zip(wrong, vitals(WELL, at(0), "p2", status="corrected"), strict=True)
        )
    )
    assert [ward.occupant(key).status for key in ("p1", "p2")] == ["indeterminate", "low"]


def test_what_only_looks_fresh_is_stale(ward):
    ward.admit(units=[("Ward 4", -20)])
    ward.send(*(fresh := vitals(WELL, at(0))))
    assert ward.service.census.standing(ward.occupant()).status == "low"
    ward.send(*(one | {"status": "corrected", "effectiveDateTime": iso(at(-15))} for one in fresh))
    ward.send(*vitals({"temperature": 36.8}, at(0)))
    assert "no vital signs in the last 12" in ward.service.census.standing(ward.occupant()).reason
    ward.send(*vitals(WELL, at(0)), *vitals(WORSE, at(2)))
    assert "dated in the future" in ward.service.census.standing(ward.occupant()).reason
    assert "Check --timezone" in figures(ward.service).concerns[0]


def test_in_the_hour_that_comes_twice_a_live_result_is_not_put_in_the_future():
    for hour in (0, 1):
        now = datetime(2026, 10, 25, hour, 6)
        assert Clock(ZoneInfo("Europe/London"), lambda now=now: now).read("202610250106", "time") == now


def test_a_units_name_is_the_same_whatever_its_blanks(tmp_path):
    with running_ward(tmp_path / "service.db") as ward:
        for key, name in {"p1": "Ward\xa04", "p2": "Ward  4", "p3": "Ward\r\n4"}.items():
            ward.admit(key, units=[(name, 0)])
        ward.go_to(0.5)
        assert [one.unit for one in ward.service.census.occupants()] == ["Ward 4"] * 3


def test_a_transactions_answer_warns_of_what_was_not_used(tmp_path):
    sent = bundle([patient(birthDate="05/05/1958"), encounter(), {"resourceType": "OBSERVATION", "id": "o1"}])
    with served_ward(tmp_path / "service.db") as ward, ward.client("feed") as client:
        born, stay, result = (entry["response"] for entry in client.post("/fhir", json=sent).json()["entry"])
    assert stay == {"status": "200 OK"}
    assert born["outcome"]["issue"][0]["diagnostics"] == "birthDate: not a valid date"
    assert result["outcome"]["issue"][0]["severity"] == "warning"
