"""What earlier versions stored must open whole. The archives are never made again: see docs/development.md."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
import wards
from polars.testing import assert_frame_equal

from tocsin import api
from tocsin.cohort import storage
from tocsin.models import folder as model_folder
from tocsin.models import load_model
from tocsin.models.kinds import KINDS
from tocsin.service.access.accounts import sign_in
from tocsin.service.access.tokens import holder_of
from tocsin.store import tables
from tocsin.store.database import Database

FIXTURES = Path(__file__).with_name("fixtures")


def archives(kind):
    return sorted(path.name.removesuffix(".tar.xz") for path in FIXTURES.glob(f"{kind}-*.tar.xz"))


@pytest.fixture
def unpack(tmp_path):
    def unpack(name):
        shutil.unpack_archive(FIXTURES / f"{name}.tar.xz", tmp_path / name)
        return tmp_path / name

    return unpack


def as_text(value):
    return json.loads(json.dumps(value, default=str))


def test_each_of_todays_formats_has_an_archive(tmp_path):
    with Database(tmp_path / "new.db").reading() as connection:
        revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    assert f"cohort-{storage.FORMAT_VERSION}" in archives("cohort")
    assert f"models-{model_folder.FORMAT_VERSION}" in archives("models")
    assert f"service-{revision}" in archives("service")


@pytest.mark.parametrize("name", archives("cohort"))
def test_a_stored_cohort_opens_with_every_value_of_every_table(name, unpack):
    folder = unpack(name) / "cohort"
    cohort = storage.open_cohort(folder)
    shards = list(cohort.map(lambda shard: shard, "Opening"))
    for table in ("stays", "events", "drugs", "cultures", "diagnoses", "labels", "dropped"):
        stored = pl.read_parquet(folder / table)
        opened = pl.concat(getattr(shard, table) for shard in shards)
        assert stored.height > 0
        assert opened.select(stored.columns).rows() == stored.rows()
    assert (cohort.provenance.source, cohort.provenance.clock, len(shards)) == ("hospital export, long", "utc", 2)

    # Of this stay's ten pulses, one was corrected and one retracted.
    pulses = api.export(folder, "events").filter(stay_id="S00001", variable="heart_rate")["value"]
    assert (len(pulses), pulses.sum()) == (9, 803)
    assert api.label(folder).filter("septic")["stay_id"].to_list() == ["S00002", "S00004", "S00006"]


@pytest.mark.parametrize("name", archives("models"))
def test_stored_models_give_the_scores_that_they_gave(name, unpack):
    folder, cohort = unpack(name), unpack("cohort-1") / "cohort"
    kinds = [path.stem for path in folder.glob("*.csv")]
    assert {"boosted", "composer", "ffnn", "insight"} <= set(kinds) <= set(KINDS)
    for kind in kinds:
        model, expected = load_model(folder / kind), pl.read_csv(folder / f"{kind}.csv")
        stored = json.loads((folder / kind / "model.json").read_text())["facts"]
        assert model.facts.model_dump(mode="json", include=set(stored)) == stored
        assert len(model.trained_on) == stored["stays"]
        assert expected["alert"].any()
        scores = api.score(cohort, model=model).select(expected.columns)
        assert_frame_equal(scores, expected, check_dtypes=False, rel_tol=1e-4)


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
@pytest.mark.parametrize("name", archives("service"))
def test_a_stored_database_opens_whole_and_the_service_carries_on(name, kind, unpack, request):
    folder = unpack(name)
    location, expected = folder / "sqlite.db", json.loads((folder / "expected.json").read_text())[kind]
    if kind == "postgresql":
        server = request.getfixturevalue("postgres")
        location = server.new_database()
        server.run("psql", "--set=ON_ERROR_STOP=1", location, given=(folder / "postgresql.sql").read_bytes())

    database = Database(location, create=False)
    with database.reading() as connection:
        for table_name, rows in expected["tables"].items():
            table = tables.METADATA.tables[table_name]
            opened = connection.execute(table.select().order_by(*table.primary_key)).mappings()
            assert [as_text({column: row[column] for column in rows[0]}) for row in opened] == rows != []
    assert holder_of(database, expected["token"]).role == "feed"
    assert sign_in(database, "nurse-1", expected["password"], "test")
    database.close()

    with wards.running_ward(location, unpack("models-2") / "boosted", wards.at(8.01)) as ward:
        ward.settle()
        rows = as_text(ward.rows("e-p1") + ward.rows("e-p2"))
        # The approval names the model's id, so a change to how ids are made would silence every ward.
        assert [unit.name for unit in ward.table(tables.units) if unit.approval] == ["Ward 4"]
        assert ward.occupant("p1").paused_for
    answer = ["stay_id", "hour", "time", "risk", "status", "alert", "model_id"]
    assert_frame_equal(*(pl.DataFrame(some).select(answer) for some in (rows, expected["later"])), rel_tol=1e-4)
