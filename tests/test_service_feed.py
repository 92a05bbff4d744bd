"""What a feed does to the scores."""

import json
import random

import pytest
from wards import (
    CODES,
    ILL,
    WELL,
    at,
    bundle,
    encounter,
    observation,
    patient,
    running_ward,
    served_ward,
    treatment,
    vitals,
)

from tocsin import api
from tocsin.service.clock import iso
from tocsin.service.live import registry
from tocsin.service.lookup import chart_of
from tocsin.store import tables


@pytest.fixture
def ward(tmp_path):
    with running_ward(tmp_path / "service.db") as ward:
        yield ward


def stored(ward, variable, key="p1"):
    events = chart_of(ward.service, key, at(-1000)).events.filter(variable=variable).sort("known_at")
    return events["value"].to_list()


def standing(ward, key="p1"):
    return ward.service.census.standing(ward.occupant(key))


def test_a_result_shows_at_once_and_alerts_when_its_hour_closes(ward):
    ward.admit()
    ward.chart(WELL, [1])
    ward.go_to(1.75)
    ward.send(*vitals(ILL, ward.time))
    assert (standing(ward).status, len(ward.rows()), ward.table(tables.alerts)) == ("high", 1, [])
    assert "heart rate 116" in standing(ward).reason
    ward.go_to(2.01)
    assert [row["alert"] for row in ward.rows()] == [False, True]


def test_a_late_result_counts_from_when_it_arrived(ward):
    ward.admit()
    ward.chart(WELL, [1])
    ward.go_to(3.5)
    ward.send(*vitals(ILL, at(1.9), issued=iso(at(1.95))))
    ward.go_to(4.01)
    assert [row["status"] for row in ward.rows()] == ["low", "low", "low", "high"]


def test_monitoring_counts_a_late_result_once(ward):
    ward.admit()
    ward.go_to(2.5)
    ward.send(observation("lactate", 3, at(0.5)))
    ward.go_to(5.5)
    assert [row.count for row in ward.table(tables.tallies) if row.measure == "value:lactate"] == [1]


def test_a_retracted_lactate_is_gone_from_then_on_and_both_are_kept(ward):
    for key in ("p1", "p2"):
        ward.admit(key)
    ward.go_to(0.5)
    ward.send(*vitals(ILL, ward.time), *vitals(ILL, ward.time, "p2"), observation("lactate", 9, ward.time, id="lac"))
    ward.go_to(1.5)
    (given,) = ward.rows()
    ward.send(observation("lactate", 9, at(0.5), id="lac", status="entered-in-error"))
    ward.go_to(2.01)
    with_it, without = ward.rows(), ward.rows("e-p2")
    assert with_it[0] == given
    assert with_it[0]["risk"] > without[0]["risk"]
    assert with_it[1]["risk"] == without[1]["risk"]
    assert stored(ward, "lactate") == [9, None]


@pytest.mark.parametrize("panel", ["85354-9", "55284-4"])
def test_a_pressure_panel_keeps_its_systolic_half(ward, panel):
    systolic, diastolic = (observation(name, 90, at(0)) for name in ("sbp", "dbp"))
    parts = [
        {"code": systolic["code"], "valueQuantity": systolic.pop("valueQuantity")},
        {"code": diastolic["code"], "dataAbsentReason": {"text": "not obtained"}},
    ]
    ward.send(systolic | {"code": {"coding": [{"system": "http://loinc.org", "code": panel}]}, "component": parts})
    assert (stored(ward, "sbp"), stored(ward, "dbp"), ward.occupant().news2) == ([90], [], 3)


def test_an_old_version_that_arrives_again_does_not_undo_its_correction(ward):
    ward.admit()
    wrong = observation("heart_rate", 160, at(0), id="hr")
    ward.send(wrong)
    ward.send(wrong)
    ward.go_to(0.2)
    ward.send(observation("heart_rate", 60, at(0), id="hr", status="corrected"))
    ward.send(wrong)
    assert (stored(ward, "heart_rate"), ward.occupant().news2) == ([160, 60], 0)


def test_a_silent_feed_is_stale_and_never_low(ward):
    for key in ("p1", "p2"):
        ward.admit(key)
    ward.chart(WELL, [1])
    assert standing(ward).status == "low"
    ward.go_to(2)
    assert standing(ward)[:2] == ("stale", "no results are arriving from the hospital's systems; go by the chart")
    ward.chart(WELL, [14], "p2")
    assert (standing(ward, "p2").status, standing(ward).status) == ("low", "stale")
    ward.go_to(30.5)
    assert [row["hour"] for row in ward.rows()] == list(range(1, 31))
    assert standing(ward).status == ward.rows()[-1]["status"] == "indeterminate"


