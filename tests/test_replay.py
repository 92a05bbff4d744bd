import json
import socketserver
import threading
import time
from contextlib import contextmanager
from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler

import httpx
import polars as pl
import pytest
from fhir.resources.R4B.bundle import Bundle
from polars.testing import assert_frame_equal

from tocsin import api
from tocsin.api.arguments import read
from tocsin.cohort import Cohort, Provenance, Shard
from tocsin.cohort.tables import SCHEMAS, conform
from tocsin.dictionary import VARIABLES
from tocsin.errors import InputError
from tocsin.models import load_model
from tocsin.service.access.tokens import create_token
from tocsin.service.clock import FeedClock, LiveClock
from tocsin.service.options import Options
from tocsin.service.replay import delivery
from tocsin.service.replay.stream import first_patients, messages, paced
from tocsin.service.serving import serving
from tocsin.simulation import simulate_export
from tocsin.sources.export.names import Names
from tocsin.wire.fhir import fhir_records
from tocsin.wire.hl7v2 import hl7_records
from tocsin.wire.readings import Site
from tocsin.wire.records import Bed, Person

both_formats = pytest.mark.parametrize("form", ["fhir", "hl7"])

ZERO = datetime(2026, 3, 1, 8, 0, 0, 250)
HOSTILE = "A|B^C~D\\E&F"
STAY = {"stay_id": "s1", "admission_id": "a1", "patient_id": "p1", "time_zero": ZERO, "first_hour": 1, "last_hour": 10}
PULSE = {"admission_id": "a1", "variable": "heart_rate", "time": ZERO, "known_at": ZERO, "value": 80.0}


def at(hours):
    return ZERO + timedelta(hours=hours)


def cohort_of(stays=(STAY,), events=(PULSE,), **tables):
    rows = {"stays": stays, "events": events, **tables}
    frames = {name: conform(pl.DataFrame(list(rows[name]), infer_schema_length=None), SCHEMAS[name]) for name in rows}
    return Cohort(Provenance("test", "test", "utc"), [lambda: Shard(**frames)])


def whole(cohort):
    shards = [load() for load in cohort.loaders]
    return Shard(*(pl.concat(getattr(shard, table.name) for shard in shards) for table in fields(Shard)))


def read_back(cohort, form, folder):
    path = folder / "messages"
    path.write_bytes("\n".join(message.payload for message in messages(cohort, form)).encode())
    back = read(path, {})
    shard = whole(back)
    return replace(back, loaders=[lambda: shard])


def assert_same(sent, back, *columns):
    assert_frame_equal(sent.select(columns), back.select(columns), check_row_order=False, check_exact=True)


def by_source_ids(table, source, back):
    """The rows of the source's stays and hours, under its ids."""
    ids = whole(back).stays.join(whole(source).stays, on=["patient_id", "time_zero"])
    table = table.join(ids.select("stay_id", "stay_id_right", first="first_hour_right"), on="stay_id")
    return table.filter(pl.col("hour") >= pl.col("first") if "hour" in table else True).with_columns(
        pl.col(pl.Datetime).dt.replace_time_zone(None), stay_id="stay_id_right"
    )


@pytest.fixture(scope="module")
def challenge(challenge_cohort):
    """With a late first row, an admission 50 days before the unit, one after it, no unit, and an age over 89."""
    stays = whole(challenge_cohort).stays
    odd = [pl.col("admitted_at") > pl.col("time_zero"), pl.col("age_top_coded")]
    chosen = ["p000003", "p000005", "p000008", *(stays.filter(rule)["patient_id"][0] for rule in odd)]
    shard = whole(challenge_cohort).only(pl.Series(chosen))
    return replace(challenge_cohort, loaders=[lambda: shard])


@pytest.fixture(scope="module")
def mimic(data):
    source = read(data("mimic-iv-demo"), {})
    shard = whole(source).only(pl.Series(["10009049", "10006053"]))
    return replace(source, loaders=[lambda: shard])


@both_formats
def test_challenge_stays_keep_their_risks_and_alerts(challenge, form, tmp_path):
    back = read_back(challenge, form, tmp_path)
    for model in ("boosted", "composer", "insight", "news2"):
        expected, found = api.score(challenge, model=model), api.score(back, model=model)
        assert expected["alert"].any()
        assert_same(expected, by_source_ids(found, challenge, back), "stay_id", "hour", "risk", "status", "alert")


