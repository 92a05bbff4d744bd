"""A cohort written as MEDS, and read back.

The standard columns are for other tools. Beside them, a row carries the row of the cohort that it came from, in a
column named after its table, since MEDS has no place for corrections, for when a result was known, or for 64 bits.
"""

import json
from functools import partial
from pathlib import Path

import polars as pl

from tocsin import __version__
from tocsin.cohort import Cohort, Provenance, Shard
from tocsin.cohort.splits import draw
from tocsin.cohort.tables import SCHEMAS, conform
from tocsin.errors import InputError
from tocsin.manifests import Manifest, read_checked, read_manifest, write_checked
from tocsin.outputs import replacing_folder
from tocsin.sources.meds.rows import CARRIED, code_metadata, meds_rows

MANIFEST = "metadata/export.json"

_FORMAT_VERSION = 1
_MEDS_VERSION = "0.4.1"
_SPLITS = {0: "held_out", 1: "tuning"}  # Of ten. The rest are for training.


class _ExportManifest(Manifest, frozen=True):
    provenance: Provenance
    dropped: list[list[tuple[str, str, int]]]  # For each shard.


def write_meds(cohort: Cohort, folder: Path) -> None:
    with replacing_folder(folder, MANIFEST) as draft:
        files: dict[str, int] = {}
        subjects, codes, dropped = [], [], []
        for number, (rows, losses) in enumerate(
            cohort.map(lambda shard: (meds_rows(shard), shard.dropped), "Exporting")
        ):
            files |= write_checked(draft, {_name(number): _arrow_bytes(rows)})
            subjects.append(rows["subject_id"].unique())
            codes.append(rows["code"].unique())
            dropped.append(losses.rows())
        ids = pl.concat(subjects).sort()
        splits = ids.to_frame().with_columns(split=(draw(ids, seed=0) % 10).replace_strict(_SPLITS, default="train"))
        about = {
            "dataset_name": cohort.provenance.name,
            "etl_name": "tocsin",
            "etl_version": __version__,
            "meds_version": _MEDS_VERSION,
            "raw_source_id_columns": ["admission_id", "stay_id"],
            "code_modifier_columns": ["unit", "route"],
            "other_extension_columns": list(CARRIED.values()),
        }
        metadata = {
            "metadata/dataset.json": json.dumps(about, indent=2).encode(),
            "metadata/codes.parquet": _arrow_bytes(code_metadata(pl.concat(codes).unique().sort())),
            "metadata/subject_splits.parquet": _arrow_bytes(splits),
        }
        files |= write_checked(draft, metadata)
        manifest = _ExportManifest(
            format_version=_FORMAT_VERSION, files=files, provenance=cohort.provenance, dropped=dropped
        )
        (draft / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")


def open_export(folder: Path) -> Cohort:
    manifest = read_manifest(folder / MANIFEST, _ExportManifest, _FORMAT_VERSION)
    return Cohort(manifest.provenance, [partial(_load, folder, manifest, n) for n in range(len(manifest.dropped))])


def _name(shard: int) -> str:
    return f"data/{shard}.parquet"


def _arrow_bytes(frame: pl.DataFrame) -> bytes:
    """Parquet with the exact Arrow types that MEDS names. Polars would write the large kinds of text and list."""
    import pyarrow as pa
    import pyarrow.parquet

    exact = {
        "code": pa.string(),
        "description": pa.string(),
        "split": pa.string(),
        "parent_codes": pa.list_(pa.string()),
    }
    table, buffer = frame.to_arrow(), pa.BufferOutputStream()
    schema = pa.schema((field.name, exact.get(field.name, field.type)) for field in table.schema)
    pyarrow.parquet.write_table(table.cast(schema), buffer, compression="zstd")
    return bytes(buffer.getvalue())


def _load(folder: Path, manifest: _ExportManifest, shard: int) -> Shard:
    try:
        content = read_checked(folder, _name(shard), manifest)
    except InputError as error:
        raise InputError(
            f"{error} If you changed it on purpose, remove {MANIFEST} to read it as plain MEDS."
        ) from error
    rows = pl.read_parquet(content, columns=list(CARRIED.values()))
    tables = {
        table: conform(rows[column].drop_nulls().struct.unnest(), SCHEMAS[table]) for table, column in CARRIED.items()
    }
    tables["stays"] = tables["stays"].sort("patient_id", "time_zero", "stay_id")
    return Shard(**tables, dropped=pl.DataFrame(manifest.dropped[shard], SCHEMAS["dropped"], orient="row"))
