"""Tokens, accounts, sessions and OpenID Connect."""

import re
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import pytest
from identity_provider import CLIENT_ID, CLIENT_SECRET, KEY, OTHER_KEY, identity_provider
from signing_in import signed_in_client, stranger
from wards import patient, served_ward

from tocsin import api
from tocsin.errors import InputError
from tocsin.service.access import sessions
from tocsin.service.access.callers import Caller
from tocsin.service.access.oidc_settings import OidcSettings
from tocsin.service.access.rates import Allowance
from tocsin.service.clock import wall_time
from tocsin.service.options import Config, read_config
from tocsin.store.tables import trail

PASSWORD = "a long pässword"
GUARDED = "/api/stays/none"  # 404 for a clinician, and 401 for a stranger.


@pytest.fixture(scope="module")
def provider():
    with identity_provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def ward(tmp_path_factory, provider):
    folder = tmp_path_factory.mktemp("access")
    (folder / "secret").write_text(f"{CLIENT_SECRET}\n")
    client = {"issuer": provider.url, "client_id": CLIENT_ID, "client_secret_file": folder / "secret"}
    oidc = OidcSettings(**client, role_claim="access.roles", clinicians=["nurses"], admins=["leads"])
    with served_ward(folder / "ward.db", "news2", config=Config(oidc=oidc)) as ward:
        ward.db = folder / "ward.db"
        yield ward


def sign_in(client, name, password=PASSWORD, **fields):
    csrf = re.search(r'name="csrf" value="(\w+)"', client.get("/sign-in").text)[1]
    return client.post("/sign-in", data={"name": name, "password": password, "csrf": csrf} | fields)


def last_in_trail(ward, count=1):
    return [(row.actor, row.action) for row in ward.table(trail)[-count:]]


def test_a_token_from_the_command_works_until_it_is_revoked(ward, tocsin):
    made = tocsin("token", "create", "--role", "feed", "--name", "engine", "--db", ward.db)
    assert re.fullmatch(r"tocsin_[\w-]{43}\n", made.stdout)
    token, number = made.stdout.strip(), api.list_tokens(db=ward.db)[-1].id
    feed = stranger(ward, headers={"Authorization": f"Bearer {token}"})
    assert feed.post("/fhir", json=patient()).status_code == 200
    assert feed.get(GUARDED).status_code == 403
    assert re.search(rf"{number} +engine +feed", tocsin("token", "list", "--db", ward.db).stdout)

    assert feed.post("/fhir", json=patient()).status_code == 200
    api.revoke_token(number, db=ward.db)
    assert feed.post("/fhir", json=patient()).status_code == 401
    assert [action for _, action in last_in_trail(ward, 2)] == ["created a token", "revoked a token"]
    refused = tocsin("token", "revoke", 10**30, "--db", ward.db)
    assert (refused.returncode, "has no token" in refused.stderr) == (2, True)


@pytest.mark.parametrize(("role", "statuses"), [("feed", (200, 403)), ("clinician", (403, 404)), ("admin", (200, 404))])
def test_each_role_does_only_its_own_work(ward, role, statuses):
    client = ward.client(role)
    assert (client.post("/fhir", json=patient()).status_code, client.get(GUARDED).status_code) == statuses


def test_an_account_from_first_to_last(database_url):
    with served_ward(database_url, "news2") as ward:
        command = [sys.executable, "-m", "tocsin", "account", "create", "Nurse-1", "--role", "clinician"]
        subprocess.run([*command, "--db", database_url], input=f"{PASSWORD}\r\n".encode(), check=True)
        nurse = stranger(ward)
        assert sign_in(nurse, "nurse-1", "not the password").status_code == 401
        assert sign_in(nurse, f"{PASSWORD}\0").status_code == 401
        assert sign_in(nurse, " NURSE-1 ", next="/?unit=4").headers["location"] == "/?unit=4"
        assert nurse.get(GUARDED).status_code == 404
        failed = "failed to sign in"
        assert last_in_trail(ward, 3) == [("nurse-1", failed), ("(unknown)", failed), ("nurse-1", "signed in")]

        api.disable_account("nurse-1", db=database_url)
        assert api.list_accounts(db=database_url)[0].disabled_at is not None
        assert (nurse.get(GUARDED).status_code, sign_in(nurse, "nurse-1").status_code) == (401, 401)
        api.set_password("nurse-1", "another password", db=database_url)
        assert sign_in(nurse, "nurse-1").status_code == 401
        assert sign_in(nurse, "nurse-1", "another password").status_code == 303
        api.set_password("nurse-1", PASSWORD, db=database_url)
        assert nurse.get(GUARDED).status_code == 401


