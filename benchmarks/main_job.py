"""Time the main job beside prodrome, in one run, and print a Markdown table.

tocsin's times are whole commands, start-up included. prodrome's leaves out its start-up.
"""

import argparse
import sys
import tarfile
import tempfile
from pathlib import Path

from timing import HEADER, run, tocsin


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archives", type=Path, help="the folder with PhysioNet 2019's .tar.xz files")
    parser.add_argument("--peer-python", required=True, help="a Python that has prodrome 0.1.0")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        files, cohort, scores = (Path(folder, name) for name in ("files", "cohort", "scores.parquet"))
        for archive in options.archives.glob("*.tar.xz"):
            with tarfile.open(archive) as tar:
                tar.extractall(files, filter="data")
        run(sys.executable, "-m", "tocsin", "demo", "-o", folder)  # Compiles the loops, once for each install.

        print(HEADER)
        peer = run(options.peer_python, Path(__file__).with_name("prodrome_job.py"), files)
        peer_seconds = float(peer.printed.split()[-1])
        print(f"| prodrome: all files, parse and features | {peer_seconds:.2f} | {peer.gigabytes:.2f} |")
        ours = tocsin("`score`: all files to risks, alerts and reasons", "score", files, "-o", scores)
        tocsin("`score`: the same, to CSV", "score", files, "-o", scores.with_suffix(".csv"))
        tocsin("`import`: all files", "import", files, "-o", cohort)
        tocsin("`score`: the imported cohort", "score", cohort, "-o", scores)
        tocsin("`evaluate`: those scores", "evaluate", scores)
        report = Path(folder, "report.html")
        tocsin("`evaluate`: the same, with the report", "evaluate", scores, "-o", report)
        events = Path(folder, "events.csv")
        tocsin("`export --as events`: to CSV", "export", cohort, "--as", "events", "-o", events, repeats=1)
        tocsin("`score`: that CSV, as a long export", "score", events, "-o", scores, repeats=1)
        tocsin("`score`: one file", "score", next(files.rglob("*.psv")), "-o", scores)
        tocsin("`--help`", "--help")
        tocsin("`train`: all files", "train", files, "-o", Path(folder, "model"), repeats=1)
        print(f"\nThe report is {report.stat().st_size / 1e6:.2f} MB.")
        print(f"Files to scores is {peer_seconds / ours:.1f} times as fast as prodrome's parse and features.")


if __name__ == "__main__":
    main()
