"""The ward board and a patient's page, in a real browser and over HTTP."""

import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from datetime import date, timedelta
from itertools import islice, pairwise

import pytest
from playwright.sync_api import expect
from wards import ILL, WELL, WORSE, at, encounter, observation, patient, served_ward, treatment, vitals

from tocsin.service.access.callers import Caller
from tocsin.service.access.sessions import sign_in_link
from tocsin.service.alerts.units import UnitSettings
from tocsin.service.board import routes
from tocsin.simulation.ward import UNITS, simulate_arrivals
from tocsin.store import access_tables, tables

DESK, TABLET = {"width": 1366, "height": 768}, {"width": 768, "height": 1024}
MARKUP = "<img src=x onerror=alert(1)>"
WARD_4 = "/?unit=Ward 4"


def observe(ward, hour, **signs):
    """Half way through an hour, which then closes."""
    ward.go_to(hour - 0.5)
    ward.send(*(one for key, values in signs.items() for one in vitals(values, ward.time, key)))
    ward.go_to(hour + 0.01)


@pytest.fixture
def ward(tmp_path):
    """In Ward 4: an alert, and a low, a stale and an unobserved patient. In Ward 5, in shadow mode: an alert."""
    with served_ward(tmp_path / "ward.db") as ward:
        ward.go_live()
        for bed, key in enumerate(["well", "forgotten", "unseen", "ill"], 1):
            ward.send(patient(key, MARKUP if key == "well" else "Test"), encounter(key, bed=str(bed)))
        ward.admit("hidden", units=[("Ward 5", 0)])
        observe(ward, 1, well=WELL, forgotten=WELL, ill=WELL, hidden=WELL)
        observe(ward, 14, well=WELL, ill=ILL, hidden=ILL)
        yield ward


@pytest.fixture
def visit(browser):
    """Opens a page, signed in, with timers that the test moves on. A script's error fails the test."""
    contexts, faults = [], []

    def visit(ward, path, role="clinician", viewport=DESK):
        contexts.append(browser.new_context(viewport=viewport, has_touch=viewport is TABLET))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda asked: asked.url.startswith(ward.url) or faults.append(asked.url))
        page.clock.install()
        page.request.get(sign_in_link(ward.service.database, ward.url, Caller("nurse-1", role)), max_redirects=0)
        page.goto(ward.url + path)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults


def refresh(page):
    with page.expect_response(lambda answer: answer.request.resource_type == "fetch") as answer:
        page.clock.fast_forward(10_100)
    answer.value.finished()


def row(page, key):
    return page.locator(".rows > .row", has_text=f"MRN-{key}")


def statuses(page):
    return page.locator(".rows .state .badge:visible")


def states(ward):
    return {alert.patient_id: (alert.state, alert.answer) for alert in ward.table(tables.alerts)}


@pytest.mark.parametrize("viewport", [DESK, TABLET], ids=["desk", "tablet"])
def test_a_nurse_sees_whom_to_visit_first_and_answers_with_one_press(ward, visit, viewport):
    ward.service.actions.configure("Ward 4", UnitSettings(next_steps=["Bleep the outreach team."]), "admin-1")
    page, risk = visit(ward, WARD_4, viewport=viewport), ward.occupant("ill").risk
    press = "tap" if viewport is TABLET else "click"

    expect(statuses(page)).to_have_text(["! Alert", "? Indeterminate", "◷ Stale", "Low"])
    times = risk / ward.service.model.policy.threshold
    for words in ("Bed 4", f"{times:.1f}\u00d7 alert level", f"{risk:.1%}", "heart rate 116", "30 min ago", "Bleep"):
        expect(row(page, "ill")).to_contain_text(words, ignore_case=True)
    expect(row(page, "unseen")).to_contain_text("take a set of observations")
    expect(row(page, "forgotten").locator(".risk")).to_have_text("Risk not known")
    expect(row(page, "well")).to_contain_text(MARKUP)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert min(one.bounding_box()["height"] for one in page.locator("#live a, #live button").all()) >= 44

    getattr(page.get_by_role("button", name="Acknowledge"), press)()
    expect(row(page, "ill")).to_contain_text("Acknowledgednurse-1")
    getattr(page.get_by_role("button", name="Not sepsis"), press)()
    expect(row(page, "ill")).to_contain_text('paused until Mon 02 Mar 10:00: not sepsis. nurse-1 answered "not sepsis"')
    assert states(ward)["ill"] == ("answered", "not_sepsis")

    page.get_by_role("button", name="Take back").press("Enter")
    expect(statuses(page).first).to_have_text("! Alert")
    expect(row(page, "ill").locator("a")).to_be_focused()
    assert states(ward)["ill"][0] == "raised"