def test_a_transfer_opens_a_stay_and_keeps_the_snooze(ward):
    ward.admit()
    ward.chart(ILL, [1, 2])
    ward.go_to(2.25)
    ward.send(encounter(units=[("Ward 4", 0), ("ICU", 2.25)], bed="3"))
    assert (ward.occupant().unit, ward.occupant().bed, ward.occupant().stay_id) == ("ICU", "3", "e-p1_2")
    ward.chart(ILL, range(3, 15, 2))
    assert [(row["stay_id"], row["hour"]) for row in ward.rows() if row["alert"]] == [("e-p1", 1), ("e-p1_2", 10)]
    assert {row["stay_id"] for row in ward.rows("e-p1_2")} == {"e-p1_2"}


def test_a_discharge_ends_scoring_and_can_be_undone(ward):
    ward.admit()
    ward.chart(WELL, [1])
    ward.go_to(1.5)
    ward.send(encounter(end=1.5))
    assert ward.service.census.occupants() == []
    ward.go_to(5.5)
    assert (len(ward.rows()), ward.service.scorer.charts.get("p1")) == (2, None)
    ward.send(encounter())
    assert ward.occupant().hour == 6


def test_results_ahead_of_their_admission_are_scored_and_alert_once(ward):
    ward.go_live()
    ward.go_to(0.4)
    ward.send(*({k: v for k, v in one.items() if k != "encounter"} for one in vitals(ILL, ward.time)))
    ward.go_to(1.6)
    assert (ward.occupant().unit, [alert.state for alert in ward.table(tables.alerts)]) == ("No unit", ["shadow"])
    ward.admit()
    ward.chart(ILL, [3, 4])
    assert [(row["hour"], row["alert"]) for row in ward.rows()] == [(2, True), (3, False), (4, False)]
    # The ward had not been told, so the snooze does not keep it from them.
    assert [(alert.state, alert.admission_id) for alert in ward.table(tables.alerts)] == [("raised", "e-p1")]


def test_a_merge_joins_two_charts_and_keeps_the_alert(ward):
    ward.go_live()
    ward.admit("temporary")
    ward.chart(ILL, [1], "temporary")
    ward.send(patient("p1", link=[{"type": "replaces", "other": {"reference": "Patient/temporary"}}]))
    ward.chart(ILL, [2, 3], "temporary")
    assert [(one.patient_id, one.record_number) for one in ward.service.census.occupants()] == [("p1", "MRN-p1")]
    assert [(row["patient_id"], row["alert"]) for row in ward.rows("e-temporary")] == [
        ("p1", hour == 1) for hour in (1, 2, 3)
    ]
    assert [(alert.patient_id, alert.state) for alert in ward.table(tables.alerts)] == [("p1", "raised")]


def test_patients_who_share_a_visit_number_do_not_share_results(ward):
    for key, signs in {"p1": ILL, "p2": WELL}.items():
        visit = {"encounter": {"reference": "Encounter/1"}}
        ward.send(patient(key), encounter(key, id="1"), *vitals(signs, at(0), key, **visit))
    ward.go_to(1.01)
    assert [ward.occupant(key).status for key in ("p1", "p2")] == ["high", "low"]


def test_a_feed_can_begin_weeks_into_a_stay(ward):
    ward.admit(units=[("Ward 4", -500)])
    ward.chart(ILL, [1])
    assert (ward.occupant().unit, ward.occupant().hour) == ("Ward 4", 502)
    assert [row["hour"] for row in ward.rows() if row["alert"]] == [501]


def test_one_patients_impossible_records_stop_nobody_else(ward):
    ward.admit()
    for issuer, born in {"NORTH": 19500101, "SOUTH": 19900101}.items():
        message = f"MSH|^~\\&|||||202603010800||ADT^A01|{born}|P|2.5\rPID|||77^^^{issuer}^MR||||{born}\rPV1||I|Ward 9"
        ward.submit(message.encode(), "hl7")
    ward.chart(ILL, [1])
    assert ward.rows()[0]["alert"]
    assert (ward.occupant("77").unit, standing(ward, "77").status) == ("Ward 9", "indeterminate")
    assert "two people" in ward.service.scorer.faults()["77"]
    ward.go_to(80)
    assert (list(ward.service.census.by_patient), ward.service.scorer.faults()) == (["p1"], {})


