"""Outputs are written beside their place and then moved there, so a failure leaves an earlier one intact."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from tocsin.errors import InputError, lack_of_room


@contextmanager
def workspace(path: Path) -> Iterator[Path]:
    """A private folder on the same file system as `path`, where a move is atomic. It is removed whatever happens."""
    place = path.resolve()
    # Folders that do not exist yet are made only when there is something to put in them.
    nearest = next((parent for parent in place.parents if os.path.exists(parent)), place)
    try:
        temporary = tempfile.TemporaryDirectory(prefix=".tocsin-", dir=nearest)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from error
    with temporary as folder:
        try:
            yield Path(folder)
        except Exception as error:
            if cause := _failure_to_write(error, Path(folder)):
                raise InputError(f"{path}: cannot be written: {cause}.") from error
            raise


def _failure_to_write(error: Exception, folder: Path) -> str | None:
    """Inputs are read while the output is written, so not every failure is the output's."""
    if isinstance(error, OSError) and error.filename and Path(error.filename).is_relative_to(folder):
        return error.strerror
    return lack_of_room(error)


def check_writable(path: Path) -> None:
    """So that long work is not lost to a file that could never have been written."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Give the name of a file to write.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is a device or a pipe. Give the name of a file to write.")
    _try_writing(path)


def _try_writing(path: Path) -> None:
    with workspace(path) as folder:
        (folder / path.resolve().name).write_bytes(b"\0")


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yields where to write the file."""
    check_writable(path)
    with workspace(path) as folder:
        draft, place = folder / path.name, path.resolve()
        yield draft
        if place.exists():
            shutil.copymode(place, draft)
        place.parent.mkdir(parents=True, exist_ok=True)
        os.replace(draft, place)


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
    _try_writing(path)


@contextmanager
def replacing_folder(path: Path, manifest: str) -> Iterator[Path]:
    """Yields the folder to fill."""
    check_replaceable(path, manifest)
    with workspace(path) as folder:
        draft, earlier, path = folder / "draft", folder / "earlier", path.resolve()
        draft.mkdir()
        yield draft
        path.parent.mkdir(parents=True, exist_ok=True)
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
