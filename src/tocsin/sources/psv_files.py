"""Finding .psv files: one, a folder, nested folders, or the archives that they are published in."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tocsin.errors import InputError

ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")

# The longest public stay takes 60 kB, and all of them together 210 MB.
MAX_FILE_BYTES = 20_000_000
MAX_ARCHIVE_BYTES = 2_000_000_000

# What zipfile raises where a damaged index points outside the file, or asks for a password or an unknown method.
_BAD_INDEX = (OSError, RuntimeError, UnicodeError)


class PsvFile(NamedTuple):
    path: str
    stem: str
    unpacked: bytes | None

    def read(self) -> bytes:
        if self.unpacked is not None:
            return self.unpacked
        with open(self.path, "rb", buffering=0) as file:
            _check_size(self.path, os.fstat(file.fileno()).st_size, MAX_FILE_BYTES)
            return file.readall()


def psv_file(path: str, unpacked: bytes | None = None) -> PsvFile:
    return PsvFile(path, os.path.splitext(os.path.basename(path))[0], unpacked)


def find_psv_files(path: Path) -> list[PsvFile]:
    """The files in order of name. Archives count only where nothing has been unpacked beside them."""
    paths = list(_walk(path)) if path.is_dir() else [str(path)]
    files = [psv_file(name) for name in paths if _is_psv(name)]
    if not files:
        files = [file for name in paths if name.lower().endswith(ARCHIVES) for file in _unpack(name)]
    return sorted(files, key=lambda file: file.stem)


def _is_psv(path: str) -> bool:
    # macOS leaves a hidden ._ twin beside each file that it copies or zips.
    return path.lower().endswith(".psv") and not os.path.basename(path).startswith(".")


def _walk(folder: Path) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise error

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        real = os.path.realpath(parent)
        folders[:] = [name for name in folders if not name.startswith(".") and real not in seen]
        if real not in seen:
            yield from (f"{parent}{os.sep}{name}" for name in names)
        seen.add(real)


def _unpack(path: str) -> Iterator[PsvFile]:
    total = 0
    try:
        for name, size, read in _members(path):
            total += size
            _check_size(path, total, MAX_ARCHIVE_BYTES)
            if _is_psv(name):
                _check_size(f"{path}/{name}", size, MAX_FILE_BYTES)
                yield psv_file(f"{path}/{name}", read())
    except PermissionError:
        raise
    except (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, *_BAD_INDEX) as error:
        raise InputError(f"{path}: the archive is damaged or cut off. Download it again.") from error


def _members(path: str) -> Iterator[tuple[str, int, Callable[[], bytes]]]:
    if path.lower().endswith(".zip"):
        with zipfile.ZipFile(path) as zipped:
            for entry in zipped.infolist():
                yield entry.filename, entry.file_size, partial(zipped.read, entry)
    else:
        with tarfile.open(path) as tar:
            for member in tar:
                if member.isfile() and (file := tar.extractfile(member)):
                    yield member.name, member.size, file.read


def _check_size(path: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{path}: over the limit of {limit // 1_000_000:,} MB for PhysioNet 2019 data.")
