"""SIGKILL under load. `make benchmark` runs this with TOCSIN_KILLS=50."""

import base64
import json
import os
import random
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx
import polars as pl
import pytest
from loopback import eventually, http_server
from wards import ILL, WELL, at, bundle, card_for, encounter, patient, vitals

from tocsin import api
from tocsin.models import load_model
from tocsin.service.access.tokens import create_token
from tocsin.service.alerts.units import go_live
from tocsin.service.clock import iso
from tocsin.store import tables
from tocsin.store.database import Database

KILLS = int(os.environ.get("TOCSIN_KILLS", 3))
KEYS = [f"p{number}" for number in range(16)]


class Victim:
    def __init__(self, database_url, folder, webhook_url):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        config = folder / "config.yaml"
        (folder / "secret").write_bytes(base64.b64encode(os.urandom(32)))
        config.write_text(json.dumps({"webhook": {"url": webhook_url, "secret_file": str(folder / "secret")}}))
        options = ["--replay", "--db", database_url, "--port", str(self.port), "--config", config]
        self._command, self.kills = [sys.executable, "-m", "tocsin", "serve", *options], 0
        self.has_scored = threading.Event()
        self._start()

    def _start(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)

    def kill_again_and_again(self):
        chance = random.Random(0)
        while self.kills < KILLS and self.has_scored.wait(120):
            time.sleep(chance.uniform(0, 0.4))
            self.process.kill()
            self.process.wait()
            self.has_scored.clear()
            self.kills += 1
            self._start()


def until_answered(send):
    """As an interface engine does: a message is sent again until it is acknowledged, and never after."""
    for _ in range(2000):
        try:
            if (answer := send()).status_code != 503:
                return answer.raise_for_status()
        except httpx.TransportError:
            pass
        time.sleep(0.05)
    raise TimeoutError


@pytest.fixture
def receiver():
    """Its URL, and the notices by id: one that comes again has the same id, and is dropped."""
    notices = {}

    def take(asked):
        notices[asked.headers["webhook-id"]] = json.loads(asked.body)
        return 204, {}, b""

    with http_server(take) as url:
        yield url, notices


def test_kills_lose_no_acknowledged_result_and_lose_or_repeat_no_alert(database_url, receiver, tmp_path):
    database, chance, acknowledged = Database(database_url), random.Random(1), []
    with database.writing() as connection:
        go_live(connection, "Ward 4", card_for(), load_model(), "admin-1")
    headers = {"Authorization": f"Bearer {create_token(database, 'admin', 'test')}"}
    victim = Victim(database_url, tmp_path, receiver[0])
    client = httpx.Client(base_url=f"http://127.0.0.1:{victim.port}", headers=headers, trust_env=False, timeout=60)

    def post(resources, hour):
        body = json.dumps(bundle(resources, timestamp=iso(at(hour))))
        until_answered(lambda: client.post("/fhir", content=body))
        acknowledged.extend(f"Observation/{one['id']}" for one in resources if one["resourceType"] == "Observation")

    killer = threading.Thread(target=victim.kill_again_and_again, daemon=True)
    try:
        post([one for key in KEYS for one in (patient(key), encounter(key))], 0)
        killer.start()
        with ThreadPoolExecutor(4) as senders:
            for hour in count(0.5):
                charted = [vitals(chance.choice([WELL, WELL, ILL]), at(hour), key) for key in KEYS]
                list(senders.map(post, charted, [hour] * len(KEYS)))
                # A kill should find the scorer at work, and not still loading.
                if not victim.has_scored.is_set():
                    until_answered(lambda: client.get("/api/stays/e-p0"))
                    victim.has_scored.set()
                if not killer.is_alive():
                    break
        post([], hour + 1)
        until_answered(lambda: client.get("/api/stays/e-p0"))
        with database.reading() as connection:
            eventually(lambda: all(row.delivered_at for row in connection.execute(tables.outbox.select()).all()))
    finally:
        victim.process.send_signal(signal.SIGINT)
    assert (victim.process.wait(30), victim.kills) == (0, KILLS)

    events = pl.concat(load().events for load in api.import_cohort(database_url, tmp_path / "cohort").loaders)
    assert sorted(events["source_id"]) == sorted(acknowledged)
    batch = api.score(database_url).with_columns(pl.col("time").dt.replace_time_zone(None))
    with database.reading() as connection:
        scores, alerts = (connection.execute(table.select()).all() for table in (tables.scores, tables.alerts))
    assert sorted((row.stay_id, row.hour, row.risk) for row in scores) == sorted(
        batch["stay_id", "hour", "risk"].rows()
    )
    expected = sorted(batch.filter("alert")["stay_id", "time"].rows())
    assert sorted((alert.stay_id, alert.time) for alert in alerts) == expected
    told = [notice["data"]["alert"]["id"] for notice in receiver[1].values() if notice["type"] == "alert.raised"]
    assert sorted(told) == sorted(alert.uuid for alert in alerts)
    assert len(expected) > len(KEYS) / 2
    print(f"{KILLS} kills, {len(acknowledged):,} results, {len(scores):,} hours, {len(alerts):,} alerts")
