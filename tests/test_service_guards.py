"""The limits on HTTP, its headers and its errors."""

import socket
import ssl
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from typing import Annotated

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from fastapi import Form, Response
from fhir.resources.R4B.operationoutcome import OperationOutcome
from pydantic import AfterValidator, BaseModel
from signing_in import signed_in_client, stranger
from wards import patient, served_ward

from tocsin.errors import InputError
from tocsin.service import serving
from tocsin.service.access.callers import Caller
from tocsin.service.access.sessions import sign_in_link
from tocsin.service.web import connections, guards
from tocsin.service.web.app import make_app
from tocsin.service.web.needs import Admin

PRIVATE = "MRN-4711"


class Strict(BaseModel, extra="forbid"):
    count: int
    digits: Annotated[str, AfterValidator(float)]


def app_with_faulty_routes(service, options):
    app = make_app(service, options)

    @app.get("/test/large")
    def large():
        return Response(bytes(30_000_000))

    @app.get("/test/{kind}")
    def fail(kind: str, caller: Admin):
        raise InputError("Name a unit.") if kind == "input" else KeyError(PRIVATE)

    @app.post("/test/json")
    def take_json(body: Strict, caller: Admin):
        return body

    @app.post("/test/form")
    def take_form(text: Annotated[str, Form()], caller: Admin):
        return text

    return app


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(serving, "make_app", app_with_faulty_routes)
        with served_ward(tmp_path_factory.mktemp("guards") / "ward.db", "news2") as ward:
            patch.undo()
            ward.admin = ward.client()
            yield ward


def connect(ward, sending=b""):
    connection = socket.create_connection(("127.0.0.1", httpx.URL(ward.url).port), timeout=10)
    connection.sendall(sending)
    return connection


def head(path, length, client=None):
    token = f"Authorization: {client.headers['Authorization']}\r\n" if client else ""
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{token}Content-Length: {length}\r\n\r\n".encode()


def is_dropped(connection):
    with connection, suppress(ConnectionError):
        while connection.recv(65536):
            pass
    return True  # Otherwise the socket's timeout has failed the test.


def outcome_of(answer):
    assert answer.headers["content-type"] == "application/fhir+json"
    return answer.status_code, OperationOutcome.model_validate(answer.json()).issue[0].code


@pytest.mark.parametrize(
    ("path", "most"), [("/fhir", 16_000_000), ("/admin/x", 20_000_000), ("/api/units/x", 20_000_000), ("/x", 64_000)]
)
def test_a_stated_size_is_refused_before_the_body_comes(ward, path, most):
    with connect(ward, head(path, most + 1, ward.admin)) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    with connect(ward, head(path, 100)) as connection:
        assert connection.recv(12) == b"HTTP/1.1 401"


def test_a_card_may_be_larger_than_a_form(ward):
    assert ward.admin.put("/api/units/x/nothing", content=bytes(1_000_000)).status_code in (404, 405)


def test_an_unstated_size_is_refused_as_it_comes(ward):
    assert outcome_of(ward.admin.post("/fhir", content=(b" " * 1_000_000 for _ in range(17)))) == (413, "too-long")
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    for client, path in [(ward.admin, "/test/form"), (ward.admin, "/test/json"), (stranger(ward), "/sign-in")]:
        assert client.post(path, content=iter([b"text=", b"a" * 64_000]), headers=form).status_code == 413


def test_headers_have_a_limit(ward):
    assert ward.admin.get("/healthz", headers={"X-Long": "a" * 33_000}).status_code == 431
    started = time.monotonic()
    assert is_dropped(connect(ward, b"GET / HTTP/1.1\r\nX-Long: " + b"a" * 70_000))
    assert time.monotonic() - started < connections.HEAD_SECONDS / 2


