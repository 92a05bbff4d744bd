"""Time `tocsin label` on the MIMIC-IV demo, and on the demo repeated under new ids. Prints a Markdown table."""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import duckdb
from timing import HEADER, tocsin

TABLES = (
    *("icu/icustays", "icu/chartevents", "icu/inputevents", "icu/outputevents", "hosp/patients", "hosp/admissions"),
    *("hosp/labevents", "hosp/prescriptions", "hosp/microbiologyevents", "hosp/diagnoses_icd"),
)
IDS = ("subject_id", "hadm_id", "stay_id", "specimen_id", "micro_specimen_id")


def repeat(demo: Path, folder: Path, times: int) -> None:
    duckdb.sql("SET enable_progress_bar = false")
    for table in TABLES:
        rows = duckdb.read_csv(str(demo / f"{table}.csv.gz"), all_varchar=True)
        new_ids = ", ".join(f"{id}::BIGINT + copy * 1000000000 AS {id}" for id in IDS if id in rows.columns)
        target = folder / f"{table}.csv.gz"
        target.parent.mkdir(parents=True, exist_ok=True)
        repeated = duckdb.sql(f"SELECT rows.* REPLACE ({new_ids}) FROM rows, range({times}) AS copies(copy)")
        repeated.write_csv(str(target), compression="gzip")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demo", type=Path, help="the MIMIC-IV demo's folder")
    demo = parser.parse_args().demo

    with tempfile.TemporaryDirectory() as folder:
        output = ("-o", Path(folder, "labels.parquet"))
        print(HEADER)
        for definition in ("sepsis3-mimic", "sepsis3", "cdc-ase"):
            tocsin(
                f"`label`: the demo, by `{definition}`", "label", demo, "--definition", definition, *output, repeats=5
            )
        for times in (10, 100):
            # In a process of its own, since a command inherits the peak memory of the one that starts it.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(repeat, demo, repeated := Path(folder, str(times)), times).result()
            tocsin(
                f"`label`: {times} times the demo",
                "label",
                repeated,
                "--definition",
                "sepsis3-mimic",
                *output,
                repeats=1,
            )


if __name__ == "__main__":
    main()
