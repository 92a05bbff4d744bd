"""Long tables are written in pieces, and no failure harms an earlier output or leaves anything behind."""

import gc
import os
import pickle
import resource
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import replace

import polars as pl
import pytest
from charts import EXPORT
from polars.testing import assert_frame_equal

from tocsin import api
from tocsin.api import tables
from tocsin.api.arguments import read
from tocsin.cohort.lookup import Lookup
from tocsin.models import load_model, save_model
from tocsin.scratch import Scratch
from tocsin.simulation import simulate_export


@pytest.fixture(scope="module")
def cohort():
    return read(simulate_export(30, seed=1), {})


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def room_for(size):
    """Writing more to any one file fails, as it would on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("name", ["scores.parquet", "scores.csv", "SCORES.CSV.GZ"])
def test_a_table_that_waited_on_disk_is_the_same_though_only_one_shard_fills_a_column(
    cohort, name, tmp_path, monkeypatch
):
    shard = cohort.loaders[0]()
    unlabelled = replace(shard, labels=shard.labels.clear())
    mixed = replace(cohort, loaders=[lambda: unlabelled, lambda: shard, lambda: unlabelled])
    whole = api.score(mixed, tmp_path / f"whole-{name}", model="news2")
    monkeypatch.setattr(tables, "MAX_CELLS_HELD", 1)
    returned = api.score(mixed, tmp_path / name, model="news2", returning=[pl.len(), pl.col("label").count()])
    assert returned.row(0) == (whole.height, whole.height // 3)
    assert "insurance" not in whole
    load = pl.read_parquet if name.endswith("parquet") else lambda path: pl.read_csv(path, infer_schema=False)
    assert_frame_equal(load(tmp_path / name), load(tmp_path / f"whole-{name}"), check_exact=True)
    assert len(contents(tmp_path)) == 2


def test_a_lookup_finds_what_a_filter_would():
    table = pl.DataFrame({"id": ["b", "é", "10", None, "9", "B"], "value": range(6)})
    for ids in (["9", "é", "9", "a", "ü", ""], ["B", "10"], []):
        wanted = pl.Series(ids, dtype=pl.String)
        expected = table.filter(pl.col("id").is_in(wanted.implode()))
        assert_frame_equal(Lookup(table).rows(wanted), expected, check_row_order=False)
        assert Lookup(table.clear()).rows(wanted).is_empty()


WRITERS = {
    "scores.parquet": lambda cohort, path: api.score(cohort, path, model="news2", returning=[]),
    "events.csv": lambda cohort, path: api.export(cohort, "events", path),
    "events.csv.gz": lambda cohort, path: api.export(cohort, "events", path, returning=[]),
    "meds": lambda cohort, path: api.export(cohort, "meds", path),
    "cohort": api.import_cohort,
    "model": lambda _, path: save_model(load_model(), path),
    "figures.json": lambda cohort, path: api.evaluate(api.score(cohort, model="news2"), json=path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_leaves_the_earlier_output_and_nothing_else(cohort, name, tmp_path):
    WRITERS[name](cohort, tmp_path / name)
    earlier = contents(tmp_path)
    with pytest.raises(api.InputError, match=f"{name}: cannot be written: File too large"), room_for(500):
        WRITERS[name](cohort, tmp_path / name)
    assert contents(tmp_path) == earlier


def test_a_demo_that_fails_replaces_none_of_its_files(write, tmp_path, monkeypatch):
    write("earlier", "demo/simulated-export.csv")
    earlier, export = contents(tmp_path), simulate_export(10)
    monkeypatch.setattr("tocsin.api.demonstration.simulate_export", lambda seed: export)
    room = len(export.write_csv()) + 1000
    with pytest.raises(api.InputError, match=r"demo/simulated-scores\.csv: cannot be written"), room_for(room):
        api.demo(tmp_path / "demo")
    assert contents(tmp_path) == earlier


def test_a_full_temporary_folder_is_not_taken_for_damaged_data(data, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    path = data("mimic-iv-demo")
    with pytest.raises(api.InputError, match="set TMPDIR"), room_for(500):
        api.inspect(path)
    gc.collect()
    assert not contents(tmp_path)


def test_only_the_original_removes_a_temporary_folder():
    scratch = Scratch()
    path = pickle.loads(pickle.dumps(scratch)).path
    assert path.is_dir()
    del scratch
    assert not path.exists()


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (api.score, "x.csv"),
        (api.label, "x.csv"),
        (api.import_cohort, "x"),
        (api.train, "x"),
        (api.adapt, "x"),
        (api.evaluate, "x.html"),
        (lambda data, output: api.export(data, "hourly", output), "x.csv"),
        (lambda data, output: api.export(data, "meds", output), "x"),
        (lambda data, output: api.study("compare", data, output), "x.html"),
        (lambda _, output: api.demo(output), "x"),
    ],
)
def test_an_unwritable_output_is_refused_before_the_data_is_read(function, name, write):
    with pytest.raises(api.InputError, match="cannot be written: Not a directory"):
        function("no-such-data.csv", write("", "file") / name)


def test_a_refusal_makes_no_folder_and_a_pipe_is_not_replaced(tmp_path):
    with pytest.raises(api.InputError, match="no such file"):
        api.score("no-such-data.csv", tmp_path / "new" / "scores.csv", model="news2")
    assert not contents(tmp_path)
    os.mkfifo(tmp_path / "pipe.csv")
    with pytest.raises(api.InputError, match="a device or a pipe"):
        api.export("no-such-data.csv", "events", tmp_path / "pipe.csv")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_mid_write_leaves_the_earlier_cohort_and_nothing_else(number, write, tmp_path):
    api.import_cohort(write(EXPORT), tmp_path / "source")
    api.import_cohort(write(EXPORT.replace("008", "007")), tmp_path / "out/cohort")
    earlier = contents(tmp_path / "out")
    # The import is signalled as it opens its first file for writing.
    program = (
        "import os, signal, sys, tocsin.cli; signal.signal(signal.SIGINT, signal.default_int_handler); "
        f"sys.addaudithook(lambda event, of: event == 'open' and 'draft' in str(of[0]) and of[1] == 'w' "
        f"and os.kill(os.getpid(), {number.value})); tocsin.cli.main()"
    )
    command = [sys.executable, "-c", program, "import", "source", "-o", "out/cohort"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (128 + number, "Stopped. No file is left half written.\n")
    assert contents(tmp_path / "out") == earlier


@pytest.mark.parametrize("seed", [-1, 2**31, 0.5])
def test_a_bad_seed_is_refused(seed):
    for function in (api.label, api.train, api.adapt, api.evaluate, api.demo):
        with pytest.raises(api.InputError, match="--seed must be"):
            function("anything", seed=seed)