@both_formats
def test_mimic_stays_keep_their_risks_and_labels(mimic, form, tmp_path):
    back = read_back(mimic, form, tmp_path)
    assert_same(api.score(mimic), by_source_ids(api.score(back), mimic, back), "stay_id", "hour", "risk", "alert")
    for definition in ("sepsis3", "cdc-ase"):
        expected, found = api.label(mimic, definition=definition), api.label(back, definition=definition)
        assert expected["septic"].any()
        assert_same(expected, by_source_ids(found, mimic, back), *expected.columns)
    sent, found = whole(mimic), whole(back)
    assert_same(sent.drugs, found.drugs, "start", "stop", "known_at", "ingredient", "route", "dose", "is_order")
    assert_same(sent.diagnoses, found.diagnoses, "system", "code")


@contextmanager
def real_service(database, form, clock):
    options = Options(db=database, port=0, mllp_port=0)
    with serving(options, load_model("boosted"), clock, UTC, Names()) as running:
        url = running.url if form == "fhir" else f"mllp://127.0.0.1:{running.mllp_port}"
        yield running.url, url, create_token(running.service.database, "admin", "admin-1")


@both_formats
def test_a_real_service_gives_the_batch_risks_alerts_and_labels(challenge, mimic, form, tmp_path):
    database = tmp_path / "replay.db"
    with real_service(database, form, FeedClock()) as (web, url, token):
        # The second cohort is the earlier, so the clock is set back.
        assert [api.replay(cohort, url, token=token).refused for cohort in (mimic, challenge)] == [0, 0]
        with httpx.Client(base_url=web, headers={"Authorization": f"Bearer {token}"}, timeout=60) as client:
            back = read(database, {})
            answers = [client.get(f"/api/stays/{name}").json() for name in whole(back).stays["stay_id"]]
    columns = ("stay_id", "hour", "risk", "status", "alert")
    served = pl.DataFrame({name: [row[name] for rows in answers for row in rows] for name in columns}).unique()
    served = served.cast({"hour": pl.Int32})
    assert_same(api.score(challenge), by_source_ids(served, challenge, back), *columns)
    assert_same(api.score(mimic), by_source_ids(served, mimic, back), *columns)
    labels = api.label(mimic)
    assert_same(labels, by_source_ids(api.label(database), mimic, back), *labels.columns)


@both_formats
def test_a_real_live_service_is_refused(form, tmp_path):
    with (
        real_service(tmp_path / "live.db", form, LiveClock()) as (_, url, token),
        pytest.raises(InputError, match="serve --replay"),
    ):
        api.replay(cohort_of(), url, token=token)


@pytest.fixture(scope="module")
def awkward():
    """Every variable, and all that is hard to carry."""
    admission = {"admitted_at": at(-30), "discharged_at": at(90), "disposition": "hospice", "site": HOSTILE}
    person = {"sex": "female", "age": 90.0, "age_top_coded": True, "race": "Métis", "language": "fr"}
    places = [("s 1/é", 0, 10, "ed", HOSTILE), ("a1", 10, 20, "icu", None), ("s3", 50, 60, "ward", "4 West")]
    stays = [
        {**STAY, **admission, **person, "stay_id": name, "time_zero": at(start), "ended_at": at(end)}
        | {"setting": setting, "unit": unit}
        for name, start, end, setting, unit in places
    ]
    every = [
        {**PULSE, "variable": name, "time": at(1), "known_at": at(1.0000001), "value": float(value)}
        for name, variable in VARIABLES.items()
        for value in variable.words or (*variable.possible, variable.possible[0] + 1e-5, variable.possible[1] - 1 / 3)
    ]
    lactate = {**PULSE, "variable": "lactate", "source_id": "L1"}
    versions = [
        {**lactate, "time": at(2), "known_at": at(3), "value": 1.0},
        {**lactate, "time": at(2.5), "known_at": at(4), "value": 4.0},
        {**lactate, "time": at(2.5), "known_at": at(5), "value": None, "rejected": "retracted"},
        {**lactate, "time": at(2.5), "known_at": at(6), "value": 4.0},
    ]
    early = {**PULSE, "time": at(-40), "known_at": at(-39)}
    drug = {"admission_id": "a1", "name": f"Cefepime {HOSTILE}", "ingredient": "cefepime", "dose": 2.0}
    drugs = [
        {**drug, "start": at(2), "stop": at(stop) if stop else None, "known_at": at(known), "route": route}
        | {"dose_unit": unit, "is_order": is_order, "prophylactic": route == "other"}
        for is_order in (True, False)
        for stop, known, route, unit in [(40, 1, "intravenous", "mg/h"), (0, 30, "local", "g"), (3, 4, "other", "g")]
    ]
    culture = {"admission_id": "a1", "name": "Blood", "specimen": "blood", "date_only": False, "cancelled": False}
    cultures = [
        {**culture, "time": at(1), "known_at": at(70), "positive": True},
        {**culture, "time": at(2), "known_at": at(71), "positive": False, "cancelled": True},
        {**culture, "time": datetime(2026, 3, 2), "date_only": True, "name": "Urine", "specimen": "other"},
    ]
    diagnoses = [{"admission_id": "a1", "system": "icd10", "code": "A419"}]
    return cohort_of(
        stays, [*every, *versions, PULSE, PULSE, early], drugs=drugs, cultures=cultures, diagnoses=diagnoses
    )