def test_what_cannot_be_used_is_listed(ward):
    ward.admit()
    unknown = observation("wbc", 1, at(0)) | {"code": {"coding": [{"code": "X17", "display": "Local test"}]}}
    ward.send(unknown, unknown, observation("heart_rate", 900, at(0)), observation("spo2", 97, at(3)))
    assert {(row.what, row.reason[:19]): row.count for row in ward.table(tables.unread)} == {
        ("X17 Local test", "variable not recogn"): 2,
        ("heart_rate", "impossible: outside"): 1,
        ("results", "dated in the future"): 1,
    }


def test_over_http_a_transaction_is_all_or_nothing_and_a_batch_is_not(tmp_path):
    with served_ward(tmp_path / "service.db") as ward, ward.client() as client:
        entries = [encounter(), observation("heart_rate", 80, at(0)), observation("spo2", 9, at(0)) | {"subject": {}}]
        refused = client.post("/fhir", json=bundle(entries))
        (issue,) = refused.json()["issue"]
        assert (refused.status_code, issue["expression"]) == (400, ["Bundle.entry[2]"])
        assert "names no patient" in issue["diagnostics"]
        assert client.get("/api/stays/e-p1").status_code == 404

        answers = client.post("/fhir", json=bundle(entries, "batch")).json()["entry"]
        assert [entry["response"]["status"][:3] for entry in answers] == ["200", "200", "400"]
        (row,) = client.get("/api/stays/e-p1").json()
        assert (row["hour"], row["provisional"], row["time"]) == (1, True, "2026-03-01T09:00:00Z")
        assert ward.client("clinician").get("/api/stays/e-p1").status_code == 403

        timeless = {k: v for k, v in entries[1].items() if k != "effectiveDateTime"}
        causes = {
            b"": "not valid JSON",
            b"[" * 5000: "not valid JSON",
            b"[]": "no resourceType",
            b'{"resourceType": "Bundle"}': "Bundle.type",
            b'{"resourceType": "Invoice"}': "not read",
            json.dumps(patient("é" * 300)).encode(): "an id is over the limit",
            json.dumps(timeless).encode(): "no time",
            json.dumps(entries[1] | {"effectiveDateTime": "yesterday"}).encode(): "not a valid time",
            json.dumps(bundle([{}] * 10_001)).encode(): "at most 10,000",
        }
        for body, cause in causes.items():
            answer = client.post("/fhir", content=body)
            assert answer.status_code in (400, 422)
            assert cause in answer.json()["issue"][0]["diagnostics"]
        assert sum(bool(row.fault) for row in ward.table(tables.messages)) == len(causes) + 2


@pytest.mark.parametrize(("model", "seed"), [("boosted", 1), ("composer", 2), ("insight", 3), ("news2", 4)])
def test_an_untidy_feed_scores_as_the_batch_command_does(tmp_path, monkeypatch, model, seed):
    """Late, repeated, corrected and retracted results, over more than the 72 hours that are kept in memory."""
    chance, keys, sent, loads = random.Random(seed), ["p1", "p2", "p3"], [], []
    load = registry.load_history
    monkeypatch.setattr(registry, "load_history", lambda *given: loads.append(1) or load(*given))
    with running_ward(tmp_path / "service.db", model) as ward:
        ward.send(*(one for key in keys for one in (patient(key), encounter(key))))
        hours = sorted(chance.uniform(0, 110) for _ in range(45))
        for hour in hours:
            ward.go_to(hour)
            key, kind = chance.choice(keys), chance.random()
            if kind < 0.2 and sent:
                old = chance.choice(sent)
                change = {"status": chance.choice(["corrected", "entered-in-error", "final"])}
                value = old["valueQuantity"] | {"value": old["valueQuantity"]["value"] * 0.9}
                ward.send(chance.choice([old, old | change | {"valueQuantity": value}]))
            elif kind < 0.25:
                ward.send(*treatment(ward.time, key))
            else:
                signs = chance.choice([WELL, ILL]) | {"lactate": 2.5, "wbc": 13}
                noisy = {name: round(signs[name] * chance.uniform(0.98, 1.02), 1) for name in CODES if name in signs}
                sent += (new := vitals(noisy, at(hour - chance.choice([0, 0, 0.7, 5])), key))
                ward.send(*new)
        ward.go_to(111)
        ward.send(*(encounter(key, end=111) for key in keys))
        ward.go_to(112)
    assert len(loads) < len(hours) * 0.6, "most results should be added without reading the chart again"
    columns = ["stay_id", "hour", "risk", "status", "alert", "reason", "news2"]
    live, batch = api.export(tmp_path / "service.db", "scores"), api.score(tmp_path / "service.db", model=model)
    assert live.select(columns).rows() == batch.select(columns).rows()
    assert live.height == 333
    assert live["alert"].any()