@pytest.mark.parametrize(
    ("name", "role", "password", "message"),
    [
        ("nurse-9", "clinician", "short", "12 to 256"),
        ("nurse-9", "feed", PASSWORD, "clinician or admin"),
        ("token 1", "admin", PASSWORD, "letters, digits"),
        ("tocsin", "admin", PASSWORD, "is not tocsin"),
    ],
)
def test_a_bad_account_is_refused(ward, name, role, password, message):
    with pytest.raises(InputError, match=message):
        api.create_account(name, role, password, db=ward.db)


def test_no_secret_is_stored(ward):
    api.create_account("nurse-2", "clinician", PASSWORD, db=ward.db)
    with pytest.raises(InputError, match="exists"):
        api.create_account("NURSE-2", "admin", PASSWORD, db=ward.db)
    token, nurse = api.create_token("admin", db=ward.db), stranger(ward)
    sign_in(nurse, "nurse-2")
    with ward.service.database.reading() as connection:
        everything = "".join(connection.connection.driver_connection.iterdump()).lower()
    assert "$argon2id$" in everything
    for secret in (token, PASSWORD, nurse.cookies["tocsin_session"]):
        assert secret.lower() not in everything
        assert secret.encode().hex() not in everything


def test_guessing_is_slowed_and_does_not_lock_the_nurse_out(tmp_path):
    api.create_account("nurse-1", "clinician", PASSWORD, db=tmp_path / "ward.db")
    with served_ward(tmp_path / "ward.db", "news2", proxy=("127.0.0.1",)) as ward:

        def attempt(address, password):
            headers = {"X-Forwarded-For": address, "Cookie": "__Host-tocsin_form=kept"}
            return sign_in(stranger(ward, headers=headers), "nurse-1", password)

        assert [attempt("192.0.2.1", "a guess").status_code for _ in range(6)] == [401] * 5 + [429]
        assert 0 < int(attempt("192.0.2.7, 192.0.2.1:4711", PASSWORD).headers["retry-after"]) <= 30
        assert [attempt("192.0.2.2", PASSWORD).status_code for _ in range(6)] == [303] * 6
        assert ward.table(trail)[-1].detail["address"] == "192.0.2.2"


def test_an_allowance_comes_back_with_time():
    allowance = Allowance(2, 20)
    assert [allowance.take("a") for _ in range(3)] + [allowance.take("b")] == [0, 0, 1, 0]
    time.sleep(0.06)
    assert allowance.take("a") == 0


def test_a_cookie_alone_changes_nothing(ward):
    admin, other = signed_in_client(ward, "admin-1", "admin"), signed_in_client(ward)
    csrf = admin.headers.pop("X-CSRF-Token")
    assert admin.post("/fhir", json=patient()).status_code == 403
    assert admin.post("/sign-out", data={"csrf": other.headers["X-CSRF-Token"]}).status_code == 403
    assert admin.post("/fhir", json=patient(), headers={"X-CSRF-Token": csrf}).status_code == 200
    copied = stranger(ward, cookies=dict(admin.cookies))
    assert admin.post("/sign-out", data={"csrf": csrf}).status_code == 303
    assert (copied.get(GUARDED).status_code, last_in_trail(ward)) == (401, [("admin-1", "signed out")])


def test_signing_in_needs_our_own_form_and_returns_only_to_our_own_pages(ward):
    api.create_account("nurse-3", "clinician", PASSWORD, db=ward.db)
    assert stranger(ward).post("/sign-in", data={"name": "nurse-3", "password": PASSWORD}).status_code == 403
    nurse = stranger(ward)
    assert sign_in(nurse, "nurse-3", csrf="wrong").status_code == 403
    for target in ("//elsewhere.test", "/\\elsewhere.test", "https://elsewhere.test", "/\t/elsewhere.test"):
        assert sign_in(nurse, "nurse-3", next=target).headers["location"] == "/"


def test_a_session_ends_after_a_shift(ward, monkeypatch):
    nurse = signed_in_client(ward)
    for hours, status in [(12.9, 404), (13.1, 401)]:
        monkeypatch.setattr(sessions, "wall_time", lambda hours=hours: wall_time() + timedelta(hours=hours))
        assert nurse.get(GUARDED).status_code == status


