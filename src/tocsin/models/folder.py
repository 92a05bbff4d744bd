"""A model on disk: model.json, LightGBM's text file and Parquet. Opening one never runs code."""

from pathlib import Path
from typing import Literal

import polars as pl

from tocsin.clinical.bedside import BEDSIDE_SCORES
from tocsin.errors import InputError
from tocsin.manifests import Manifest, parquet_bytes, read_checked, read_manifest, write_checked
from tocsin.models.bedside import BedsideModel
from tocsin.models.boosted.bounds import Bounds
from tocsin.models.boosted.model import BoostedModel
from tocsin.models.contract import Model
from tocsin.models.facts import Facts
from tocsin.outputs import replacing_folder

MANIFEST = "model.json"
FORMAT_VERSION = 1
TRAINABLE = ("boosted",)

_BUNDLED = Path(__file__).with_name("bundled")
_TREES, _SEEN = "trees.txt", "training-stays.parquet"


class _ModelManifest(Manifest, frozen=True):
    kind: Literal["boosted"]
    facts: Facts
    bounds: Bounds | None


def save_model(model: BoostedModel, folder: Path) -> None:
    contents = {_TREES: model.trees.encode(), _SEEN: parquet_bytes(model.trained_on.to_frame())}
    with replacing_folder(folder, MANIFEST) as draft:
        manifest = _ModelManifest(
            format_version=FORMAT_VERSION,
            files=write_checked(draft, contents),
            kind="boosted",
            facts=model.facts,
            bounds=model.bounds,
        )
        (draft / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")


def load_model(name: str | Path | None = None) -> Model:
    """A bedside score or a bundled model by its name, or a model folder by its path."""
    folder = _BUNDLED / "boosted" if name is None else Path(name)
    if isinstance(name, str) and (known := name.lower()) in (*BEDSIDE_SCORES, *TRAINABLE):
        if (folder / MANIFEST).is_file():
            raise InputError(f'"{name}" is both a built-in model and a folder here. For the folder, write ./{name}.')
        if known in BEDSIDE_SCORES:
            return BedsideModel(known)
        folder = _BUNDLED / known
    if not (folder / MANIFEST).is_file():
        cause = f"has no {MANIFEST}, so it is not a model folder" if folder.exists() else "no such model folder"
        raise InputError(f"{name}: {cause}. The built-in models are {', '.join((*TRAINABLE, *BEDSIDE_SCORES))}.")

    manifest = read_manifest(folder / MANIFEST, _ModelManifest, FORMAT_VERSION)
    trees = read_checked(folder, _TREES, manifest).decode()
    seen = pl.read_parquet(read_checked(folder, _SEEN, manifest)).to_series()
    return BoostedModel(manifest.facts, trees, manifest.bounds, seen)
