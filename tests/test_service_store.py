"""The database, on SQLite and on PostgreSQL."""

import json
import os
import sqlite3
import time
import zlib
from datetime import UTC

import polars as pl
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from audits import terms
from wards import ILL, WELL, at, bundle, encounter, observation, patient, running_ward, treatment, vitals

from tocsin import api
from tocsin.errors import InputError
from tocsin.models import load_model
from tocsin.service.clock import FeedClock
from tocsin.service.core import Service
from tocsin.service.intake import desk
from tocsin.service.intake.desk import TryAgain
from tocsin.sources.export.names import Names
from tocsin.store import tables
from tocsin.store.database import Database

COMPARED = ["stay_id", "hour", "risk", "status", "alert", "reason", "suppressed", "time", "news2", "model_id"]


def test_the_migrations_give_the_tables_that_the_code_uses(database_url):
    with Database(database_url).reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.METADATA) == []


def test_a_restart_keeps_the_snooze_and_closes_the_hours_that_it_missed(database_url):
    with running_ward(database_url, has_webhook=True) as ward:
        ward.go_live()
        ward.admit()
        ward.chart(ILL, [1, 2])
    with running_ward(database_url, time=at(13.5), has_webhook=True) as ward:
        ward.settle()
        assert [row["hour"] for row in ward.rows()] == list(range(1, 14))
        assert [row["hour"] for row in ward.rows() if row["alert"]] == [1, 13]
        assert [alert.state for alert in ward.table(tables.alerts)] == ["superseded", "raised"]
        assert [row.body["type"] for row in ward.table(tables.outbox)].count("alert.raised") == 2
        assert (ward.occupant().name, ward.occupant().bed) == ("Test, p1", "12")


def test_a_shadow_period_goes_straight_into_the_batch_commands(database_url, tocsin, tmp_path):
    keys = [f"p{number}" for number in range(12)]
    with running_ward(database_url) as ward:
        ward.send(*(one for key in keys for one in (patient(key), encounter(key))))
        for hour in range(1, 20, 2):
            ward.go_to(hour - 0.5)
            signs = {key: ILL | {"sbp": 78, "dbp": 40} if key < "p3" and hour > 10 else WELL for key in keys}
            ward.send(*(one for key in keys for one in vitals(signs[key], ward.time, key)))
            if hour == 15:
                ward.send(*(one for key in keys if key < "p3" for one in treatment(ward.time, key)))
                ward.send(*(observation("platelets", 60, ward.time, key) for key in keys if key < "p3"))
        ward.go_to(20)
        ward.send(*(encounter(key, end=20) for key in keys))
        ward.go_to(21)
    recorded = api.export(database_url, "scores")
    assert recorded.height == 12 * 20
    assert recorded.select(COMPARED).equals(api.score(database_url).select(COMPARED).sort("stay_id", "hour"))
    assert recorded["suppressed"].count() > 0

    assert tocsin("label", database_url, "-o", "labels.csv").returncode == 0
    labels = pl.read_csv(tmp_path / "labels.csv")
    assert labels.filter("septic")["stay_id"].to_list() == ["e-p0", "e-p1", "e-p10", "e-p11", "e-p2"]
    assert api.evaluate(database_url).auroc == api.evaluate(api.score(database_url)).auroc
    card = api.audit(database_url, spec=terms(threshold=None), model="boosted")
    assert card.model_id == load_model().model_id
    assert card.dataset.name in ("service.db", database_url.partition("?")[0].rpartition("/")[2])


def test_refused_messages_are_kept_up_to_a_limit(database_url, monkeypatch):
    monkeypatch.setattr(desk, "KEPT_REFUSALS", 3)
    with running_ward(database_url) as ward:
        ward.admit()
        for number in range(5):
            assert ward.submit(b"{\0\xff" + bytes([number])).is_refused
        ward.send(patient(family="A\0B"))
        kept = [zlib.decompress(row.body)[-1] for row in ward.table(tables.messages) if row.fault]
        assert kept == [2, 3, 4]
        assert ward.occupant().name == "A B, p1"


def test_a_later_service_takes_the_database_over(database_url):
    with running_ward(database_url) as first:
        first.admit()
        with running_ward(database_url) as second:
            with pytest.raises(TryAgain):
                first.send(*vitals(ILL, at(0)))
            second.chart(ILL, [1])
            first.go_to(2.5)
            assert len(second.table(tables.scores)) == 1


def test_a_replay_and_a_live_feed_do_not_mix(database_url):
    with running_ward(database_url), pytest.raises(InputError, match="holds a live feed"):
        Service(Database(database_url), load_model(), FeedClock(), UTC, Names())


def test_the_service_outlives_a_crash_of_its_database(postgres):
    with running_ward(postgres.new_database()) as ward:
        ward.admit()
        ward.chart(ILL, [1])
        postgres.crash()
        try:
            ward.time = at(2.5)
            message = json.dumps(bundle(vitals(WELL, ward.time))).encode()
            with pytest.raises(TryAgain):
                ward.submit(message)
            time.sleep(0.2)
            assert ward.service.census.standing(ward.occupant()).is_stale
        finally:
            postgres.start()
        assert not ward.submit(message).faults
        ward.go_to(3.5)
        assert [(row["status"], row["alert"]) for row in ward.rows()] == [
            ("high", True),
            ("high", False),
            ("low", False),
        ]


def test_reading_a_database_in_the_process_that_serves_it_loses_nothing(tmp_path, tocsin):
    with running_ward(tmp_path / "service.db") as ward:
        ward.admit()
        ward.chart(ILL, [1])
        Database(tmp_path / "service.db").close()
        api.inspect(tmp_path / "service.db")
        # If this found no locks, it would delete the write-ahead log under the service.
        assert tocsin("token", "list", "--db", "service.db").returncode == 0
        assert (tmp_path / "service.db-wal").exists()


def test_only_its_owner_can_read_a_new_file(tmp_path):
    Database(tmp_path / "new.db").close()
    assert os.stat(tmp_path / "new.db").st_mode & 0o077 == 0


def test_other_databases_are_refused_and_left_alone(tmp_path):
    with sqlite3.connect(tmp_path / "other.db") as other:
        other.execute("create table accounts (name)")
    before = (tmp_path / "other.db").read_bytes()
    for use in (Database, api.inspect):
        with pytest.raises(InputError, match="is not a database of tocsin's service"):
            use(tmp_path / "other.db")
    assert (tmp_path / "other.db").read_bytes() == before

    with Database(tmp_path / "later.db").writing() as connection:
        connection.execute(sa.text("update alembic_version set version_num = '9999'"))
    (tmp_path / "text.db").write_text("not a database, and long enough for SQLite to say so " * 9)
    causes = {
        tmp_path / "later.db": "a later tocsin",
        tmp_path / "text.db": "not a database",
        "sqlite://": "in memory",
        "mysql://host/name": "SQLite or PostgreSQL",
        f"postgresql://user:hunter2@/name?host={tmp_path}": "cannot be opened",
    }
    for location, cause in causes.items():
        with pytest.raises(InputError, match=cause) as refusal:
            Database(location)
        assert "hunter2" not in str(refusal.value)
