"""Finding and scanning the files of a MEDS data set."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from tocsin.cohort.tables import TIME, conform
from tocsin.dictionary import plain
from tocsin.errors import InputError
from tocsin.progress import track
from tocsin.sources.meds.codes import CODE_METADATA, RULES

_REQUIRED = ("subject_id", "time", "code")
_ROWS_PER_SHARD = 400_000
_MAX_METADATA_BYTES = 5_000_000


def data_files(path: Path) -> list[Path]:
    """The files of a data set's folder, or a single one of them. Empty unless they are MEDS."""
    if path.is_file():
        files = [path] if path.suffix.lower() == ".parquet" else []
    else:
        found = (path / "data").rglob("*.parquet")
        files = sorted(file for file in found if "/." not in file.relative_to(path).as_posix())
    if not files or (path / "metadata" / "dataset.json").is_file():
        return files
    try:
        names = set(pl.scan_parquet(files[0], glob=False).collect_schema())
    except pl.exceptions.PolarsError, OSError:
        return []
    return files if {*_REQUIRED, "numeric_value"} <= names else []


def scan(file: Path) -> pl.LazyFrame:
    rows = pl.scan_parquet(file, glob=False, hive_partitioning=False)
    schema = rows.collect_schema()
    if lacking := [name for name in _REQUIRED if name not in schema]:
        raise InputError(f"{file}: has no column {', '.join(lacking)}, which MEDS requires.")
    if not schema["subject_id"].is_integer() or not isinstance(schema["time"], pl.Datetime):
        raise InputError(f"{file}: MEDS requires whole numbers in subject_id, and timestamps in time.")
    # A zone is dropped from the instant in UTC.
    time = pl.col("time").dt.epoch("us").cast(TIME)
    # Numbers go through text too, so that a 32-bit 38.1 does not become 38.099998.
    optional = {
        name: pl.coalesce(
            *(pl.col(other).cast(pl.String) for other in others if other in schema), pl.lit(None, pl.String)
        )
        for name, others in RULES["columns"].items()
    }
    optional["number"] = optional["number"].cast(pl.Float64)
    return rows.select(
        pl.col("code").cast(pl.String), patient_id=pl.col("subject_id").cast(pl.Int64), time=time, **optional
    )


def survey(files: list[Path], path: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each subject, with its `shard` and its files; and each `code` that is used."""
    subjects, codes = [], []
    for number, file in enumerate(track(files, "Reading tables", len(files))):
        with naming(file):
            counts = scan(file).group_by("patient_id").len().collect(engine="streaming")
            used = scan(file).group_by("code").agg(names_admission=pl.col("admission_id").is_not_null().any())
            codes.append(used.collect(engine="streaming"))
        if counts["patient_id"].has_nulls() or codes[-1]["code"].has_nulls():
            raise InputError(f"{file}: some rows have no subject_id or no code, which MEDS requires.")
        subjects.append(counts.with_columns(pl.col("len").cast(pl.Int64), file=number))
    listed = pl.concat(subjects).group_by("patient_id").agg("file", pl.col("len").sum())
    if listed.is_empty():
        raise InputError(f"{path}: the data has no rows.")
    # In the order of the files, so that a shard opens few of them.
    ordered = listed.sort(pl.col("file").list.min(), "patient_id")
    sharded = ordered.with_columns(shard=pl.col("len").cum_sum() // _ROWS_PER_SHARD)
    return sharded, pl.concat(codes).group_by("code").agg(pl.col("names_admission").any())


def holds_mimic(metadata: Path, file: Path) -> bool:
    if not metadata.is_file():
        return {"hadm_id", "icustay_id"} <= set(pl.scan_parquet(file, glob=False).collect_schema())
    if metadata.stat().st_size > _MAX_METADATA_BYTES:
        raise InputError(f"{metadata}: over the limit of {_MAX_METADATA_BYTES // 1_000_000} MB.")
    try:
        about = json.loads(metadata.read_bytes())
        return "mimiciv" in plain(str(about.get("dataset_name"))) and about.get("etl_name") != "tocsin"
    except (ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"{metadata}: the file is damaged: it is not a JSON object.") from error


def code_metadata(file: Path) -> pl.DataFrame:
    if not file.is_file():
        return CODE_METADATA.to_frame()
    with naming(file):
        return conform(pl.read_parquet(file, glob=False), CODE_METADATA)


@contextmanager
def naming(file: Path) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"{file}: cannot be read. It is damaged, or a column is not of the type in MEDS.") from error