def test_a_link_works_once_and_not_for_long(ward, monkeypatch):
    link, late = (sessions.sign_in_link(ward.service.database, ward.url, Caller("demo", "admin")) for _ in range(2))
    assert stranger(ward, cookies={"tocsin_session": link.partition("=")[2]}).get(GUARDED).status_code == 401
    assert [stranger(ward).get(link).status_code for _ in range(2)] == [303, 401]
    monkeypatch.setattr(sessions, "wall_time", lambda: wall_time() + timedelta(minutes=11))
    assert stranger(ward).get(late).status_code == 401


def test_in_a_browser(ward, provider, browser):
    api.create_account("nurse-4", "clinician", PASSWORD, db=ward.db)
    provider.key, provider.claims = KEY, {"sub": "7", "preferred_username": "<b>nurse-5", "access": {"roles": "nurses"}}
    with browser.new_context() as context:
        page, messages, asked = context.new_page(), [], f"{ward.url}{GUARDED}?a=1&b=%22"
        page.on("console", lambda message: messages.append(message.text))
        assert page.goto(asked).status == 401
        page.get_by_label("Name").fill("nurse-4")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_text("No one stay or encounter").wait_for()
        assert (page.url, page.inner_text(".caller"), page.evaluate("document.cookie")) == (asked, "nurse-4", "")
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url("**/sign-in")
        assert page.goto(asked).status == 401
        page.get_by_role("link", name="Sign in with your hospital account").click()
        assert (page.inner_text(".caller"), page.url) == ("<b>nurse-5 (SSO)", asked)
        assert not [message for message in messages if "Content Security Policy" in message]


@pytest.mark.parametrize(
    ("claims", "key", "role"),
    [
        ({}, KEY, "clinician"),
        ({"access": {"roles": ["nurses", "leads"]}}, KEY, "admin"),
        ({"access": {"roles": ["porters", "nurses-retired", {}]}}, KEY, None),
        ({"access": None}, KEY, None),
        ({}, OTHER_KEY, None),
        ({"aud": "another-client"}, KEY, None),
        ({"aud": "another-client", "azp": CLIENT_ID}, KEY, None),
        ({"iss": "https://elsewhere.test"}, KEY, None),
        ({"exp": 1_000_000}, KEY, None),
        ({"nonce": "another"}, KEY, None),
        ({"nonce": None}, KEY, None),
    ],
)
def test_openid_connect_lets_in_only_a_valid_token_with_a_role(ward, provider, claims, key, role):
    provider.key, provider.claims = key, {"sub": "7", "access": {"roles": ["nurses"]}} | claims
    client = stranger(ward, follow_redirects=True)
    answer = client.get("/sign-in/oidc", params={"next": GUARDED})
    assert answer.status_code == (404 if role else 403 if "access" in claims else 401)
    assert client.get(GUARDED).status_code == (404 if role else 401)
    last = ward.table(trail)[-1]
    assert (last.action, last.detail.get("role")) == ("signed in" if role else "failed to sign in", role)


def test_an_openid_callback_works_only_in_the_browser_that_began_it(ward, provider):
    provider.key, provider.claims = KEY, {"sub": "7", "access": {"roles": ["nurses"]}}
    first, second = stranger(ward), stranger(ward)
    callback = first.get(first.get("/sign-in/oidc").headers["location"]).headers["location"]
    second.get("/sign-in/oidc")
    assert [client.get(callback).status_code for client in (second, stranger(ward), first)] == [401, 401, 303]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("https://", "http://", "must begin with https"),
        ("TOCSIN_OIDC_SECRET", "TOCSIN_UNSET", "client_secret_env names is not set"),
        ("client_secret_env", "client_secret", "Extra inputs"),
        ("client_secret_env", "client_secret_file", "cannot be read"),
        ("  clinicians: [ward-nurses, ward-doctors]\n  admins: [sepsis-leads]\n", "", "nobody could sign in"),
    ],
)
def test_the_documented_openid_settings_and_faults_in_them(write, monkeypatch, old, new, message):
    monkeypatch.setenv("TOCSIN_OIDC_SECRET", CLIENT_SECRET)
    example = re.search(r"```yaml\n(.*?)```", (Path(__file__).parents[1] / "docs/service/access.md").read_text(), re.S)
    assert read_config(write(example[1], "good.yaml")).oidc.client_secret() == CLIENT_SECRET
    with pytest.raises(InputError, match=message):
        read_config(write(example[1].replace(old, new), "bad.yaml"))
