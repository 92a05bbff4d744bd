"""Timing whole commands."""

import os
import statistics
import subprocess
import sys
import tarfile
import time
from pathlib import Path
from typing import NamedTuple

TOCSIN = (sys.executable, "-m", "tocsin")
HEADER = "| job | seconds | peak GB |\n|---|---|---|"


class Run(NamedTuple):
    seconds: float
    gigabytes: float
    printed: str
    cpu_seconds: float


def run(*command: object) -> Run:
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        printed = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    # An audit ends with 1 if a limit is breached.
    if os.waitstatus_to_exitcode(status) not in ((0, 1) if "audit" in command else (0,)):
        sys.exit(printed)
    # Linux counts peak memory in kibibytes, and macOS in bytes.
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(time.perf_counter() - started, peak / 1e9, printed, usage.ru_utime + usage.ru_stime)


def row(job: str, seconds: float, gigabytes: float) -> float:
    print(f"| {job} | {seconds:.2f} | {gigabytes:.2f} |", flush=True)
    return seconds


def timed(job: str, *command: object, repeats: int) -> float:
    runs = [run(*command) for _ in range(repeats)]
    return row(job, statistics.median(each.seconds for each in runs), max(each.gigabytes for each in runs))


def tocsin(job: str, *arguments: object, repeats: int = 3) -> float:
    return timed(job, *TOCSIN, *arguments, repeats=repeats)


def unpack(archives: Path, folder: Path) -> list[Path]:
    """PhysioNet 2019's files."""
    for archive in archives.glob("*.tar.xz"):
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")
    return sorted(folder.rglob("*.psv"))
