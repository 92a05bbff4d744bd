"""CDS Hooks and RiskAssessment, through a running service."""

from html import escape
from unittest.mock import Mock
from uuid import uuid4

import httpx
import pytest
from fhir.resources.R4B import get_fhir_model_class
from markdown_it import MarkdownIt
from wards import ILL, WELL, WORSE, at, bundle, card_for, encounter, observation, patient, served_ward, vitals

from tocsin.service import lookup
from tocsin.service.alerts.units import UnitSettings
from tocsin.service.clock import iso
from tocsin.store import tables

HOOK, SEARCH = "/cds-services/tocsin-sepsis", "/fhir/RiskAssessment"


@pytest.fixture
def ward(tmp_path):
    with served_ward(tmp_path / "ward.db") as ward, ward.client("clinician") as ward.ehr:
        ward.admit()
        yield ward


def call(key="p1", user="Practitioner/1"):
    return {"hook": "patient-view", "hookInstance": str(uuid4()), "context": {"userId": user, "patientId": key}}


def cards(client, *about):
    found = client.post(HOOK, json=call(*about)).raise_for_status().json()["cards"]
    for card in found:
        assert len(card["summary"]) < 140
        assert card["source"]["label"]
        assert ("suggestions" in card) == ("selectionBehavior" in card)
    return found


def alerted(ward):
    ward.go_live()
    ward.chart(WORSE, [1])
    (card,) = cards(ward.ehr)
    return card


def tell(ward, card, minute=0, **said):
    outcome = "accepted" if "acceptedSuggestions" in said else "overridden"
    feedback = {"card": card["uuid"], "outcome": outcome, "outcomeTimestamp": f"2026-03-01T09:{minute:02}:00Z", **said}
    answer = ward.ehr.post(f"{HOOK}/feedback", json={"feedback": [feedback]}).raise_for_status()
    ward.settle()
    return answer.json()["feedback"][0]["result"]


def valid(response, status=200):
    """fhir.resources lets through the nulls and empty elements that FHIR forbids."""
    assert (response.status_code, response.headers["content-type"]) == (status, "application/fhir+json")
    assert not any(empty in response.text for empty in (":null", ":[]", ":{}", ':""'))
    get_fhir_model_class(response.json()["resourceType"]).model_validate(response.json())
    return response.json()


def search(client, **query):
    return [entry["resource"] for entry in valid(client.get(SEARCH, params=query)).get("entry", [])]


def test_discovery_and_bad_calls(ward):
    (service,) = ward.ehr.get("/cds-services").json()["services"]
    assert (f"/cds-services/{service['id']}", service["hook"]) == (HOOK, "patient-view")
    assert httpx.get(f"{ward.url}/cds-services", trust_env=False).status_code == 401
    assert ward.client("feed").post(HOOK, json=call()).status_code == 403
    assert ward.ehr.post("/cds-services/other", json=call()).status_code == 404
    for bad in ({}, call() | {"hook": "order-sign"}, call("p\0")):
        assert ward.ehr.post(HOOK, json=bad).status_code == 422
    assert cards(ward.ehr, "nobody") == []


def test_cards_follow_the_standing(ward):
    ward.go_live()
    ward.send(observation("wbc", 7, at(0)))
    assert [card["summary"] for card in cards(ward.ehr)] == ["Sepsis risk is not known: the model cannot tell"]
    ward.chart(WELL, [1])
    assert cards(ward.ehr) == []
    ward.go_to(2.2)
    (stale,) = cards(ward.ehr)
    assert "out of date" in stale["summary"]
    assert "no results are arriving" in stale["detail"]
    ward.send(*vitals(WORSE, ward.time))
    (high,) = cards(ward.ehr)
    assert (high["summary"], high["indicator"]) == ("Sepsis risk is high; no alert is open", "warning")
    assert "uuid" not in high


def test_shadow_mode_shows_nothing_in_the_ehr(ward):
    ward.chart(WORSE, [1])
    admin, (alert,) = ward.client(), ward.table(tables.alerts)
    assert cards(ward.ehr) == cards(admin) == []
    assert tell(ward, {"uuid": alert.uuid}, overrideReason={"reason": {"code": "not_sepsis"}}) == "no such alert"
    (_, closed) = search(admin, patient="p1")
    for address in (f"{SEARCH}?patient=p1", f"{SEARCH}?encounter=e-p1", f"{SEARCH}/{closed['id']}"):
        assert valid(ward.ehr.get(address), 403)["issue"][0]["code"] == "forbidden"


