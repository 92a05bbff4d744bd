import contextlib
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from charts import EXPORT

from tocsin import api
from tocsin.simulation import simulate_export

PROJECT = Path(__file__).parents[1]


def test_the_demo_runs_the_main_job(tocsin, tmp_path):
    done = tocsin("demo")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("not a cleared medical device") == 1
    figures = json.loads((tmp_path / "tocsin-demo/simulated-evaluation.json").read_text())
    assert figures["auroc"] > figures["baselines"]["news2"]["auroc"]
    assert pl.read_csv(tmp_path / "tocsin-demo/simulated-scores.csv").filter("alert")["reason"][0] in done.stdout
    assert "simulated-report.html" in done.stdout.splitlines()[-2]
    assert f"{figures['burden']:.0f} (" in (tmp_path / "tocsin-demo/simulated-report.html").read_text()
    assert json.loads((tmp_path / "tocsin-demo/simulated-card/card.json").read_text())["verdict"]
    assert tocsin("demo").returncode == 0


def test_from_an_export_to_a_validated_model(tocsin, tmp_path):
    simulate_export(250, seed=1).write_csv(tmp_path / "past.csv")
    simulate_export(100, seed=2).write_parquet(tmp_path / "new.parquet")
    for command in [
        "import past.csv -o cohort",
        "inspect cohort",
        "export cohort --as events -o events.parquet",
        "export cohort --as hourly -o hourly.csv.gz",
        "train cohort -o model",
        "score new.parquet --model model -o scores.csv",
        "evaluate scores.csv --json figures.json",
        "study cross-validation cohort --folds 2 --json study.json -o study.csv",
    ]:
        done = tocsin(*command.split())
        assert done.returncode == 0, done.stderr
    assert pl.read_parquet(tmp_path / "events.parquet").columns == ["stay_id", "time", "known_at", "variable", "value"]
    assert {"heart_rate", "sirs", "qsofa", "mews", "news2"} <= set(pl.read_csv(tmp_path / "hourly.csv.gz").columns)
    for name, stays in [("figures.json", 100), ("study.json", 250)]:
        figures = json.loads((tmp_path / name).read_text())
        assert figures["stays"] == stays
        assert figures["auroc"] > 0.85


def test_inspect_shows_an_impossible_value(tocsin, write):
    shown = tocsin("inspect", write(EXPORT.replace(",92,19,", ",920,19,"))).stdout
    assert "1 rejected heart_rate impossible: outside 10 to 300 /min 920" in " ".join(shown.split())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("nowhere.csv", None, "no such file"),
        ("empty", "folder", "the folder is empty"),
        ("cut.csv", EXPORT[:-12], "cut off in mid-row"),
        ("false.parquet", EXPORT, "not a valid Parquet file"),
        ("anonymous.csv", "HR,Temp\n80,37\n", "no id column"),
    ],
)
def test_bad_input_exits_with_2_and_leaves_the_earlier_output(tocsin, write, tmp_path, name, content, cause):
    earlier = write("earlier", "scores.csv")
    if content == "folder":
        (tmp_path / name).mkdir()
    elif content:
        write(content, name)
    done = tocsin("score", name, "-o", earlier)
    assert done.returncode == 2
    assert done.stderr.startswith(f"Error: {name}")
    assert cause in done.stderr
    assert earlier.read_text() == "earlier"


def test_a_failed_import_leaves_the_earlier_cohort_and_no_litter(write, tmp_path):
    api.import_cohort(write(EXPORT), tmp_path / "cohort")
    with pytest.raises(api.InputError, match="cut off"):
        api.import_cohort(write("HR|ICULOS|SepsisLabel\n80|1", "cut.psv"), tmp_path / "cohort")
    assert api.inspect(tmp_path / "cohort").stays == 2
    api.import_cohort(write(EXPORT.replace("008", "007")), tmp_path / "cohort")
    assert api.inspect(tmp_path / "cohort").stays == 1
    assert {path.name for path in tmp_path.iterdir()} == {"cohort", "cut.psv", "export.csv"}


def test_a_users_files_are_never_written_over(write, tmp_path):
    export = write(EXPORT)
    with pytest.raises(api.InputError, match="is the input"):
        api.score(export, export)
    with pytest.raises(api.InputError, match="left alone"):
        api.import_cohort(export, write("mine", "papers/thesis.txt").parent)
    api.import_cohort(export, tmp_path / "cohort")
    with pytest.raises(api.InputError, match="is the input, or part of it"):
        api.score(tmp_path / "cohort", tmp_path / "cohort/events/00000.parquet")
    write("mine", "cohort/notes.txt")
    with pytest.raises(api.InputError, match=r"holds notes\.txt"):
        api.import_cohort(export, tmp_path / "cohort")
    assert export.read_text() == EXPORT


def test_text_from_the_data_stays_text(tocsin, write, tmp_path):
    export = write(EXPORT.replace("007", "=1+1").replace("WBC", "[red]\x1b[2J"))
    done = tocsin("score", export, "-o", "scores.csv")
    assert pl.read_csv(tmp_path / "scores.csv", infer_schema=False)["stay_id"].unique().sort().to_list() == [
        "'=1+1",
        "008",
    ]
    shown = tocsin("inspect", export).stdout
    assert "[red]" in shown
    assert "\x1b" not in shown + done.stderr


def test_long_work_shows_progress_on_a_terminal(challenge_folder, tmp_path):
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "tocsin", "score", challenge_folder, "-o", tmp_path / "scores.parquet"]
    with subprocess.Popen(command, stderr=terminal, stdout=subprocess.DEVNULL, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(reader, 65536):
                shown += chunk
    assert b"Scoring" in shown
    assert b"100%" in shown


def test_help_loads_no_heavy_library():
    check = "import sys, tocsin.cli; sys.exit(bool({'polars', 'numpy', 'numba'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_the_wheel_holds_all_that_scoring_needs(write, tmp_path):
    def python(*arguments, **options):
        return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True, **options)

    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, PROJECT)
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", tmp_path / "site", *tmp_path.glob("*.whl"))
    job = f"import tocsin.api; print(tocsin.__file__, tocsin.api.score({str(write(EXPORT))!r})['risk'].to_list())"
    printed = python("-c", job, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}, cwd=tmp_path).stdout
    assert printed.startswith(str(tmp_path / "site"))
    assert str(api.score(write(EXPORT))["risk"].to_list()) in printed


def test_loops_run_where_their_compiled_form_cannot_be_kept(tmp_path):
    # Root can write anywhere, so Numba is left only a place that does not exist.
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    code = (
        "from tocsin.alerting.repeats import *; print(may_repeat(PLAIN_SNOOZE, 7, 1, 1), may_repeat.stats.cache_path)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | nowhere, capture_output=True, text=True, check=False
    )
    assert done.stdout == "True None\n", done.stderr
