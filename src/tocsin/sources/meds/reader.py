"""The Medical Event Data Standard: Parquet files with a row for each subject, time and code."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tocsin.cohort import Cohort, Provenance, Shard
from tocsin.errors import InputError
from tocsin.sources.meds.codes import describe_codes
from tocsin.sources.meds.export import MANIFEST, open_export
from tocsin.sources.meds.files import code_metadata, data_files, holds_mimic, naming, scan, survey
from tocsin.sources.meds.shard import Reading, make_shard
from tocsin.sources.settings import ReadSettings


def read(path: Path, settings: ReadSettings) -> Cohort | None:
    if (path / MANIFEST).is_file():
        settings.refuse_all(path)
        return open_export(path)
    files = data_files(path)
    if not files:
        return None
    ReadSettings(timezone=settings.timezone, date_order=settings.date_order, map=settings.map).refuse_all(path)

    subjects, used = survey(files, path)
    root = (
        next((folder.parent for folder in path.resolve().parents if folder.name == "data"), path)
        if path.is_file()
        else path
    )
    is_mimic = holds_mimic(root / "metadata" / "dataset.json", files[0])
    codes = describe_codes(used, code_metadata(root / "metadata" / "codes.parquet"), is_mimic)
    kinds = set(codes["kind"])
    if not kinds & {"measurement", "item", "output"}:
        raise InputError(
            f"{path}: none of its codes is a measurement that tocsin knows. Give vital signs and results a LOINC "
            "code, such as LOINC/8867-4, as their code or among their parent_codes in metadata/codes.parquet."
        )
    has_encounters = bool(kinds & {"admission", "icu admission"})
    reading = Reading(str(path), codes, is_mimic, has_encounters, used["names_admission"].any(), settings)
    shards = subjects.group_by("shard", maintain_order=True).agg("patient_id", pl.col("file").list.explode().unique())
    loaders = [
        _Loader([files[number] for number in sorted(numbers)], patients, reading)
        for _, patients, numbers in shards.iter_rows()
    ]
    return Cohort(_provenance(path, files, reading), loaders)


@dataclass(frozen=True)
class _Loader:
    files: list[Path]
    subjects: list[int]
    reading: Reading

    def __call__(self) -> Shard:
        parts = []
        for file in self.files:
            with naming(file):
                parts.append(scan(file).filter(pl.col("patient_id").is_in(self.subjects)).collect())
        return make_shard(pl.concat(parts).cast({"patient_id": pl.String}), self.reading)


def _provenance(path: Path, files: list[Path], reading: Reading) -> Provenance:
    zoned = {
        getattr(pl.scan_parquet(file, glob=False).collect_schema()["time"], "time_zone", None) is not None
        for file in files
    }
    if len(zoned) > 1:
        raise InputError(f"{path}: some files' times have a zone and others' have none. Write them all alike.")
    kinds = set(reading.codes["kind"])
    holders = {"cultures": {"culture"}, "antibiotics": {"order start", "dose"}, "diagnoses": {"diagnosis"}}
    notes = [
        f"MEDS has one time for a result. Laboratory results count as known {reading.settings.lab_delay_minutes:g} "
        "minutes after it (--lab-delay)."
    ]
    if reading.is_mimic:
        notes.append("Antibiotics are from pharmacy orders, and vasopressors from the ICU's infusions.")
    return Provenance(
        source="MEDS",
        name=path.resolve().name,
        clock="utc" if True in zoned else "as written",
        notes=tuple(notes),
        missing={holds: f"a MEDS code for {holds}" for holds, needed in holders.items() if not kinds & needed},
    )