def test_a_press_cannot_land_on_a_patient_who_has_just_moved_under_it(ward, visit):
    observe(ward, 15, well=WORSE)
    page = visit(ward, WARD_4)
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)
    expect(statuses(page)).to_have_text(["!! Escalated", "! Alert", "? Indeterminate", "◷ Stale"])
    aim = row(page, "ill").get_by_role("button", name="Not sepsis")
    aim.hover()

    # A colleague answers the first alert while the button is down. The rows wait, and the press is refused as late.
    page.mouse.down()
    ward.service.actions.answer(ward.client().get("/api/alerts").json()[0]["id"], "treating", "nurse-2")
    refresh(page)
    page.clock.run_for(500)
    expect(aim).to_be_visible()
    page.mouse.up()
    expect(page.locator("#said")).to_contain_text('nurse-2 has already answered "treating"')

    # Now the second alert is where the first was.
    expect(statuses(page).first).to_have_text("! Alert")
    row(page, "well").get_by_role("button", name="Not sepsis").click()
    expect(page.locator("#said")).to_contain_text("the list has just moved")
    assert states(ward)["well"] == ("raised", None)
    page.clock.run_for(1600)
    row(page, "well").get_by_role("button", name="Treating").click()
    expect(page.locator("#said")).to_contain_text("Recorded for <img")
    assert states(ward)["well"] == ("answered", "treating")


def test_it_updates_in_place_and_nothing_looks_low_when_it_cannot_know(ward, visit):
    page = visit(ward, WARD_4, viewport={"width": 1366, "height": 400})
    low, link = page.locator(".badge.low:visible"), row(page, "well").locator("a")
    link.focus()
    scrolled = page.evaluate("scrollY")
    ward.go_to(14.25)
    refresh(page)
    expect(row(page, "well")).to_contain_text("45 min ago")
    expect(link).to_be_focused()
    assert page.evaluate("scrollY") == scrolled > 0
    expect(low).to_have_count(2)

    page.context.set_offline(True)
    page.clock.fast_forward(10_100)
    expect(page.get_by_text("has lost the service")).to_be_in_viewport()
    expect(low).to_have_count(0)
    expect(row(page, "well").locator(".risk")).to_be_hidden()
    page.context.set_offline(False)
    refresh(page)
    expect(low).to_have_count(2)

    ward.go_to(14.75)
    refresh(page)
    expect(page.locator(".loud:visible")).to_contain_text("No results are arriving")
    expect(low).to_have_count(0)

    with ward.service.database.writing() as connection:
        connection.execute(access_tables.sessions.delete())
    refresh(page)
    expect(page.locator(".loud:visible")).to_contain_text("signed out")
    assert "MRN" not in page.content()


def test_while_the_charts_load_alerts_show_and_nobody_is_low(ward):
    ward.service.scorer.stop()
    time.sleep(0.1)  # For its last round.
    ward.service.census.is_complete = False
    del ward.service.census.by_patient["ill"]
    page = ward.client("clinician").get(WARD_4).text
    assert "The charts are still loading" in page
    assert (page.count("row is-alert"), page.count("row is-stale"), page.count("badge low")) == (1, 2, 0)


