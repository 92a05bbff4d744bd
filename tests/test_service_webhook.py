import asyncio
import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import repeat
from pathlib import Path

import pytest
from loopback import certificate, database_down, eventually, http_server
from wards import WORSE, served_ward

from tocsin.errors import InputError
from tocsin.service.alerts import webhook
from tocsin.service.alerts.webhook_settings import WebhookSettings
from tocsin.service.clock import wall_time
from tocsin.service.options import Config, read_config
from tocsin.store.database import Database
from tocsin.store.tables import alerts, outbox

# From the specification's own example.
SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
PAGE = (Path(__file__).parents[1] / "docs/service/webhook.md").read_text()


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setenv("HOOK", SECRET)
    monkeypatch.setattr(webhook, "FIRST_WAIT_SECONDS", 0.02)
    monkeypatch.setattr(webhook, "_IDLE_SECONDS", 0.01)


class Receiver:
    def __init__(self, answer=lambda id: (204, {}, b"")):
        self.answer, self.asked, self.taken = answer, [], []

    def __call__(self, asked):
        self.asked.append(asked)
        answer = self.answer(asked.headers["webhook-id"])
        if answer[0] < 300:
            self.taken.append(asked.headers["webhook-id"])
        return answer


@pytest.fixture
def database(tmp_path):
    database = Database(tmp_path / "outbox.db")
    yield database
    database.close()


def post(database, *ids, **more):
    row = {"created_at": wall_time(), "body": {"bed": "12"}, "attempts": 0, "next_attempt_at": wall_time(), **more}
    with database.writing() as connection:
        connection.execute(outbox.insert(), [row | {"uuid": id} for id in ids])


def rows(database):
    with database.reading() as connection:
        return {row.uuid: row for row in connection.execute(outbox.select())}


@contextmanager
def sending(database, url, **more):
    loop = asyncio.new_event_loop()
    task = loop.create_task(webhook.Webhook(database, WebhookSettings(url=url, secret_env="HOOK", **more)).run())

    def run():
        with suppress(asyncio.CancelledError), asyncio.Runner(loop_factory=lambda: loop):
            loop.run_until_complete(task)

    (thread := threading.Thread(target=run)).start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(task.cancel)
        thread.join()


def test_the_specifications_example():
    key = WebhookSettings(url="https://127.0.0.1", secret_env="HOOK").key
    signed = webhook.signature(key, "msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", b'{"test": 2432232314}')
    assert signed == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_an_alert_and_its_answer_arrive_and_pass_the_documented_check(tmp_path):
    receiver, documented = Receiver(), {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], documented)
    with http_server(receiver) as url:
        config = Config(webhook={"url": url, "secret_env": "HOOK"})
        with served_ward(tmp_path / "ward.db", config=config) as ward:
            ward.admit()
            ward.go_live()
            ward.chart(WORSE, [1, 2, 3])
            (alert,) = ward.table(alerts)
            ward.service.actions.answer(alert.uuid, "treating", "nurse-1")
            eventually(lambda: receiver.taken == [row.uuid for row in ward.table(outbox)])
    first, *_, last = notices = [json.loads(asked.body) for asked in receiver.asked]
    assert (first["type"], last["type"], first["data"]["alert"]["id"]) == ("alert.raised", "alert.answered", alert.uuid)
    assert all(f"`{name}`" in PAGE for notice in notices for name in [notice["type"], *notice["data"]["alert"]])
    for asked in receiver.asked:
        assert documented["is_genuine"](SECRET, asked.headers, asked.body)
        assert not documented["is_genuine"](SECRET, asked.headers, asked.body + b" ")


@pytest.mark.parametrize("status", [400, 503, 307])
def test_a_notice_that_is_always_refused_is_kept_and_holds_nothing_back(database, status, caplog):
    receiver = Receiver(lambda id: (status if id == "bad" else 200, {"Location": "/moved"}, b"Test, Patient"))
    post(database, "a", "bad", "b", "c")
    with http_server(receiver) as url, sending(database, url):
        eventually(lambda: rows(database)["bad"].attempts >= 3)
    bad = rows(database)["bad"]
    assert receiver.taken == ["a", "b", "c"]
    assert (bad.delivered_at, bad.last_error) == (None, f"the receiver answered {status}")
    assert {asked.path for asked in receiver.asked} == {"/"}
    assert "Patient" not in caplog.text


