"""Outputs are written beside their place and then moved there, so a failure leaves an earlier one intact."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from tocsin.errors import InputError

_TABLE_SUFFIXES = (".csv", ".csv.gz", ".parquet")

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA = r"^[=+\-@\t\r]"


@contextmanager
def _workspace(path: Path) -> Iterator[Path]:
    """A private folder on the same file system as `path`, where a move is atomic."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".tocsin-", dir=path.parent) as folder:
            yield Path(folder)
    except OSError as error:
        if error.filename and not Path(error.filename).is_relative_to(path.parent):
            raise  # Inputs are read while the output is written, and this was one of them.
        raise InputError(f"{path}: cannot be written: {error.strerror or error}.") from error


def check_writable(path: Path) -> None:
    """So that long work is not lost to a file that could never have been written."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Give the name of a file to write.")
    with _workspace(path.resolve()):
        pass


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yields where to write the file."""
    check_writable(path)
    path = path.resolve()
    with _workspace(path) as workspace:
        draft = workspace / path.name
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path)


def check_replaceable(path: Path, manifest: str) -> None:
    """A folder may be replaced only if it holds nothing but what its manifest lists."""
    if path.is_file():
        raise InputError(f"{path}: is a file. Give the name of a folder to write.")
    try:
        ours = {manifest, *json.loads((path / manifest).read_bytes())["files"]}
    except OSError, ValueError, KeyError, TypeError:
        ours = set()
    for file in path.rglob("*"):
        name = file.relative_to(path).as_posix()
        if not file.is_dir() and name not in ours and file.name != ".DS_Store":
            raise InputError(
                f"{path}: holds {name}, which is not part of a tocsin {Path(manifest).stem}, so the folder is "
                "left alone. Choose another name, or move that file."
            )


@contextmanager
def replacing_folder(path: Path, manifest: str) -> Iterator[Path]:
    """Yields the folder to fill."""
    check_replaceable(path, manifest)
    path = path.resolve()
    with _workspace(path) as workspace:
        draft, earlier = workspace / "draft", workspace / "earlier"
        draft.mkdir()
        yield draft
        try:
            if path.exists():
                shutil.copymode(path, draft)
                path.rename(earlier)
            draft.rename(path)
        except BaseException:
            if earlier.exists() and not path.exists():
                earlier.rename(path)
            raise


def write_text(text: str, path: Path) -> None:
    with replacing_file(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(content: BaseModel, path: Path) -> None:
    write_text(content.model_dump_json(indent=2) + "\n", path)


def check_page_name(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: the name must end in .html. --json writes the figures for a program to read.")


def check_table_name(path: Path) -> None:
    if not path.name.lower().endswith(_TABLE_SUFFIXES):
        raise InputError(f"{path}: the name must end in {', '.join(_TABLE_SUFFIXES)}, which sets the format.")


def write_table(frame: pl.DataFrame, path: Path) -> None:
    """Write CSV or Parquet, as the name says."""
    check_table_name(path)
    name = path.name.lower()
    with replacing_file(path) as draft:
        if name.endswith(".parquet"):
            frame.write_parquet(draft)
            return
        text = pl.col(pl.String)
        inert = frame.with_columns(pl.when(text.str.contains(_FORMULA)).then("'" + text).otherwise(text).name.keep())
        inert.write_csv(draft, compression="gzip" if name.endswith(".gz") else "uncompressed")