def test_shadow_mode_tells_no_clinician(ward):
    nurse, admin = ward.client("clinician"), ward.client()
    (shadow,) = (alert.uuid for alert in ward.table(tables.alerts) if alert.state == "shadow")
    assert "Ward 5" not in nurse.get("/").text
    assert "MRN" not in nurse.get("/?unit=Ward 5").text
    assert nurse.get("/patient?id=hidden").status_code == 403
    assert [alert["record_number"] for alert in admin.get("/api/alerts").json()] == ["MRN-ill"]
    assert admin.post(f"/api/alerts/{shadow}/acknowledge").status_code == 404
    page = admin.get("/?unit=Ward 5").text
    assert "Would have alerted at 22:00" in page
    assert "data-verb" not in page

    # An open alert stays with the team that was told, and an alert from shadow mode stays untold.
    ward.send(encounter("ill", [("Ward 4", 0), ("Ward 5", 14)]), encounter("hidden", [("Ward 5", 0), ("Ward 4", 14)]))
    page = nurse.get(WARD_4).text
    assert "Now in Ward 5" in page
    assert "MRN-hidden" in page
    assert "Shadow alert" in admin.get("/patient?id=hidden").text
    assert "Shadow alert" not in nurse.get("/patient?id=hidden").text


def test_alerts_over_json_and_what_the_trail_keeps(ward):
    nurse = ward.client("clinician")
    for _ in range(3):
        for path in (WARD_4, "/patient?id=ill", "/api/alerts"):
            assert nurse.get(path).status_code == 200
    seen = Counter((one.action, one.patient_id) for one in ward.table(tables.trail) if one.action.startswith("saw"))
    assert seen == {("saw a unit's board", None): 1, ("saw an alert", "ill"): 1, ("saw a patient's page", "ill"): 1}

    (alert,) = nurse.get("/api/alerts?unit=Ward 4").json()
    address = f"/api/alerts/{alert['id']}"
    assert (alert["bed"], alert["time"]) == ("4", "2026-03-01T22:00:00Z")
    assert ward.client("feed").post(f"{address}/acknowledge").status_code == 403
    assert nurse.post(f"{address}/answer", json={"answer": "fine"}).status_code == 422
    assert nurse.post(f"{address}/take-back").status_code == 409
    assert nurse.post(f"{address}/answer", json={"answer": "remind_me_later"}).json()["state"] == "answered"
    assert nurse.get("/api/alerts").json() == []
    assert "Reminder at 23:00" in nurse.get(WARD_4).text
    assert nurse.post(f"{address}/take-back").json()["state"] == "raised"
    assert nurse.get("/patient?id=nobody").status_code == 404


def test_a_long_list_goes_on_over_pages(ward, monkeypatch):
    monkeypatch.setattr(routes, "ROWS_A_PAGE", 3)
    nurse = ward.client("clinician")
    pages = [re.findall(r"MRN-(\w+)", nurse.get(f"{WARD_4}&page={number}").text) for number in (1, 2, 9)]
    assert pages == [["ill", "unseen", "forgotten"], ["well"], ["well"]]


def test_a_lapsed_approval_is_shown(ward):
    nurse = ward.client("clinician")
    assert "has lapsed" not in nurse.get("/").text
    (unit,) = ward.table(tables.units)
    with ward.service.database.writing() as connection:
        connection.execute(tables.units.update(), {"approval": unit.approval | {"card_expires": str(date.today())}})
    assert "Approval has lapsed</b> for Ward 4" in nurse.get("/").text


