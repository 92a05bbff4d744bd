"""Drift, the metrics and the admin's pages."""

import re
from collections import Counter
from datetime import date, timedelta
from html import unescape
from urllib.parse import quote

import httpx
import numpy as np
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families
from wards import START, WELL, WORSE, card_for, observation, served_ward

from tocsin.evaluation.drift import Sample, drift
from tocsin.service.access.accounts import create_account
from tocsin.service.alerts.units import load_units
from tocsin.service.clock import iso, wall_time
from tocsin.service.trail import note
from tocsin.store import tables
from tocsin.store.settings import set_setting
from tocsin.store.upserts import upsert

ODD_NAME = "Süd/4 <b>&?#%/live"
FAULTS = {"factor": 1.8}, {"measured": 0}
OVERRIDE = "The committee accepted the breach on 5 January."


@pytest.fixture
def ward(tmp_path):
    with served_ward(tmp_path / "ward.db") as ward, ward.client() as ward.admin:
        yield ward


def sample(random, beds, days, every=1, measured=1.0, factor=1.0):
    """Of patients whose stays differ in length, and each of whom keeps near a level of their own."""
    stays = np.ceil(random.exponential(96, max(beds * days // 4, 1))).astype(int)
    counts = np.ceil(stays / every).astype(int) * (random.random(len(stays)) < measured)
    values = np.repeat(random.normal(80, 13, len(stays)), counts) + random.normal(0, 8, counts.sum())
    edges, counts = np.unique(np.floor(values * factor / 10) * 10, return_counts=True)
    return Sample(int(stays.sum()), dict(zip(edges, counts, strict=True)), is_laboratory=every > 12)


@pytest.mark.parametrize("beds", [4, 30, 1000])
@pytest.mark.parametrize(("every", "measured"), [(1, 1), (4, 1), (24, 1), (4, 0.2)])
def test_drift_is_quiet_where_nothing_changes(beds, every, measured):
    random = np.random.default_rng(beds)
    weeks = [[sample(random, beds, days, every, measured) for days in (28, 7)] for _ in range(200 if beds < 99 else 5)]
    assert np.mean([drift(*week).has_drifted for week in weeks]) <= 0.01


@pytest.mark.parametrize("beds", [30, 1000])
@pytest.mark.parametrize("every", [1, 4, 24])
def test_drift_finds_another_unit_and_a_stop(beds, every):
    random = np.random.default_rng(0)
    baseline = sample(random, beds, 28, every)
    shifted, stopped = (drift(baseline, sample(random, beds, 7, every, **fault)) for fault in FAULTS)
    assert (shifted.values_shifted, shifted.frequency_changed) == (True, False)
    assert (stopped.values_shifted, stopped.frequency_changed) == (None, True)
    assert drift(sample(random, beds, 28, every, measured=0), baseline).frequency_changed


def test_drift_says_when_there_is_too_little():
    for baseline, recent in [(Sample(96, {1: 96}), Sample(24, {9: 24})), (Sample(9000, {1: 9000}), Sample(0, {}))]:
        found = drift(baseline, recent)
        assert (found.frequency_changed, found.values_shifted, found.has_drifted) == (None, None, False)


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    return {
        " ".join([one.name.removeprefix("tocsin_"), *one.labels.values()]): one.value
        for family in families
        for one in family.samples
    }


def words(response, status=200):
    assert response.status_code == status
    return " ".join(unescape(re.sub("<[^>]*>", " ", response.text)).split())


def plant(ward, days_ago, **counts):
    rows = [
        {"day": START.date() - timedelta(ago), "measure": measure, "label": label, "count": count}
        for ago in days_ago
        for measure, labels in counts.items()
        for label, count in labels.items()
    ]
    with ward.service.database.writing() as connection:
        upsert(connection, tables.tallies, rows)


def test_metrics_follow_the_ward_and_hold_no_patient_data(ward):
    assert httpx.get(f"{ward.url}/metrics", trust_env=False).status_code == 401
    assert "No results are arriving" in words(ward.admin.get("/admin"))
    ward.go_live()
    ward.admit("secret-1")
    ward.admit("secret-2", units=[("secret room", 0)])
    ward.chart(WORSE, [1], "secret-1")
    ward.submit(b"{")
    ward.go_to(1.6)
    with ward.service.database.writing() as connection:
        set_setting(connection, "poll_health", {"last_success_at": iso(START), "last_error": "HTTP 500", "failures": 3})
        sent = {"uuid": "u", "body": {}, "attempts": 1, "next_attempt_at": wall_time()}
        connection.execute(tables.outbox.insert(), sent | {"created_at": wall_time() - timedelta(hours=1)})
    found = scrape(ward.client("feed"))
    expected = {
        "messages_total fhir accepted": 3,
        "messages_total fhir refused": 1,
        "last_result_age_seconds": 66 * 60,
        "feed_silent": 1,
        "poll_failures": 3,
        "patients high": 1,
        "patients indeterminate": 1,
        "outbox_backlog": 1,
        "outbox_age_seconds": 3600,
        "alerts_per_100_patient_days Ward 4": 2400,
        "alerts_per_100_patient_days (other)": 0,
        "alerts_escalated Ward 4": 1,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.02)
    assert "indeterminate_review" not in found
    assert "secret" not in str(found)
    page = words(ward.admin.get("/admin"))
    assert all(said in page for said in ("nobody has answered: 1", "3 failed since (HTTP 500)", "has not taken: 1"))

    ward.service.actions.answer(ward.table(tables.alerts)[0].uuid, "treating", "nurse-1")
    found = scrape(ward.admin)
    assert (found["answers treating"], found["alerts_open Ward 4"]) == (1, 0)
    assert found["time_to_answer_seconds 50"] == pytest.approx(0.59 * 3600, abs=1)


def test_a_patient_who_cannot_be_scored_is_named_on_the_page_only(ward):
    for issuer, born in (("North", "19500101"), ("South", "19800101")):
        head = f"MSH|^~\\&|A|B|C|D|20260301080000||ADT^A01|{issuer}|P|2.5.1"
        ward.submit(f"{head}\rPID|1||secret^^^{issuer}^MR||Test^Patient||{born}\rPV1|1|I|W4".encode(), "hl7")
    assert "secret cannot be scored" in words(ward.admin.get("/admin"))
    found = scrape(ward.admin)
    assert found["patients_unscorable"] == 1
    assert "secret" not in str(found)


def test_drift_and_the_review_trigger_against_a_baseline_that_can_be_reset(ward):
    usual = {"value:heart_rate": {"70": 900}, "value:temperature": {"36.75": 250}, "value:wbc": {"7.5": 40}}
    plant(ward, range(60), low={"A": 960}, indeterminate={"A": 40}, **usual)
    found = scrape(ward.admin)
    assert (found["indeterminate_limit_ratio"], found["indeterminate_review"]) == (0.08, 0)
    assert found["input_values_shifted temperature"] == found["input_frequency_changed wbc"] == 0

    changed = {"value:temperature": {"36.75": 0, "43.5": 250}, "value:wbc": {"7.5": 0}}
    plant(ward, range(7), low={"A": 910}, indeterminate={"A": 90}, **changed)
    found = scrape(ward.admin)
    assert (found["indeterminate_ratio"], found["indeterminate_review"]) == (0.09, 1)
    drifted = [name for name, value in found.items() if value and re.search("shifted|changed", name)]
    assert drifted == ["input_frequency_changed wbc", "input_values_shifted temperature"]
    page = words(ward.admin.get("/admin"))
    assert all(said in page for said in ("Review the model", "Stopped", "Shifted", "2026-01-01 to 2026-01-28"))

    assert "Too little to tell. It takes a week" in words(ward.admin.post("/admin/baseline", follow_redirects=True))
    assert not re.search("review|shifted", str(scrape(ward.admin)))


def test_going_live_takes_a_fitting_card_and_is_reversible(ward):
    address, good = f"/api/units/{quote(ODD_NAME, safe='')}", card_for().model_dump(mode="json")
    breached = card_for(fnr=0.001, fpr=0.001).model_dump(mode="json")
    for card, override, why in [
        (good | {"validity_horizon": str(date.today())}, OVERRIDE, "it expired"),
        (good | {"model_id": "news2"}, OVERRIDE, "it is for news2"),
        (good | {"operating_threshold": 0.9, "equivalent_thresholds": None}, OVERRIDE, "its threshold is not"),
        (breached, None, "a ceiling is breached"),
    ]:
        refusal = ward.admin.post(f"{address}/live", json={"card": card, "override": override})
        assert refusal.status_code == 400
        assert why in refusal.json()["detail"]
    assert ward.admin.get("/api/units").json() == []

    assert ward.admin.put(f"{address}/settings", json={"recipients": ["pager-4"]}).json()["live"] is False
    ward.admin.post(f"{address}/live", json={"card": breached, "override": OVERRIDE}).raise_for_status()
    unit = ward.admin.get(address).json()
    assert (unit["name"], unit["live"], unit["approval"]["override"]) == (ODD_NAME, True, OVERRIDE)
    with ward.service.database.writing() as connection:
        connection.execute(tables.units.update(), {"approval": unit["approval"] | {"card_expires": "2020-01-01"}})
    assert f"The approval has lapsed for {ODD_NAME}" in words(ward.admin.get("/admin"))
    assert scrape(ward.admin)["approvals_lapsed"] == 1
    unit = ward.admin.delete(f"{address}/live").json()
    assert (unit["live"], unit["recipients"]) == (False, ["pager-4"])
    for name in ("x" * 301, "%20x", "a%09b"):
        assert ward.admin.put(f"/api/units/{name}/settings", json={}).status_code == 400


def test_only_an_admin_gets_in(ward):
    nurse = ward.client("clinician")
    for page in ("", "/units", "/unit?name=A", "/unread", "/unread/map.yaml", "/refused", "/refused/1", "/trail"):
        assert nurse.get(f"/admin{page}").status_code == 403
    for step in ("/baseline", "/unit/settings?name=A", "/unit/live?name=A", "/unit/shadow?name=A"):
        assert nurse.post(f"/admin{step}").status_code == 403
    for method, path in [
        ("GET", ""),
        ("GET", "/A"),
        ("PUT", "/A/settings"),
        ("POST", "/A/live"),
        ("DELETE", "/A/live"),
    ]:
        assert nurse.request(method, f"/api/units{path}").status_code == 403


def test_unused_input_refused_messages_and_the_trail(ward):
    assert ward.admin.get("/admin/unread/map.yaml").status_code == 404
    ward.admit()
    ward.send(*[observation("wbc", 7, START, code={"text": "Laktat"}) for _ in range(2)])
    ward.send(observation("heart_rate", 9000, START))
    assert re.search("Laktat 2 .* rejected .* heart_rate", words(ward.admin.get("/admin/unread")))
    starter = ward.admin.get("/admin/unread/map.yaml").text
    assert yaml.safe_load(starter.replace('  # "Laktat"', '  "Laktat"'))["names"] == {"Laktat": "lactate"}

    ward.submit(b"<script>1</script>\xff")
    (link,) = re.findall(r'href="(/admin/refused/\d+)"', ward.admin.get("/admin/refused").text)
    assert "&lt;script&gt;1&lt;/script&gt;\\xff" in ward.admin.get(link).text
    assert ward.table(tables.trail)[-1].action == "read a refused message"
    assert ward.admin.get("/admin/refused/1").status_code == 404  # It was accepted.

    with ward.service.database.writing() as connection:
        for number in range(300):
            note(connection, f"nurse-{number % 2}", f"step-{number}", f"p{number % 3}")
    first = ward.admin.get("/admin/trail", params={"actor": "nurse-1"})
    second = ward.admin.get(unescape(re.search('rel="next" href="(.*?)"', first.text)[1]))
    assert re.findall(r"step-(\d+)", first.text + second.text) == [str(number) for number in range(299, 0, -2)]
    both = words(ward.admin.get("/admin/trail", params={"actor": "nurse-1", "patient": "p1"}))
    assert Counter(re.findall(r"(nurse-\d) step-\d+ (p\d)", both)) == {("nurse-1", "p1"): 50}


def test_an_admin_sets_up_a_unit_in_a_browser(ward, browser, write):
    ward.admit(units=[(ODD_NAME, 0)])
    ward.chart(WELL, [1])
    create_account(ward.service.database, "admin-1", "admin", "a long test password", "test")

    def unit():
        with ward.service.database.reading() as connection:
            return load_units(connection)[ODD_NAME]

    def upload(text):
        page.get_by_label("card.json").set_input_files(write(text, "card.json"))
        page.get_by_role("button", name="Go live").click()

    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{ward.url}/admin")
        page.locator("input[autocomplete=username]").fill("admin-1")
        page.locator("input[type=password]").fill("a long test password")
        page.keyboard.press("Enter")
        page.get_by_role("link", name=ODD_NAME).click()
        page.get_by_label("Recipients").fill("x" * 301)
        page.get_by_role("button", name="Save settings").click()
        assert "at most 300 characters" in page.get_by_role("alert").inner_text()
        page.get_by_label("Recipients").fill("pager-4\n\npager-5")
        page.get_by_role("button", name="Save settings").click()
        page.get_by_role("status").wait_for()
        upload("{}")
        assert "This file is not a card" in page.get_by_role("alert").inner_text()
        upload(card_for().model_dump_json())
        page.get_by_text("Stop this unit's alerts").click()
        assert (unit().recipients, unit().approval.by) == (["pager-4", "pager-5"], "admin-1")
        page.get_by_role("button", name="Go back to shadow mode").click()
        page.get_by_role("button", name="Go live").wait_for()
        assert not unit().is_live