@both_formats
def test_everything_survives_exactly(awkward, form, tmp_path):
    sent, back = whole(awkward), whole(read_back(awkward, form, tmp_path))
    assert_same(sent.events, back.events, "variable", "time", "known_at", "value")
    assert back.events.filter(pl.col("known_at") >= at(3))["source_id"].n_unique() == 1
    assert_same(sent.drugs, back.drugs, *set(sent.drugs.columns) - {"admission_id", "source_id", "drug_class"})
    assert_same(sent.cultures, back.cultures, *set(sent.cultures.columns) - {"admission_id", "source_id"})
    assert_same(sent.diagnoses, back.diagnoses, "system", "code")
    stays = back.stays
    assert_same(sent.stays, stays, *set(stays.columns) - {"admission_id", "stay_id"})
    if form == "fhir":
        assert stays["stay_id"].to_list()[1:] == ["a1", "s3"]


@both_formats
def test_stays_in_one_unit_and_ages_that_fit_no_birth_date_are_kept(form, tmp_path):
    stay = {**STAY, "unit": "MICU", "setting": "icu", "age": 60.0}
    stays = [
        stay,
        {**stay, "stay_id": "s2", "time_zero": at(10)},
        {**stay, "stay_id": "s3", "admission_id": "a2", "age": 63.0},
    ]
    sent = cohort_of(stays)
    assert_same(
        whole(sent).stays, whole(read_back(sent, form, tmp_path)).stays, "time_zero", "last_hour", "age", "admitted_at"
    )


def test_every_resource_is_valid_fhir(awkward):
    kinds = set()
    for message in messages(awkward, "fhir", {"s3": ("Test, Patient", "12")}):
        kinds |= {type(entry.resource).__name__ for entry in Bundle.model_validate_json(message.payload).entry or []}
    assert len(kinds) == 8


@both_formats
def test_nothing_is_told_early_and_the_clock_passes_the_last_hour(awkward, form):
    stream = list(messages(awkward, form))
    assert [message.moment for message in stream] == sorted(message.moment for message in stream)
    assert stream == list(messages(awkward, form))
    assert stream[-1].moment > at(90)
    assert ("NMD^N02" in stream[-1].payload) if form == "hl7" else ("entry" not in json.loads(stream[-1].payload))

    def first_told(fhir, hl7):
        return next(moment for moment, payload in stream if (fhir if form == "fhir" else hl7) in payload)

    assert first_told("hospice", "ADT^A03") == first_told("A419", "A419") == at(90)
    assert first_told("Blood", "Blood") == at(1)
    assert first_told("Positive", "Positive") == at(70)
    assert first_told(at(40).isoformat(), f"{at(40):%Y%m%d%H}") == at(40)  # When a drug stopped.


@both_formats
def test_names_and_beds_are_sent_only_when_given(form):
    def shown(beds):
        payloads = [message.payload for message in messages(cohort_of(), form, beds)]
        read_one = hl7_records if form == "hl7" else lambda payload, site: fhir_records(json.loads(payload), site)
        records = [record for payload in payloads for record in read_one(payload, Site())]
        people = {(record.name, record.record_number) for record in records if isinstance(record, Person)}
        return people, {record.bed for record in records if isinstance(record, Bed)} - {None}

    assert shown(None) == ({(None, "p1")}, set())
    assert shown({"s1": (f"Test {HOSTILE}", "12")}) == ({(f"Test {HOSTILE}", "p1")}, {"12"})


def test_text_cannot_end_a_segment_or_a_frame():
    first = next(messages(cohort_of(), "hl7", {"s1": ("x\rOBX|1\n\x1c\x0b", None)}))
    assert [line[:3] for line in first.payload.splitlines()] == ["MSH", "EVN", "PID", "PV1"]


def test_a_paced_stream_tells_the_time_and_skips_an_empty_hospital():
    later = {**STAY, "stay_id": "s2", "admission_id": "a2", "time_zero": at(100_000), "last_hour": 1}
    stream = list(messages(cohort_of([STAY, later]), "fhir", speed=4))
    assert [message.moment for message in stream[:7]] == [*map(at, (0, 2, 4, 6, 8, 10)), at(100_000)]
    arrivals = [time.monotonic() for _ in paced(stream, 200)]
    assert arrivals[5] - arrivals[0] > 0.04
    assert 0.5 < arrivals[-1] - arrivals[0] < 5


