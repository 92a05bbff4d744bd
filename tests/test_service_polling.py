import json
import logging
import time
import zlib
from contextlib import contextmanager
from datetime import UTC, timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from fhir_server import FhirServer
from loopback import certificate, database_down, eventually, http_server, write_key
from wards import WELL, WORSE, at, encounter, observation, patient, served_ward, treatment, vitals

from tocsin.errors import InputError
from tocsin.models import load_model
from tocsin.service.clock import FeedClock
from tocsin.service.intake.polling import answers, poller, server
from tocsin.service.intake.polling.settings import TYPES
from tocsin.service.options import Config, Options, read_config
from tocsin.service.serving import serving
from tocsin.sources.export.names import Names
from tocsin.store import tables
from tocsin.wire.fhir.resources import _READERS

NOW = at(0.5)
MINUTE = timedelta(minutes=1)


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(poller, "LONGEST_WAIT_SECONDS", 0.05)
    monkeypatch.setattr(server, "FIRST_WAIT_SECONDS", 0.01)


@pytest.fixture
def fhir():
    fhir = FhirServer(NOW)
    with http_server(fhir) as url:
        fhir.url = f"{url}/r4"
        yield fhir


@pytest.fixture
def polling(tmp_path):
    @contextmanager
    def polling(fhir, db=tmp_path / "ward.db", **settings):
        poll = {"url": fhir.url, "every_seconds": 0.02, "page_size": 2, "types": ["Observation"]} | settings
        with served_ward(db, time=NOW, config=Config(poll=poll)) as ward:
            yield ward

    return polling


def setting(ward, name):
    return dict(ward.table(tables.settings)).get(name, {})


def health(ward):
    return setting(ward, "poll_health")


def rounds(ward, count=2):
    """The second to end from now has begun after now."""
    for _ in range(count):
        before = health(ward)
        eventually(lambda before=before: health(ward) != before)


def stored(ward):
    return [json.loads(zlib.decompress(row.body))["id"] for row in ward.table(tables.messages)]


def pulse(id, value=80):
    return observation("heart_rate", value, NOW, id=id)


def test_every_type_that_is_read_is_polled():
    assert sorted(TYPES) == sorted(_READERS)


def test_a_first_start_gets_72_hours_and_what_they_need(fhir, polling, caplog):
    caplog.set_level(logging.INFO)
    bed = {"resourceType": "Location", "id": "bed", "name": "7", "physicalType": {"coding": [{"code": "bd"}]}}
    places = [
        bed | {"partOf": {"reference": "Location/ward"}},
        {"resourceType": "Location", "id": "ward", "name": "Oak"},
    ]
    stay = encounter(units=[("", -100)]) | {"location": [{"location": {"reference": f"{fhir.url}/Location/bed"}}]}
    others = [
        patient("quiet"),
        encounter("quiet", [("Elm", -90)]),
        patient("gone"),
        encounter("gone", [("Elm", -99)], end=-95),
    ]
    drug = {"resourceType": "Medication", "id": "drug", "code": {"text": "Ceftriaxone"}}
    sample = {"resourceType": "Specimen", "id": "sample", "subject": {"reference": "Patient/p1"}}
    fhir.put(*places, patient(), stay, *others, drug, sample, pulse("too-old"), updated=at(-80))
    culture, order = treatment(at(-1))
    del order["medicationCodeableConcept"]
    fhir.put(culture, order | {"medicationReference": {"reference": "Medication/drug/_history/1"}}, updated=at(-1))
    fhir.put(*vitals(WELL, at(-70)), updated=at(-70))
    fhir.put(*vitals(WELL, at(-0.5)), updated=at(-0.5))
    fhir.put(*vitals(WORSE, at(0.4)), observation("lactate", 5, at(0.4), specimen={"reference": "Specimen/sample"}))
    fhir.interfere = lambda path, query: path == "Procedure" and fhir.answer({}, 404)
    with polling(fhir, types=TYPES, parameters={"Condition": {"category": "encounter-diagnosis"}}) as ward:
        rounds(ward)
        ward.go_to(1.01)
        ids, here = stored(ward), ward.occupant()
        assert sorted(ids) == sorted({one["id"] for one in fhir.resources.values()} - {"too-old", "gone", "e-gone"})
        assert ids.index("ward") < ids.index("bed") < ids.index("e-p1") < ids.index("drug") < ids.index(order["id"])
        assert ids.index("p1") < ids.index("e-p1")
        assert (here.unit, here.bed, here.age, here.hour, ward.occupant("quiet").unit) == ("Oak", "7", 67, 102, "Elm")
        # The newest vital signs count though they came first, and the treatment is known before they can alert.
        last = ward.rows()[-1]
        assert (last["news2"], last["status"], last["alert"], bool(last["suppressed"])) == (14, "high", False, True)
        assert {row.channel for row in ward.table(tables.messages)} == {"poll"}
        assert (health(ward)["last_error"], health(ward)["failures"]) == ("Procedure: the server answered 404", 0)
    assert {query["category"] for path, query in fhir.asked if path == "Condition"} == {"encounter-diagnosis"}
    assert [path for path, query in fhir.asked if "status" in query] == ["Encounter"]
    assert "p1" not in caplog.text


