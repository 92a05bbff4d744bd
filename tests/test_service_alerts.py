"""An alert's life, and the pauses that answers and treatment give."""

import pytest
from wards import ILL, WORSE, at, encounter, running_ward, treatment

from tocsin.service.alerts.actions import NoSuchAlert, NotOpen
from tocsin.service.alerts.units import UnitSettings, load_units
from tocsin.store import tables


@pytest.fixture
def ward(tmp_path):
    """With an alert that was raised in hour 1."""
    with running_ward(tmp_path / "service.db", has_webhook=True) as ward:
        settings = UnitSettings(recipients=["nurse"], escalation_recipients=["outreach"], escalation_minutes=20)
        ward.service.actions.configure("Ward 4", settings, "admin-1")
        ward.go_live()
        ward.admit()
        ward.chart(ILL, [1])
        ward.uuid = ward.table(tables.alerts)[0].uuid
        yield ward


def notices(ward):
    return [(row.body["type"], *row.body["data"]["recipients"]) for row in ward.table(tables.outbox)]


def alert_hours(ward):
    return [row["hour"] for row in ward.rows() if row["alert"]]


def test_shadow_mode_is_the_default_and_tells_nobody(tmp_path):
    with running_ward(tmp_path / "service.db", has_webhook=True) as ward:
        ward.admit()
        ward.chart(ILL, [1, 2])
        (alert,) = ward.table(tables.alerts)
        assert (alert.state, alert.due_at, notices(ward)) == ("shadow", None, [])
        with pytest.raises(NoSuchAlert):
            ward.service.actions.answer(alert.uuid, "treating", "nurse-1")


def test_an_alert_that_is_only_acknowledged_still_escalates_once(ward):
    ward.service.actions.acknowledge(ward.uuid, "nurse-1")
    ward.go_to(1.3)
    assert notices(ward) == [("alert.raised", "nurse"), ("alert.acknowledged", "nurse")]
    ward.go_to(1.4)
    ward.go_to(3)
    assert notices(ward)[2:] == [("alert.escalated", "nurse", "outreach")]
    ward.service.actions.answer(ward.uuid, "treating", "nurse-2")
    assert [(row.actor, row.action) for row in ward.table(tables.trail) if row.patient_id] == [
        ("tocsin", "raised an alert"),
        ("nurse-1", "acknowledged an alert"),
        ("tocsin", "escalated an alert"),
        ("nurse-2", "answered an alert: treating"),
    ]
    with pytest.raises(NotOpen, match="nurse-2 has already answered"):
        ward.service.actions.answer(ward.uuid, "not_sepsis", "nurse-1")


def test_an_alert_that_replaces_an_escalated_one_stays_escalated(ward):
    ward.chart(ILL, [5, 9, 13])
    assert [(alert.state, bool(alert.escalated_at)) for alert in ward.table(tables.alerts)][1] == ("raised", True)
    assert notices(ward)[-1] == ("alert.raised", "nurse", "outreach")


@pytest.mark.parametrize(("answer", "next_alert"), [("not_sepsis", 14), ("treating", 26), ("comfort_care", 74)])
def test_an_answer_pauses_alerts_visibly_for_its_time(ward, answer, next_alert):
    ward.service.actions.answer(ward.uuid, answer, "nurse-1")
    ward.chart(ILL, [2])
    assert ward.occupant().paused_for == ward.rows()[-1]["suppressed"] == answer.replace("_", " ")
    ward.chart(ILL, range(4, next_alert + 1, 2))
    assert alert_hours(ward) == [1, next_alert]
    assert [kind for kind, *_ in notices(ward)] == ["alert.raised", "alert.answered", "alert.raised"]


def test_a_repeat_within_the_shift_takes_twice_the_risk(ward):
    ward.chart(ILL, [4, 8])
    ward.chart(WORSE | {"lactate": 6, "wbc": 24}, [9, 10])
    risks = [row["risk"] for row in ward.rows()]
    assert risks[8] >= 2 * risks[0] > risks[7]
    assert alert_hours(ward) == [1, 9]


def test_deterioration_ends_a_pause_at_once(ward):
    ward.service.actions.answer(ward.uuid, "not_sepsis", "nurse-1")
    ward.chart(ILL, [2])
    ward.chart(WORSE, [3, 4])
    assert alert_hours(ward) == [1, 3]
    assert ward.table(tables.alerts)[-1].reason.startswith("worse since alerts were paused; ")
    assert ward.occupant().paused_for is None


def test_a_culture_with_antibiotics_pauses_alerts_and_neither_does_alone(ward):
    culture, antibiotic = treatment(at(1))
    ward.send(culture)
    ward.chart(ILL, [5, 9, 13])
    ward.send(antibiotic)
    ward.chart(ILL, range(17, 39, 3))
    assert alert_hours(ward) == [1, 13, 38]
    assert {row["suppressed"] for row in ward.rows()[13:37]} == {"culture and antibiotics"}


def test_a_reminder_raises_the_same_alert_again_and_it_can_escalate(ward):
    ward.service.actions.answer(ward.uuid, "remind_me_later", "nurse-1")
    ward.go_to(1.9)
    assert ward.table(tables.alerts)[0].state == "answered"
    ward.go_to(2.1)
    ward.go_to(2.5)
    assert [alert.state for alert in ward.table(tables.alerts)] == ["raised"]
    assert [kind for kind, *_ in notices(ward)[2:]] == ["alert.reminded", "alert.escalated"]


def test_an_answer_can_be_taken_back(ward):
    ward.service.actions.answer(ward.uuid, "comfort_care", "nurse-1")
    ward.service.actions.take_back(ward.uuid, "nurse-1")
    ward.settle()
    assert (ward.table(tables.alerts)[0].state, ward.occupant().paused_for) == ("raised", None)
    ward.chart(ILL, [5, 9, 13])
    assert alert_hours(ward) == [1, 13]


def test_an_open_alert_follows_its_patient_and_closes_on_discharge(ward):
    ward.go_live("ICU")
    units = [("Ward 4", 0), ("Theatre", 1.01)]
    ward.send(encounter(units=units))
    assert ward.table(tables.alerts)[0].unit == "Ward 4"
    ward.go_to(1.2)
    ward.send(encounter(units=[*units, ("ICU", 1.1)]))
    assert ward.table(tables.alerts)[0].unit == "ICU"
    ward.send(encounter(units=[*units, ("ICU", 1.1)], end=1.15))
    ward.go_to(5)
    assert [kind for kind, *_ in notices(ward)] == ["alert.raised", "alert.transferred", "alert.closed"]


def test_a_discharge_that_is_undone_brings_the_alert_back(ward):
    ward.send(encounter(end=1.005))
    assert ward.table(tables.alerts)[0].state == "closed"
    ward.send(encounter())
    ward.chart(ILL, [2, 3])
    assert [alert.state for alert in ward.table(tables.alerts)] == ["raised"]


def test_another_model_puts_a_live_unit_back_in_shadow_mode_and_says_so(ward, tmp_path, caplog):
    with running_ward(tmp_path / "service.db", "news2", at(1.1), has_webhook=True) as later:
        with later.service.database.reading() as connection:
            assert not load_units(connection)["Ward 4"].is_live
        assert notices(later)[-1] == ("unit.shadow", "nurse", "outreach")
        assert later.table(tables.alerts)[0].state == "closed"
    assert "NO ALERTS" in caplog.text
