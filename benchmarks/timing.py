"""Timing whole commands."""

import os
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

HEADER = "| job | seconds | peak GB |\n|---|---|---|"


class Run(NamedTuple):
    seconds: float
    gigabytes: float
    printed: str


def run(*command: object) -> Run:
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        printed = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(printed)
    # Linux counts peak memory in kibibytes, and macOS in bytes.
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(time.perf_counter() - started, peak / 1e9, printed)


def tocsin(job: str, *arguments: object, repeats: int = 3) -> float:
    runs = [run(sys.executable, "-m", "tocsin", *arguments) for _ in range(repeats)]
    seconds = statistics.median(each.seconds for each in runs)
    print(f"| {job} | {seconds:.2f} | {max(each.gigabytes for each in runs):.2f} |", flush=True)
    return seconds