def test_an_alerts_card_keeps_text_as_text(ward):
    steps = ["<b>Call</b> [here](http://example.org) *now* &amp; `x` \\", "# 1. ~~www.example.org~~"]
    ward.service.actions.configure("Ward 4", UnitSettings(next_steps=steps), "admin-1")
    card, (alert,) = alerted(ward), ward.table(tables.alerts)
    assert (card["uuid"], card["indicator"]) == (alert.uuid, "critical")
    assert card["links"][0]["url"] == f"{ward.url}/patient?id=p1"
    assert ward.client("clinician").get(card["links"][0]["url"]).status_code == 200
    shown = MarkdownIt().enable("strikethrough").render(card["detail"])
    assert escape(alert.reason, quote=False) in shown
    assert all(f"<li>{escape(step)}</li>" in shown for step in steps)


def test_feedback_answers_once_and_names_the_user(ward):
    card = alerted(ward)
    assert "not an answer" in tell(ward, card)
    assert "not an answer" in tell(ward, card, 1, overrideReason={"reason": {"system": "urn:ehr", "code": "treating"}})
    assert "not an answer" in tell(ward, card, acceptedSuggestions=[{"id": str(uuid4())}])
    later = [{"id": card["suggestions"][1]["uuid"]}]
    assert tell(ward, card, acceptedSuggestions=later) == "answered"
    (alert,) = ward.table(tables.alerts)
    assert (alert.answer, alert.answered_by) == ("remind_me_later", "token 1 for Practitioner/1")

    ward.go_to(2.1)
    assert tell(ward, card, acceptedSuggestions=later) == "already received"
    assert [one["uuid"] for one in cards(ward.ehr, "Patient/p1", "Practitioner/2")] == [card["uuid"]]
    assert tell(ward, card, 5, overrideReason={"reason": card["overrideReasons"][1]}) == "answered"
    (alert,) = ward.table(tables.alerts)
    assert (alert.answer, alert.answered_by) == ("not_sepsis", "token 1 for one of Practitioner/1, Practitioner/2")
    assert "no longer open" in tell(ward, card, 6, acceptedSuggestions=[{"id": card["suggestions"][0]["uuid"]}])

    (paused,) = cards(ward.ehr)
    assert paused["indicator"] == "info"
    assert "until 01 Mar 22:06: not sepsis" in paused["detail"]
    shown = [row.actor for row in ward.table(tables.trail) if "shown" in row.action]
    assert shown == [f"token 1 for Practitioner/{number}" for number in (1, 2, 1)]


def test_risk_assessments_are_the_scores(ward):
    ward.go_live()
    ward.go_to(1.01)
    ward.chart(WELL, [2])
    ward.chart(ILL, [3])
    running, *closed = search(ward.ehr, patient="p1")
    assert [one["status"] for one in (running, *closed)] == ["preliminary", "final", "final", "final"]
    assert [one["occurrenceDateTime"] for one in closed] == [iso(at(hour)) for hour in (3, 2, 1)]
    risks = [one["prediction"][0]["probabilityDecimal"] for one in closed[:2]]
    assert risks == [row["risk"] for row in ward.rows()[:0:-1]]
    assert "prediction" not in closed[2]
    assert "Risk not known" in closed[2]["note"][0]["text"]
    assert (running["subject"], running["encounter"]) == ({"reference": "Patient/p1"}, {"reference": "Encounter/e-p1"})
    assert search(ward.ehr, subject="Patient/p1")[1:] == search(ward.ehr, encounter="Encounter/e-p1")[1:] == closed
    assert search(ward.ehr, patient="nobody") == search(ward.ehr, patient="nobody", encounter="e-p1") == []

    first = valid(ward.ehr.get(SEARCH, params={"patient": "p1", "_count": 2}))
    ward.go_to(5.5)
    second = valid(ward.ehr.get(first["link"][1]["url"]))
    assert [entry["resource"] for entry in second["entry"]] == closed[1:]
    assert len(second["link"]) == 1
    assert valid(ward.ehr.get(first["entry"][0]["fullUrl"]))["status"] == "final"
    assert "probabilityDecimal" not in str(search(ward.ehr, patient="p1")[0])  # The feed has gone silent.

    for query in ("", "patient=p1&date=gt2026", "patient=p1&_count=-1", "patient=p1,p2", "patient=p1&_after=x"):
        valid(ward.ehr.get(f"{SEARCH}?{query}"), 400)
    for unknown in ("x", f"{running['id']}99", f"{'9' * 30}-{'a' * 12}-1"):
        valid(ward.ehr.get(f"{SEARCH}/{unknown}"), 404)