def test_the_cursor_goes_by_the_servers_clock_outlasts_a_restart_and_misses_no_late_commit(fhir, polling):
    fhir.now = NOW - 60 * MINUTE
    fhir.put(pulse("first"))
    with polling(fhir) as ward:
        rounds(ward)
    fhir.put(pulse("late"), updated=fhir.now - 4 * MINUTE)
    fhir.asked.clear()
    with polling(fhir) as ward:
        rounds(ward)
        assert stored(ward) == ["first", "late"]
    assert fhir.asked[0][1]["_lastUpdated"].startswith("ge2026-03-01T07:24:")
    fhir.put(pulse("wider"), updated=at(-20))
    with polling(fhir, parameters={"Observation": {"status": "final"}}) as ward:
        eventually(lambda: "wider" in stored(ward))


@pytest.mark.parametrize(("can_sort", "is_deleted"), [(True, False), (False, False), (False, True)])
def test_a_change_during_paging_hides_nothing(fhir, polling, can_sort, is_deleted):
    for n in range(5):
        fhir.put(pulse(f"n{n}"), updated=at(n - 10))

    def change(path, query):
        if query.get("offset") == "2" and is_deleted:
            fhir.resources.pop("Observation/n0", None)
        elif query.get("offset") == "2":
            fhir.put(pulse("n0", 99))

    fhir.can_sort, fhir.interfere = can_sort, change
    with polling(fhir) as ward:
        rounds(ward, 3)
        assert set(stored(ward)) == {f"n{n}" for n in range(5)}
        assert setting(ward, "poll_cursor_Observation")["time"] > at(0).isoformat()


def test_nothing_is_lost_while_the_database_is_down(fhir, polling):
    fhir.put(pulse("a"), updated=at(-10))
    is_down = []
    fhir.interfere = lambda path, query: eventually(lambda: is_down) and None
    with polling(fhir) as ward:
        eventually(lambda: fhir.asked)
        with database_down(ward.service.database):
            is_down.append(True)
            eventually(lambda: ward.service.desk.counts["poll", "deferred"])
        eventually(lambda: stored(ward) == ["a"])


def test_it_goes_on_after_postgresql_has_crashed(fhir, polling, postgres, caplog):
    with polling(fhir, postgres.new_database()) as ward:
        rounds(ward, 1)
        postgres.crash()
        try:
            eventually(lambda: "Polling failed" in caplog.text)
            fhir.put(pulse("a"))
        finally:
            postgres.start()
        eventually(lambda: stored(ward) == ["a"])


def test_a_reference_that_cannot_be_read_holds_no_result_back_and_is_fetched_later(fhir, polling):
    fhir.put(patient(), updated=at(-99))
    fhir.put(pulse("a"), pulse("bad") | {"subject": {}}, updated=at(-9))
    fhir.interfere = lambda path, query: path == "Patient/p1" and fhir.answer({}, 500)
    with polling(fhir) as ward:
        rounds(ward)
        assert stored(ward) == ["a", "bad"]
        assert health(ward)["last_error"] == "Patient that is referred to: the server answered 500"
    fhir.interfere = lambda path, query: None
    with polling(fhir) as ward:
        eventually(
            lambda: stored(ward) == ["a", "bad", "p1"] and health(ward).get("last_error", "not yet polled") is None
        )


