"""The JSON file that says what a cohort or model folder holds, and in which version of the format."""

import io
import json
import zlib
from pathlib import Path

import polars as pl
from pydantic import BaseModel, ValidationError

from tocsin import __version__
from tocsin.errors import InputError, describe_faults


class Manifest(BaseModel, frozen=True):
    format_version: int
    written_by: str = f"tocsin {__version__}"
    files: dict[str, int] = {}  # Each file of the folder, with its CRC-32.


def read_manifest[Kind: Manifest](path: Path, kind: type[Kind], newest_version: int) -> Kind:
    try:
        content = json.loads(path.read_bytes())
        version = content["format_version"]
        if version <= newest_version:
            return kind.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{path}: the file is damaged ({describe_faults(error)}).") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: the file is damaged, or was not written by tocsin.") from error
    raise InputError(
        f"{path}: has format version {version}, and this tocsin reads up to {newest_version}. Upgrade tocsin."
    )


def read_checked(folder: Path, name: str, manifest: Manifest) -> bytes:
    """One of a folder's files, provided that it is what was written."""
    path = folder / name
    if not path.is_file():
        raise InputError(f"{path}: the file is missing, so the folder is incomplete. Copy or make it again.")
    content = path.read_bytes()
    if zlib.crc32(content) != manifest.files.get(name):
        raise InputError(f"{path}: the file is damaged: it has changed since it was written. Copy or make it again.")
    return content


def write_checked(folder: Path, contents: dict[str, bytes]) -> dict[str, int]:
    """Write files, and return their entries for the manifest."""
    for name, content in contents.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return {name: zlib.crc32(content) for name, content in contents.items()}


def parquet_bytes(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()