def test_first_patients_bring_all_their_stays():
    stays = [{**STAY, "stay_id": f"s{n}", "admission_id": f"a{n}", "patient_id": f"p{n // 2}"} for n in range(6)]
    assert whole(first_patients(cohort_of(stays), 2)).stays["stay_id"].to_list() == ["s0", "s1", "s2", "s3"]


@contextmanager
def listening(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


@contextmanager
def scripted(form, modes, answers):
    """A stand-in that misbehaves to order. Each list's last item is repeated. Gives its URL and what it was sent."""
    modes, answers, received = list(modes), list(answers), []

    def take(script):
        return script.pop(0) if len(script) > 1 else script[0]

    class Http(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer(200, {"mode": take(modes)})

        def do_POST(self):
            received.append(self.rfile.read(int(self.headers["Content-Length"])))
            if status := {"taken": 200, "busy": 503, "refused": 422, "barred": 401, "dropped": None}[take(answers)]:
                self.answer(status, {"issue": [{"diagnostics": "no such code"}]})

        def answer(self, status, body):
            self.send_response_only(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    class Mllp(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(65_536)
            self.answer(f"AA|1|{take(modes)} mode")
            while message := self.request.recv(65_536):
                received.append(message)
                if (answer := take(answers)) == "dropped":
                    return
                self.answer({"taken": "AA|1", "busy": "AR|1|Try again", "refused": "AE|1|no such code"}[answer])

        def answer(self, fields):
            self.request.sendall(b"\x0bMSH|^~\\&|||||||ACK|1|P|2.5.1\r")
            self.request.sendall(f"MSA|{fields}\r\x1c\r".encode())

    with listening(Http if form == "fhir" else Mllp) as port:
        yield f"{'http' if form == 'fhir' else 'mllp'}://127.0.0.1:{port}", received


@both_formats
def test_a_message_is_sent_again_until_it_is_taken_or_refused(form):
    with scripted(form, ["replay"], ["busy", "dropped", "taken", "refused", "taken"]) as (url, received):
        done = api.replay(cohort_of(), url, token="t")
    assert received[0] == received[1] == received[2] != received[3]
    assert (done.stays, done.messages, done.refusals) == (1, len(received) - 2, {"no such code": 1})


@both_formats
@pytest.mark.parametrize(("modes", "sent"), [(["live"], 0), (["replay", "live"], 1)])
def test_a_live_service_gets_no_patient_even_after_a_restart(form, modes, sent):
    with scripted(form, modes, ["dropped"]) as (url, received), pytest.raises(InputError, match="serve --replay"):
        api.replay(cohort_of(), url, token="t")
    assert len(received) == sent


@pytest.mark.parametrize(("answer", "cause"), [("busy", "gave up after"), ("barred", "refuses the token")])
def test_it_stops_where_going_on_is_no_use(answer, cause, monkeypatch):
    monkeypatch.setattr(delivery, "PATIENCE_SECONDS", 0.2)
    with scripted("fhir", ["replay"], [answer]) as (url, _), pytest.raises(InputError, match=cause):
        api.replay(cohort_of(), url, token="t")


@pytest.mark.parametrize(
    ("url", "token", "cause"),
    [
        ("http://hospital.invalid", "t", "would show the token"),
        ("http://127.0.0.1.invalid", "t", "would show the token"),
        ("http://127.0.0.1:8000", None, "TOCSIN_TOKEN"),
        ("http://127.0.0.1:port", "t", "--to must be"),
        ("127.0.0.1:8000", "t", "--to must be"),
        ("mllp://127.0.0.1", None, "needs the port"),
    ],
)
def test_a_bad_destination_is_refused_without_connecting(url, token, cause):
    with pytest.raises(InputError, match=cause):
        delivery.Delivery(url, token, None)


def test_the_command_shows_refusals_and_exits_with_2(tocsin, write, monkeypatch):
    monkeypatch.setenv("TOCSIN_TOKEN", "t")
    export = write("stay_id,time,heart_rate\n1,2026-03-01 08:00,80\n2,2026-03-01 09:00,90\n")
    with scripted("fhir", ["replay"], ["refused", "taken"]) as (url, _):
        done = tocsin("replay", export, "--to", url, "--stays", 1)
    assert (done.returncode, done.stdout[:26]) == (2, "Sent 1 stays in 3 messages")
    assert "1: no such code" in done.stderr


@both_formats
def test_rejected_values_leave_the_same_hours_indeterminate(form, tmp_path):
    export = simulate_export(2, icu_share=1).with_columns(pl.col("HR") * (1 + 9 * (pl.int_range(pl.len()) % 20 > 12)))
    source = api.import_cohort(export, tmp_path / "cohort")
    scores = api.score(source)
    assert scores["reason"].str.contains("impossible values of heart rate").any()
    assert_same(scores, api.score(read_back(source, form, tmp_path)), "stay_id", "hour", "status", "reason")
