"""Time and memory on up to a million stays: PhysioNet 2019's files, linked again and again under new names."""

import argparse
import os
import tempfile
from pathlib import Path

from timing import TOCSIN, run, unpack

SIZES = (100_000, 1_000_000)


def link(files: list[Path], folder: Path, stays: range) -> None:
    for stay in stays:
        copy, position = divmod(stay, len(files))
        original = files[position]
        parent = f"{folder}/{copy}/{original.parent.name}"
        os.makedirs(parent, exist_ok=True)
        os.link(original, f"{parent}/c{copy}-{original.name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archives", type=Path, help="the folder with PhysioNet 2019's .tar.xz files")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = unpack(parser.parse_args().archives, folder / "published")
        linked, cohort, scores = (folder / name for name in ("linked", "cohort", "scores.parquet"))
        run(*TOCSIN, "demo", "-o", folder)  # Compiles the loops, and writes a specification.
        jobs = {
            "import": (linked, "-o", cohort),
            "score": (cohort, "-o", scores),
            "evaluate": (scores,),
            "audit": (scores, "--spec", folder / "simulated-specification.yaml", "-o", folder / "card"),
        }
        print("| stays | job | CPU seconds | peak GB |\n|---|---|---|---|")
        for had, stays in zip((0, *SIZES), SIZES, strict=False):
            link(files, linked, range(had, stays))
            if stays == SIZES[-1]:
                jobs["train"] = (cohort, "-o", folder / "model")
            for job, arguments in jobs.items():
                done = run(*TOCSIN, job, *arguments)
                print(f"| {stays:,} | `{job}` | {done.cpu_seconds:.0f} | {done.gigabytes:.2f} |", flush=True)


if __name__ == "__main__":
    main()