def test_bad_answers_are_named_leave_the_cursor_and_stop_no_other_type(fhir, polling, monkeypatch):
    monkeypatch.setattr(server, "MAX_PAGES", 5)
    monkeypatch.setattr(answers, "MAX_ANSWER_BYTES", 5000)
    elsewhere, error = [], {"resourceType": "OperationOutcome", "issue": [{"severity": "error"}]}
    fhir.put(patient())
    with http_server(elsewhere.append) as other:
        faults = {
            "another origin": lambda: fhir.page(next=f"{other}/r4/Observation"),
            "answered 302": lambda: fhir.answer({}, 302, Location=other),
            "loop": lambda: fhir.page(next="?page=2"),
            "over 5 pages": lambda: fhir.page(next=f"?page={time.monotonic()}"),
            "over 5,000 bytes": lambda: (200, {}, iter(lambda: b" " * 999, None)),
            "other than a JSON object": lambda: (200, {}, b"<html>Test, Patient"),
            "other than a searchset": lambda: fhir.answer(error),
            "error inside its results": lambda: fhir.page([error]),
            "states its time": lambda: (200, {}, fhir.page()[2]),
        }
        fhir.interfere = lambda path, query: path == "Observation" and fhir.answer({}, 500)
        with polling(fhir, types=["Patient", "Observation"]) as ward:
            for cause, fault in faults.items():
                fhir.interfere = lambda path, query, fault=fault: path == "Observation" and fault()
                eventually(lambda cause=cause: cause in (health(ward).get("last_error") or ""))
            assert (stored(ward), setting(ward, "poll_cursor_Observation"), elsewhere) == (["p1"], {}, [])
            assert health(ward)["failures"] >= len(faults)
            assert health(ward)["last_success_at"] is None
            fhir.interfere = lambda path, query: None
            eventually(lambda: (health(ward)["failures"], health(ward)["last_error"]) == (0, None))


def test_retry_after_is_obeyed_and_a_failed_page_is_asked_for_again(fhir, polling):
    fhir.put(*map(pulse, "abc"))
    times, faults = [], {None: fhir.answer({}, 429, **{"Retry-After": "1"}), "2": fhir.answer({}, 502)}
    fhir.interfere = lambda path, query: times.append(time.monotonic()) or faults.pop(query.get("offset"), None)
    with polling(fhir, types=["Observation", "Condition"]) as ward:
        eventually(lambda: len(stored(ward)) == 3)
    assert times[1] - times[0] >= 1
    assert [query.get("offset") for path, query in fhir.asked if path == "Observation"][:4] == [None, None, "2", "2"]


def smart(tmp_path, key, **more):
    return {"client_id": "client-1", "key_id": "key-1", "private_key_file": write_key(tmp_path / "k.pem", key), **more}


@pytest.mark.parametrize("is_rsa", [True, False])
def test_smart_login_over_tls_with_renewal(polling, tmp_path, is_rsa):
    key = rsa.generate_private_key(65537, 2048) if is_rsa else ec.generate_private_key(ec.SECP384R1())
    fhir, tls = FhirServer(NOW, key.public_key()), certificate(tmp_path)
    fhir.put(pulse("a"))
    with http_server(fhir, tls) as url:
        fhir.url = f"{url}/r4"
        login = smart(tmp_path, key, token_url=None if is_rsa else f"{fhir.url}/token")
        with polling(fhir, smart=login, ca_file=tls[0]) as ward:
            rounds(ward)
            assert (stored(ward), fhir.tokens) == (["a"], ["token-1"])
            fhir.token_seconds = 0
            fhir.tokens.append("revoked")
            eventually(lambda: "token-3" in fhir.tokens)
            assert health(ward)["last_error"] is None
    assert any("well-known" in path for path, _ in fhir.asked) == is_rsa


def test_a_wrong_key_is_reported(fhir, polling, tmp_path):
    right, wrong = (ec.generate_private_key(ec.SECP384R1()) for _ in range(2))
    fhir.public_key = right.public_key()
    with polling(fhir, smart=smart(tmp_path, wrong)) as ward:
        eventually(lambda: health(ward).get("failures", 0) >= 2)
        assert health(ward)["last_error"] == "the server gave no token: it answered 400"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"url": "http://fhir.invalid"}, "must begin with https"),
        ({"types": ["Claim"]}, "Claim is not read"),
        ({"parameters": {"Observations": {}}}, "not among the types"),
        ({"smart": {"private_key_env": "UNSET"}}, "is not set"),
        ({"smart": {"private_key_env": "NOT_A_KEY"}}, "unencrypted private key"),
        ({"smart": {"private_key_env": "P256"}}, "EC on P-384"),
        ({"smart": {"private_key_env": "P256", "token_url": "http://login.invalid"}}, "must begin with https"),
    ],
)
def test_bad_settings_are_refused(write, monkeypatch, tmp_path, change, cause):
    monkeypatch.setenv("NOT_A_KEY", "words")
    monkeypatch.setenv("P256", certificate(tmp_path)[1].read_text())
    if "smart" in change:
        change = {"smart": {"client_id": "c", "key_id": "k", **change["smart"]}}
    with pytest.raises(InputError, match=cause):
        read_config(write(json.dumps({"poll": {"url": "https://fhir.invalid"} | change}), "c.yaml"))


def test_a_replay_does_not_poll(fhir, tmp_path):
    options = Options(tmp_path / "replay.db", port=0, config=Config(poll={"url": fhir.url}))
    with (
        pytest.raises(InputError, match="must not mix"),
        serving(options, load_model("boosted"), FeedClock(), UTC, Names()),
    ):
        pass
