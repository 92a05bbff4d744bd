"""A cohort on disk: cohort.json, and one Parquet file for each table of each shard."""

from functools import partial
from pathlib import Path

import polars as pl

from tocsin.cohort.cohort import Cohort, Provenance
from tocsin.cohort.tables import SCHEMAS, Shard, conform
from tocsin.manifests import Manifest, parquet_bytes, read_checked, read_manifest, write_checked
from tocsin.outputs import replacing_folder

MANIFEST = "cohort.json"
FORMAT_VERSION = 1


class _CohortManifest(Manifest, frozen=True):
    provenance: Provenance
    shards: int


def save_cohort(cohort: Cohort, folder: Path) -> None:
    with replacing_folder(folder, MANIFEST) as draft:
        files: dict[str, int] = {}
        for number, tables in enumerate(cohort.map(_serialise, "Importing")):
            files |= write_checked(draft, {_name(table, number): content for table, content in tables.items()})
        manifest = _CohortManifest(
            format_version=FORMAT_VERSION,
            provenance=cohort.provenance,
            shards=len(cohort.loaders),
            files=files,
        )
        (draft / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")


def open_cohort(folder: Path) -> Cohort:
    manifest = read_manifest(folder / MANIFEST, _CohortManifest, FORMAT_VERSION)
    # The cohort may be used after a change of directory, or by a cluster's workers.
    folder = folder.absolute()
    loaders = [partial(_load, folder, _entries(manifest, n), n) for n in range(manifest.shards)]
    return Cohort(manifest.provenance, loaders)


def _entries(manifest: Manifest, shard: int) -> Manifest:
    """Only one shard's, since its loader may be sent to a worker."""
    names = (_name(table, shard) for table in SCHEMAS)
    files = {name: manifest.files[name] for name in names if name in manifest.files}
    return Manifest(format_version=manifest.format_version, files=files)


def _name(table: str, shard: int) -> str:
    return f"{table}/{shard:05}.parquet"


def _serialise(shard: Shard) -> dict[str, bytes]:
    return {table: parquet_bytes(getattr(shard, table)) for table in SCHEMAS}


def _load(folder: Path, manifest: Manifest, shard: int) -> Shard:
    # Conforming goes by names, so a cohort still opens after the dictionary or a table has grown.
    return Shard(
        **{
            table: conform(pl.read_parquet(read_checked(folder, _name(table, shard), manifest)), schema)
            for table, schema in SCHEMAS.items()
        }
    )