def test_after_one_retry_succeeds_the_backlog_goes_in_order(database):
    receiver = Receiver(lambda id: (503, {"Retry-After": "200"} if id != "c" else {}, b""))
    post(database, *"abcd")
    with http_server(receiver) as url, sending(database, url):
        eventually(lambda: rows(database)["d"].attempts)
        assert rows(database)["a"].next_attempt_at > wall_time() + timedelta(seconds=150)
        receiver.answer = Receiver().answer
        eventually(lambda: len(receiver.taken) == 4)
    assert receiver.taken == list("cabd")


def test_notices_wait_in_order_for_a_receiver_that_can_be_trusted(database, tmp_path):
    receiver, tls = Receiver(), certificate(tmp_path)
    post(database, *"abc")
    with http_server(receiver, tls) as url:
        with sending(database, url):
            eventually(lambda: rows(database)["a"].attempts >= 2)
        assert "not trusted" in rows(database)["a"].last_error
        with sending(database, url, ca_file=tls[0]):
            eventually(lambda: rows(database)["c"].delivered_at)
    assert receiver.taken == list("abc")


def test_neither_a_slow_answer_nor_an_endless_one_holds_it_up(database, monkeypatch):
    monkeypatch.setattr(webhook, "ANSWER_SECONDS", 0.4)
    receiver = Receiver(
        lambda id: (200, {}, repeat(b"x" * 9999)) if id == "endless" else time.sleep(2) or (500, {}, b"")
    )
    post(database, "slow", "endless")
    with http_server(receiver) as url, sending(database, url):
        eventually(lambda: rows(database)["endless"].delivered_at)
        assert rows(database)["slow"].last_error == "the receiver did not answer in 0.4 seconds"


def test_a_delivery_that_could_not_be_recorded_is_made_again_with_the_same_id(database):
    go_on = threading.Event()
    receiver = Receiver(lambda id: go_on.wait(30) and (200, {}, b""))
    post(database, "a")
    with http_server(receiver) as url, sending(database, url):
        eventually(lambda: receiver.asked)
        with database_down(database) as failed:
            go_on.set()
            eventually(lambda: len(failed) >= 2)
        eventually(lambda: rows(database)["a"].delivered_at)
    assert receiver.taken == ["a", "a"]


def test_only_what_was_delivered_a_month_ago_is_pruned(database_url):
    database, long_ago = Database(database_url), wall_time() - timedelta(days=31)
    post(database, "old", delivered_at=long_ago, next_attempt_at=None)
    post(database, "recent", delivered_at=long_ago + timedelta(days=2), next_attempt_at=None)
    post(database, "refused", created_at=long_ago)
    with http_server(Receiver(lambda id: (400, {}, b""))) as url, sending(database, url):
        eventually(lambda: "old" not in rows(database))
    assert set(rows(database)) == {"recent", "refused"}
    database.close()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"url": "http://pager.invalid"}, "must begin with https"),
        ({"url": "https://name:word@pager.invalid"}, "must not hold a name or a password"),
        ({"secret_env": None}, "give one of secret_env and secret_file"),
        ({"secret_env": SECRET}, "is not set"),
        ({"secret_env": "SHORT"}, "24 to 64 random bytes"),
        ({"secret_env": None, "secret_file": "absent"}, "cannot be read"),
        ({"secret": SECRET}, "Extra inputs"),
        ({"ca_file": "absent"}, "cannot be read as certificates"),
    ],
)
def test_bad_settings_are_refused_without_showing_the_secret(write, monkeypatch, change, cause):
    monkeypatch.setenv("SHORT", "c2hvcnQ=")
    path = write(json.dumps({"webhook": {"url": "https://pager.invalid", "secret_env": "HOOK"} | change}), "c.yaml")
    with pytest.raises(InputError, match=cause) as refusal:
        read_config(path)
    assert SECRET not in str(refusal.value)
