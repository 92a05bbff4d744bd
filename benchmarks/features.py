"""Each feature as a command and as a Python function: on one patient, a usual cohort, and ten times that.

The hospital is simulated from a new seed on each run, so nothing can have been tuned to it.
"""

import argparse
import logging
import os
import secrets
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from timing import TOCSIN, run

SIZES = (1, 1_000, 10_000)
WARM_UP_STAYS = 600


class Job(NamedTuple):
    command: str
    function: str
    arguments: tuple[str, ...]
    options: dict[str, str] | None = None
    sizes: tuple[int, ...] = SIZES


MODELS = ("boosted", "composer", "insight")

# Later jobs read what earlier ones wrote. One patient is too few to judge a score by, or to learn from.
JOBS = [
    Job("inspect export", "inspect", ("export",)),
    Job("import export -o imported", "import_cohort", ("export", "imported")),
    Job("export imported --as hourly -o x.parquet", "export", ("imported", "hourly", "x.parquet")),
    Job("export imported --as meds -o meds", "export", ("imported", "meds", "meds")),
    Job("label imported -o labels.csv", "label", ("imported", "labels.csv")),
    Job("score export -o x.csv", "score", ("export", "x.csv")),
    *(
        Job(
            f"score imported --model {name} -o {name}.parquet",
            "score",
            ("imported", f"{name}.parquet"),
            {"model": name},
        )
        for name in (*MODELS, "news2")
    ),
    Job("evaluate boosted.parquet", "evaluate", ("boosted.parquet",), sizes=SIZES[1:]),
    Job("evaluate boosted.parquet -o x.html", "evaluate", ("boosted.parquet", "x.html"), sizes=SIZES[1:]),
    Job(
        "audit boosted.parquet --spec ../spec.yaml -o card",
        "audit",
        ("boosted.parquet", "card"),
        {"spec": "../spec.yaml"},
        SIZES[1:],
    ),
    Job("adapt imported -o model", "adapt", ("imported", "model"), sizes=SIZES[1:]),
    *(
        Job(f"train imported --model {name} -o model", "train", ("imported", "model"), {"model": name}, SIZES[1:])
        for name in MODELS
    ),
    Job("study definitions imported", "study", ("definitions", "imported"), sizes=SIZES[1:]),
    Job(
        "study cross-validation imported -o x.parquet",
        "study",
        ("cross-validation", "imported", "x.parquet"),
        sizes=SIZES[1:2],
    ),
]


def simulate(folder: Path, stays: int, seed: int) -> None:
    from tocsin.api.demonstration import write_specification
    from tocsin.simulation import simulate_tables

    (folder / "export").mkdir(parents=True)
    tables = simulate_tables(max(stays, WARM_UP_STAYS), seed)
    # The one patient is septic, so that every table has a row.
    kept = tables["drugs" if stays == 1 else "stays"].select("patient_id").head(stays)
    for name, table in tables.items():
        table.join(kept, on="patient_id", how="semi").write_csv(folder / "export" / f"{name}.csv")
    write_specification(folder.parent / "spec.yaml")


def in_python(folder: Path, job: Job) -> float:
    from tocsin import api

    os.chdir(folder)
    logging.disable()
    started = time.perf_counter()
    getattr(api, job.function)(*job.arguments, **job.options or {})
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    seed = parser.parse_args().seed
    print(f"Seed {seed}. Seconds for the command / for the function in a running program.\n")
    print("| job |", " | ".join(f"{stays:,}" for stays in SIZES), "| peak GB |\n" + "|---" * (len(SIZES) + 2) + "|")
    # Functions run in a process of their own, since a command inherits the peak memory of the one that starts it.
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1) as python:
        folders = {stays: Path(name, str(stays)) for stays in (WARM_UP_STAYS, *SIZES)}
        for stays, folder in folders.items():
            python.submit(simulate, folder, stays, seed).result()
        for job in JOBS:
            if not job.command.startswith("study cross"):
                python.submit(in_python, folders[WARM_UP_STAYS], job).result()
            cells, gigabytes = dict.fromkeys(SIZES, ""), 0.0
            for stays in job.sizes:
                os.chdir(folders[stays])
                command = run(*TOCSIN, *job.command.split())
                cells[stays] = f"{command.seconds:.1f} / {python.submit(in_python, folders[stays], job).result():.2f}"
                gigabytes = max(gigabytes, command.gigabytes)
            print(f"| `{job.command}` | {' | '.join(cells.values())} | {gigabytes:.2f} |", flush=True)
        os.chdir(Path(name).parent)


if __name__ == "__main__":
    main()
