"""The main job beside prodrome, and start-up beside importing Polars and LightGBM, in one run.

tocsin's times are whole commands, start-up included. prodrome's leave out its start-up.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from timing import HEADER, TOCSIN, row, run, timed, tocsin, unpack


def main_job(files: Path, folder: Path, peer_python: str) -> None:
    cohort, scores, events = (folder / name for name in ("cohort", "scores.parquet", "events.csv"))
    peer = run(peer_python, Path(__file__).with_name("prodrome_job.py"), files)
    theirs = json.loads(peer.printed.splitlines()[-1])
    from_files = row("prodrome: parse and features", theirs["parse"] + theirs["features"], peer.gigabytes)
    from_table = row("prodrome: features and prediction", theirs["features"] + theirs["prediction"], peer.gigabytes)
    from_files /= tocsin("`score`: all files to risks, alerts and reasons", "score", files, "-o", scores)
    tocsin("`score`: the same, to CSV", "score", files, "-o", scores.with_suffix(".csv"))
    tocsin("`import`: all files", "import", files, "-o", cohort)
    from_table /= tocsin("`score`: the imported cohort", "score", cohort, "-o", scores)
    tocsin("`evaluate`: those scores", "evaluate", scores)
    tocsin("`evaluate`: the same, with the report", "evaluate", scores, "-o", folder / "report.html", repeats=1)
    tocsin("`export --as events`: to CSV", "export", cohort, "--as", "events", "-o", events, repeats=1)
    tocsin("`score`: that CSV, as a long export", "score", events, "-o", scores, repeats=1)
    tocsin("`train`: all files", "train", files, "-o", folder / "model", repeats=1)
    print(f"\nFrom the files, tocsin is {from_files:.1f} times as fast as prodrome; from a cohort, {from_table:.1f}.\n")


def start_up(one: Path, folder: Path) -> None:
    score = ("score", one, "-o", folder / "one.csv")
    bare = timed('`python -c "import polars, lightgbm"`', sys.executable, "-c", "import polars, lightgbm", repeats=7)
    asked, scored = tocsin("`--help`", "--help", repeats=7), tocsin("`score`: one file", *score, repeats=7)
    for job, arguments in {"`score`": score, "`demo`": ("demo", "-o", folder / "demo")}.items():
        with patch.dict(os.environ, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)):
            tocsin(f"{job}: the first run, with compilation", *arguments, repeats=1)
    print(f"\n`--help` takes {asked / bare:.2f} times as long as those imports, and one file {scored / bare:.2f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archives", type=Path, help="the folder with PhysioNet 2019's .tar.xz files")
    parser.add_argument("--peer-python", required=True, help="a Python that has prodrome 0.1.0")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = unpack(options.archives, folder / "files")
        run(*TOCSIN, "demo", "-o", folder / "demo")  # Compiles the loops, once for each install.
        print(HEADER)
        main_job(folder / "files", folder, options.peer_python)
        print(HEADER)
        start_up(files[0], folder)


if __name__ == "__main__":
    main()