def test_old_vital_signs_give_no_low_risk_and_an_id_outlasts_a_merge(ward):
    ward.admit("p2", units=[("ICU", 0)])
    ward.chart(WELL, [1], "p2")
    ward.go_to(6.5)
    admin = ward.client()
    found = search(admin, patient="p2")[::-1]
    assert {row["status"] for row in ward.rows("e-p2")} == {"low"}
    assert ["prediction" in one for one in found] == [True] * 4 + [False] * 3

    ward.send(patient("p2", link=[{"other": {"reference": "Patient/p1"}, "type": "replaced-by"}]))
    merged = valid(admin.get(f"{SEARCH}/{found[0]['id']}"))
    assert merged == found[0] | {"subject": {"reference": "Patient/p1"}}


@pytest.mark.parametrize("path", ["/api/stays/e-p1", f"{SEARCH}?encounter=e-p1"])
def test_a_request_builds_a_patient_s_stays_once(ward, monkeypatch, path):
    ward.chart(WELL, [1])
    monkeypatch.setattr(lookup, "stays_of", built := Mock(wraps=lookup.stays_of))
    assert ward.client().get(path).raise_for_status().json()
    assert built.call_count == 1


def test_points_are_no_probability_and_a_record_number_is_no_id(tmp_path):
    with served_ward(tmp_path / "ward.db", "news2") as ward:
        ward.service.actions.go_live("W4", card_for("news2"), "admin-1", "The committee decided it, for a test.")
        segments = [
            "MSH|^~\\&|A|B|C|D|20260301080000||ORU^R01|1|P|2.5.1",
            "PID|1||123^^^H^MR||Test^Patient",
            f"PV1|1|I|W4{'|' * 16}V9",
            "OBR|1",
            "OBX|1|NM|8867-4^Pulse^LN||135|/min|||||F|||20260301080000",
        ]
        assert not ward.submit("\r".join(segments).encode(), "hl7").faults
        (only,) = search(ward.client(), patient="123")
    assert only["subject"] == {"type": "Patient", "identifier": {"value": "123"}}
    assert only["encounter"] == {"type": "Encounter", "identifier": {"value": "V9"}}
    (prediction,) = only["prediction"]
    assert "probabilityDecimal" not in prediction
    assert prediction["qualitativeRisk"]["coding"][0]["code"] == "high"


def test_all_other_fhir_is_valid(ward):
    feed, bad = ward.client("feed"), {"resourceType": "Observation", "status": "final"}
    unknown = observation("wbc", 7, at(0), code={"text": "Made up"})
    for body, status in [
        (patient("p2"), 200),
        (unknown, 200),
        (bad, 400),
        *[(bundle([encounter("p2"), unknown], kind), 200) for kind in ("transaction", "batch", "collection")],
        (bundle([patient("p2"), bad], "batch"), 200),
        (bundle([patient("p2"), bad]), 400),
        (bundle([]), 200),
    ]:
        valid(feed.post("/fhir", json=body), status)
    valid(feed.post("/fhir", content=b"{"), 400)
    valid(httpx.get(f"{ward.url}{SEARCH}", trust_env=False), 401)
    statement = valid(httpx.get(f"{ward.url}/fhir/metadata", trust_env=False))
    assert statement["rest"][0]["resource"][0]["type"] == "RiskAssessment"


@pytest.mark.parametrize("variable", ["temperature", "heart_rate"])
def test_neither_a_lone_temperature_nor_a_retracted_pulse_makes_old_vital_signs_new(ward, variable):
    ward.admit("p2", units=[("ICU", 0)])
    ward.chart(WELL, [1], "p2")
    ward.go_to(4.2)
    ward.send(observation(variable, WELL[variable], ward.time, "p2", id="lone"))
    if variable == "heart_rate":
        ward.go_to(4.4)
        ward.send(observation(variable, WELL[variable], at(4.2), "p2", id="lone", status="entered-in-error"))
    ward.go_to(5.01)
    assert "no vital signs" in ward.service.census.standing(ward.occupant("p2")).reason
    assert [row["status"] for row in ward.rows("e-p2")] == ["low"] * 5
    found = search(ward.client(), patient="p2")[::-1]
    assert ["prediction" in one for one in found] == [True] * 4 + [False] * 2