def test_a_patient_has_one_timeline_even_after_leaving(ward, visit):
    lactate, count = {"key": "ill", "id": "lactate"}, {"key": "ill", "id": "count"}
    ward.send(observation("lactate", 1.4, at(10), **lactate), observation("wbc", 31, at(11), **count))
    ward.client().post(
        f"/api/alerts/{ward.client().get('/api/alerts').json()[0]['id']}/answer", json={"answer": "treating"}
    )
    ward.go_to(14.5)
    ward.send(
        observation("lactate", 4.1, at(10), status="corrected", **lactate),
        observation("wbc", 31, at(11), status="entered-in-error", **count),
        observation("heart_rate", 1160, ward.time, "ill"),
        *treatment(ward.time, "ill"),
    )
    page = visit(ward, WARD_4, viewport=TABLET)
    row(page, "ill").locator("a").click()
    expect(page.locator(".pause")).to_contain_text("culture and antibiotics")
    ward.go_to(15)
    ward.send(encounter("ill", end=15))
    ward.go_to(100)
    page.reload()

    expect(page.locator("h1")).to_have_text("Test, ill")
    expect(page.locator("#live")).to_contain_text("Left Ward 4 at Sun 01 Mar 2026 23:00")
    for words in (
        "Lactate 4.1↑ mmol/L corrected, was 1.4",
        "White cell count retracted, was 31",
        "Heart rate not used: 1160",
        "Ceftriaxone ordered",
        "Blood culture: no result",
        'answered "treating" at',
    ):
        expect(page.locator(".log")).to_contain_text(words)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    # Sixteen hours are shown, and the alert came after fourteen.
    expect(page.locator("[data-key=Alerts] circle")).to_have_attribute("cx", "87.5%")
    expect(page.locator("[data-key=Lactate] .corrected")).to_have_attribute("cx", "62.5%")

    page.goto(f"{ward.url}/patient?id=well")
    expect(page.locator(".log")).not_to_contain_text("Heart rate")
    page.get_by_role("link", name="Earlier").click()
    expect(page.locator(".log")).to_contain_text("Heart rate 72")


def test_points_and_awkward_ids(tmp_path, visit):
    name, unit = '../a/b?c#d&"e', "4/West & <b>"
    with served_ward(tmp_path / "ward.db", "news2") as ward:
        ward.go_to(0.5)
        segments = [
            "MSH|^~\\&|a|b|c|d|20260301083000||ADT^A01|1|P|2.5",
            'PID|1||../a/b?c#d\\T\\"e^^^^MR||Test^Patient',
            "PV1|1|I|4/West \\T\\ <b>^1^2||||||||||||||||v1" + "|" * 25 + "20260301080000",
            "OBX|1|NM|8867-4^Heart rate^LN||135|/min|||||F|||20260301082000",
        ]
        assert not ward.submit("\r".join(segments).encode(), "hl7").faults
        page = visit(ward, "/", "admin")
        page.locator(".units a", has_text=unit).click()
        expect(page.locator(".rows .risk")).to_have_text("3 pointsalert level 5")
        page.locator("a.who").click()
        expect(page.locator(".heading").first).to_contain_text(name)


def test_the_simulated_beds_hold_one_patient_at_a_time():
    stays = {}
    for export, beds, _ in islice(simulate_arrivals(at(0)), 3):
        for (key, unit), rows in export.group_by("patient_id", "ward"):
            stays.setdefault((unit, beds[key][1]), []).append((rows["time"].min(), rows["time"].max()))
    assert len(stays) == sum(unit.beds for unit in UNITS)
    for spans in map(sorted, stays.values()):
        assert all(later[0] - earlier[1] == timedelta(hours=2) for earlier, later in pairwise(spans))
        assert spans[-1][1] > at(90)


def test_the_demo_opens_with_something_to_see_moves_and_stops_at_ctrl_c(browser, tmp_path):
    command = [sys.executable, "-m", "tocsin", "demo", "--serve", "--port", "0"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as demo:
        try:
            with browser.new_context() as context:
                page = context.new_page()
                page.goto(next(line.strip() for line in demo.stdout if "http://" in line))
                for kind in (".row:has(.call)", ".is-stale", ".is-indeterminate", ".row.in-shadow"):
                    expect(page.locator(kind).first).to_contain_text("Simulated 00")
                expect(page.locator(".clock")).not_to_have_text(page.locator(".clock").inner_text())
            assert list(tmp_path.glob("*/ward.db"))
            demo.send_signal(signal.SIGINT)
            assert demo.wait(30) == 0
        finally:
            demo.kill()
    assert not list(tmp_path.glob("*/ward.db"))
