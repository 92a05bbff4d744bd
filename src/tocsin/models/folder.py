"""A model on disk: JSON, Parquet, LightGBM's text and safetensors. Opening one never runs code."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl
from pydantic import ValidationError

from tocsin.clinical.bedside import BEDSIDE_SCORES
from tocsin.errors import InputError, describe_faults
from tocsin.manifests import Manifest, parquet_bytes, read_checked, read_manifest, write_checked
from tocsin.models.abstention import Check
from tocsin.models.bedside import bedside_model
from tocsin.models.contract import Model
from tocsin.models.facts import Facts
from tocsin.models.kinds import KINDS
from tocsin.models.trained import TrainedModel
from tocsin.outputs import replacing_folder

MANIFEST = "model.json"
FORMAT_VERSION = 2
BUNDLED = ("boosted", "composer", "insight")

_SEEN, _CHECK = "training-stays.parquet", "check.json"


class _ModelManifest(Manifest, frozen=True):
    kind: str
    facts: Facts


def save_model(model: TrainedModel, folder: Path) -> None:
    contents = {**model.files(), _SEEN: parquet_bytes(model.trained_on.to_frame())}
    if model.check:
        contents[_CHECK] = model.check.model_dump_json().encode()
    with replacing_folder(folder, MANIFEST) as draft:
        manifest = _ModelManifest(
            format_version=FORMAT_VERSION, files=write_checked(draft, contents), kind=model.kind, facts=model.facts
        )
        (draft / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")


def load_model(name: Model | str | Path | None = None) -> Model:
    """A bedside score or a bundled model by its name, or a model folder by its path. A model is itself."""
    if name is None:
        return _load_folder(_bundled(BUNDLED[0]))
    if not isinstance(name, str | Path):
        return name
    folder, built_in = Path(name), (*BUNDLED, *BEDSIDE_SCORES)
    if isinstance(name, str) and (known := name.lower()) in built_in:
        if (folder / MANIFEST).is_file():
            raise InputError(f'"{name}" is both a built-in model and a folder here. For the folder, write ./{name}.')
        if known in BEDSIDE_SCORES:
            return bedside_model(known, _load_folder(_bundled(BUNDLED[0])).check)
        return _load_folder(_bundled(known))
    if not (folder / MANIFEST).is_file():
        cause = f"has no {MANIFEST}, so it is not a model folder" if folder.exists() else "no such model folder"
        raise InputError(f"{name}: {cause}. The built-in models are {', '.join(built_in)}.")
    return _load_folder(folder)


def _bundled(name: str) -> Path:
    return Path(__file__).with_name("bundled") / name


def _load_folder(folder: Path) -> TrainedModel:
    manifest = read_manifest(folder / MANIFEST, _ModelManifest, FORMAT_VERSION)
    if manifest.kind not in KINDS:
        raise InputError(f'{folder}: is a "{manifest.kind[:40]}" model, which this tocsin lacks. Upgrade tocsin.')
    read = partial(read_checked, folder, manifest=manifest)
    model = KINDS[manifest.kind].model.from_files(manifest.facts, pl.read_parquet(read(_SEEN)).to_series(), read)
    try:
        return replace(model, check=Check.model_validate_json(read(_CHECK)) if _CHECK in manifest.files else None)
    except ValidationError as error:
        raise InputError(f"{folder / _CHECK}: cannot be used ({describe_faults(error)}). Train again.") from error
