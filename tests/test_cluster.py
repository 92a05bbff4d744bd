import os
import shutil
import signal
import socket
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from charts import EXPORT
from clusters import running_cluster
from distributed import Client
from polars.testing import assert_frame_equal

from tocsin import api
from tocsin import cluster as clustering
from tocsin.api.arguments import read
from tocsin.simulation import simulate_export


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.start_workers(2)
        yield cluster


@pytest.fixture
def address(cluster):
    return cluster.address


@pytest.fixture
def twelve_shards(write, address):
    cohort = read(write(EXPORT), {"cluster": address})
    return replace(cohort, loaders=list(cohort.loaders) * 12)


def same(function, address, *arguments, **options):
    here, there = (function(*arguments, **options, cluster=each) for each in (None, address))
    assert_frame_equal(here, there, check_exact=True)


def test_files_at_a_relative_path_give_the_same_results(address, challenge_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("files").mkdir()
    for file in sorted(challenge_folder.rglob("*.psv"))[:100]:
        shutil.copy(file, "files")
    imported = api.import_cohort("files", "cohort", cluster=address)
    assert_frame_equal(api.inspect(imported, cluster=address).changes, api.inspect("files").changes)
    labels = pl.DataFrame(
        {"stay_id": [file.stem, "another"], "onset": [None, None]}, dict.fromkeys(["stay_id", "onset"], pl.String)
    )
    same(api.score, address, "cohort", labels=labels)


def test_a_staged_source_outlives_the_workers_copies_and_its_losses_are_told(address, data, caplog):
    staged = read(data("mimic-iv-demo"), {})
    same(api.label, address, staged)
    same(api.export, address, staged, "events")
    losses = [message for message in caplog.messages if message.startswith("Values left out")]
    assert losses == losses[:1] * 4


def test_a_frame_in_memory_trains_the_same_model(address):
    export = simulate_export(150, seed=1)
    assert api.train(export, cluster=address).model_id == api.train(export).model_id


def test_what_all_shards_share_is_sent_once(twelve_shards):
    sent = []

    class Heavy:
        def __reduce__(self):
            sent.append(1)
            return int, ()

    model, labels = Heavy(), Heavy()
    changed = twelve_shards.then(lambda shard: (shard, labels)[0])
    assert list(changed.map(lambda shard: shard.stays.height + model, "Testing")) == [2] * 12
    assert len(sent) == 2


def test_workers_do_not_run_far_ahead_of_the_reader(twelve_shards, tmp_path):
    def stage(_):
        with (tmp_path / "begun").open("a") as file:
            file.write(".")

    for taken, _ in enumerate(twelve_shards.map(stage, "Testing")):
        assert len((tmp_path / "begun").read_text()) <= taken + 4


def test_bad_data_is_refused_in_the_same_words_and_stays_out_of_the_log(cluster, write):
    cut, said = write("HR|ICULOS|SepsisLabel\n80|1", "cut.psv"), set()
    for address in (None, cluster.address):
        with pytest.raises(api.InputError, match="cut off") as refusal:
            api.inspect(cut, cluster=address)
        said.add(str(refusal.value))
    assert len(said) == 1
    assert "cut off" not in (cluster.folder / "log").read_text()


def test_a_worker_that_cannot_see_the_files_is_named_as_the_cause(twelve_shards, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unshared = replace(twelve_shards, loaders=[lambda: Path("export.csv").read_text()])
    with pytest.raises(api.InputError, match="a worker cannot read what this machine can"):
        list(unshared.map(len, "Testing"))


def test_another_version_is_refused_at_the_start_and_in_mid_run(address, twelve_shards, write):
    def set_version(version):
        import tocsin.cluster

        tocsin.cluster.__version__ = version

    with Client(address, set_as_default=False) as client:
        client.run(set_version, "0.0.0")
        try:
            with pytest.raises(api.InputError, match=r"worker tcp://\S+ has tocsin 0\.0\.0"):
                api.inspect(write(EXPORT), cluster=address)
            with pytest.raises(api.InputError, match=r"a worker has tocsin 0\.0\.0"):
                list(twelve_shards.map(repr, "Testing"))
        finally:
            client.run(set_version, clustering.__version__)


def test_one_worker_is_killed_then_the_other_then_the_scheduler(cluster, twelve_shards, tmp_path, write, monkeypatch):
    """This uses up the cluster, so it comes last."""

    def die_once(shard):
        with suppress(FileExistsError):
            (tmp_path / "died").touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        return shard

    load = twelve_shards.loaders[0]
    fatal = replace(twelve_shards, loaders=[*[load] * 5, lambda: die_once(load()), *[load] * 6])
    scores = api.score(fatal, model="news2")
    assert (tmp_path / "died").exists()
    assert_frame_equal(scores, api.score(replace(twelve_shards, cluster=None), model="news2"), check_exact=True)

    monkeypatch.setattr(clustering, "WORKER_SECONDS", 0.2)
    monkeypatch.setattr(clustering, "REPLACEMENT_SECONDS", 0.2)
    with pytest.raises(api.InputError, match="no workers"):
        list(twelve_shards.map(lambda _: os.kill(os.getpid(), signal.SIGKILL), "Testing"))
    with pytest.raises(api.InputError, match="no workers"):
        api.inspect(write(EXPORT), cluster=cluster.address)

    def inputs():
        yield 1
        cluster.scheduler.kill()

    with pytest.raises(api.InputError, match="the connection was lost"):
        list(clustering.map_on_cluster(cluster.address, repr, inputs()))


@pytest.fixture
def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_an_unreachable_cluster_leaves_the_earlier_output(tocsin, write, closed_port):
    earlier = write("earlier", "scores.csv")
    done = tocsin("export", write(EXPORT), "--as", "events", "-o", earlier, "--cluster", f"127.0.0.1:{closed_port}")
    assert done.returncode == 2
    (message,) = done.stderr.splitlines()
    assert "cannot reach a Dask scheduler" in message
    assert earlier.read_text() == "earlier"


def test_what_cannot_be_a_cluster_is_refused(write, closed_port, monkeypatch):
    export = write(EXPORT)
    for address in ("", f"ftp://127.0.0.1:{closed_port}", f"tls://127.0.0.1:{closed_port}"):
        with pytest.raises(api.InputError, match="tcp://HOST:8786"):
            api.inspect(export, cluster=address)
    with pytest.raises(api.InputError, match="--cluster is for reading --cohort"):
        api.evaluate(pl.DataFrame(), cluster=f"127.0.0.1:{closed_port}")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(api.InputError, match=r"\[cluster\]"):
        api.inspect(export, cluster=f"127.0.0.1:{closed_port}")