def test_slow_and_silent_clients_are_dropped_with_no_error(ward, monkeypatch, caplog):
    monkeypatch.setattr(connections, "HEAD_SECONDS", 0.3)
    monkeypatch.setattr(connections, "BODY_SECONDS", 0.3)
    connect(ward, head("/fhir", 100, ward.admin) + b"{").close()
    slow = [connect(ward, start) for start in (b"", b"GET / HT", head("/fhir", 100, ward.admin) + b"{")]
    for rest in (b"\r\n", b"GET /"):
        slow.append(connect(ward, b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"))
        assert slow[-1].recv(12) == b"HTTP/1.1 200"
        slow[-1].sendall(rest)
    slow.append(connect(ward, head("/fhir", 2)))
    assert slow[-1].recv(12) == b"HTTP/1.1 401"
    slow[-1].sendall(b"{}")
    assert all(map(is_dropped, slow))
    assert not caplog.records


def test_a_client_that_does_not_read_is_dropped(ward, monkeypatch):
    monkeypatch.setattr(connections, "HEAD_SECONDS", 0.2)
    monkeypatch.setattr(connections, "BODY_SECONDS", 0.1)
    with stranger(ward) as client, client.stream("GET", "/test/large") as answer:
        time.sleep(0.4)
        with pytest.raises(httpx.TransportError):
            answer.read()


def test_a_slow_answer_is_not_taken_for_a_slow_client(ward, monkeypatch):
    monkeypatch.setattr(connections, "HEAD_SECONDS", 0.2)
    monkeypatch.setattr(connections, "BODY_SECONDS", 0.2)
    with ward.service.database.write_lock:
        connection = connect(ward, head("/fhir", 2, ward.admin) + b"{}")
        time.sleep(0.5)
    with connection:
        assert connection.recv(12) == b"HTTP/1.1 400"


def test_one_address_cannot_take_every_connection(ward, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS_FROM_ONE_ADDRESS", 2)
    with connect(ward), connect(ward), pytest.raises(httpx.TransportError):
        stranger(ward).get("/healthz")


def test_rates_are_limited_for_each_caller_alone(tmp_path, monkeypatch):
    for rate in ("TOKEN_RATE", "SESSION_RATE", "STRANGER_RATE"):
        monkeypatch.setattr(guards, rate, (3, 0.01))
    with served_ward(tmp_path / "ward.db", "news2") as ward:
        nurse, feed = signed_in_client(ward), ward.client("feed")
        # With no --proxy, X-Forwarded-For is not believed. The nurse's link was the address's first request.
        asked = [stranger(ward).get("/sign-in", headers={"X-Forwarded-For": f"192.0.2.{n}"}) for n in range(3)]
        assert [answer.status_code for answer in asked] == [200, 200, 429]
        assert [nurse.get("/sign-in").status_code for _ in range(4)] == [200, 200, 200, 429]
        *taken, refused = (feed.post("/fhir", json=patient()) for _ in range(4))
        assert ([one.status_code for one in taken], outcome_of(refused)) == ([200] * 3, (429, "throttled"))
        assert 50 < int(refused.headers["retry-after"]) <= 100
        assert ward.client("feed").post("/fhir", json=patient()).status_code == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("rebound.test", 400), ("localhost.rebound.test", 400), ("[", 400)],
)
def test_loopback_answers_only_to_its_own_names(ward, host, status):
    assert ward.admin.get("/healthz", headers={"Host": host}).status_code == status


def test_with_a_proxy_nobody_else_is_answered(tmp_path):
    with served_ward(tmp_path / "ward.db", "news2", proxy=("192.0.2.0/24",)) as ward:
        assert ward.client().get("/healthz", headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 403


@pytest.mark.parametrize("path", ["/sign-in", "/static/tocsin.css", "/nothing", "/test/bug", "/%00"])
def test_every_answer_has_the_safe_headers(ward, path):
    headers = ward.admin.get(path, headers={"Accept": "text/html"}).headers
    assert {"default-src 'self'", "frame-ancestors 'none'"} <= set(headers["content-security-policy"].split("; "))
    assert (headers["x-content-type-options"], headers["cache-control"]) == ("nosniff", "no-store")
    assert (headers["referrer-policy"], headers.get("strict-transport-security")) == ("same-origin", None)


def test_tls(tmp_path, write):
    key, name, now = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=t"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    cert = write(builder.sign(key, hashes.SHA256()).public_bytes(pem), "cert.pem")
    key_file = write(key.private_bytes(pem, pkcs8, serialization.NoEncryption()), "key.pem")
    trusting = ssl.create_default_context(cafile=cert)
    with (
        served_ward(tmp_path / "ward.db", "news2", tls_cert=cert, tls_key=key_file) as ward,
        stranger(ward, trusting) as nurse,
    ):
        answer = nurse.get(sign_in_link(ward.service.database, ward.url, Caller("nurse-1", "clinician")))
        assert answer.headers["strict-transport-security"] == "max-age=31536000"
        cookie = f"__Host-tocsin_session={nurse.cookies['__Host-tocsin_session']}"
        assert answer.headers["set-cookie"] == f"{cookie}; HttpOnly; Path=/; SameSite=lax; Secure"
        assert nurse.get("/api/stays/none").status_code == 404
        with pytest.raises(httpx.TransportError):
            nurse.get(ward.url.replace("https", "http"))


def test_errors_under_fhir_are_operation_outcomes(ward):
    refused = stranger(ward).post("/fhir", json={}, headers={"Accept": "text/html", "Authorization": "Bearer no"})
    assert (outcome_of(refused), refused.headers["www-authenticate"]) == ((401, "login"), "Bearer")
    assert outcome_of(ward.client("clinician").post("/fhir", json={})) == (403, "forbidden")
    assert outcome_of(ward.admin.get("/fhir/Nothing/1/2")) == (404, "not-found")
    assert outcome_of(ward.admin.delete("/fhir")) == (405, "not-supported")
    assert outcome_of(ward.admin.get("/fhir/a%00b")) == (400, "invalid")


def test_errors_elsewhere_are_json_or_a_page(ward):
    answer = ward.admin.get("/test/input")
    assert (answer.status_code, answer.json()) == (400, {"detail": "Name a unit."})
    page = ward.admin.get("/test/input", headers={"Accept": "text/html"})
    assert (page.status_code, '<p role="alert">Name a unit.</p>' in page.text) == (400, True)
    lapsed = stranger(ward).post("/test/form", headers={"Accept": "text/html"})
    assert (lapsed.status_code, "that was not saved" in lapsed.text) == (401, True)


def test_a_form_carries_its_csrf_token_beside_its_fields(ward):
    admin = signed_in_client(ward, "admin-1", "admin")
    csrf = admin.headers.pop("X-CSRF-Token")
    assert admin.post("/test/form", data={"text": "kept"}).status_code == 403
    assert admin.post("/test/form", data={"text": "kept", "csrf": csrf}, files={"card": b"{}"}).json() == "kept"
    assert admin.post("/test/json", json={"count": 1, "digits": "1"}).status_code == 403


def test_neither_an_answer_nor_the_log_quotes_the_data(ward, caplog):
    bug = ward.admin.get("/test/bug")
    invalid = ward.admin.post("/test/json", json={"count": PRIVATE, "digits": PRIVATE, PRIVATE: 1})
    assert (bug.status_code, invalid.status_code) == (500, 422)
    assert "body.count: Input should be a valid integer" in invalid.text
    assert [(record.name, "KeyError" in record.getMessage()) for record in caplog.records] == [("tocsin", True)]
    assert PRIVATE not in bug.text + invalid.text + caplog.text


def test_a_database_that_is_down_is_a_503_and_signs_nobody_out(postgres):
    with served_ward(postgres.new_database(), "news2") as ward:
        feed, nurse = ward.client("feed"), signed_in_client(ward)
        postgres.crash()
        try:
            message, page = feed.post("/fhir", json=patient()), nurse.get("/", headers={"Accept": "text/html"})
        finally:
            postgres.start()
        assert (outcome_of(message), message.headers["retry-after"]) == ((503, "transient"), "5")
        assert (page.status_code, "The database is not answering" in page.text) == (503, True)
        assert nurse.get("/sign-in/link").status_code == 303
