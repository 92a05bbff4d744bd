"""Getting an open data set from PhysioNet. Running it again carries on from where it stopped."""

import re
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from pydantic import BaseModel

from tocsin.dictionary.files import read_beside
from tocsin.errors import InputError, printable
from tocsin.outputs import replacing_file
from tocsin.progress import track
from tocsin.sources.download.transfer import Server, Wanted

PHYSIONET = "https://physionet.org/files"

_CHECKSUMS = "SHA256SUMS.txt"
_CONNECTIONS = 4


class Unlisted(BaseModel, frozen=True, extra="forbid"):
    folders: list[str]
    suffix: str
    begins: str


class DataSet(BaseModel, frozen=True, extra="forbid"):
    title: str
    project: str
    licence: str
    credit: str
    caveat: str | None = None
    skip: tuple[str, ...] = ()
    unlisted: Unlisted | None = None


DATA_SETS = {name: DataSet(**entry) for name, entry in read_beside(__file__).items()}


def download_data_set(name: str, folder: Path, base_url: str | None = None) -> Path:
    """Fill `folder` with the data set's files, and return it. `base_url` stands in for PHYSIONET."""
    if name not in DATA_SETS:
        raise InputError(f'"{name}" is not a data set that tocsin can download. They are {", ".join(DATA_SETS)}.')
    if folder.is_file():
        raise InputError(f"{folder}: is a file. Give the name of a folder to write.")
    data_set = DATA_SETS[name]
    root = PHYSIONET if base_url is None else base_url.rstrip("/")
    with Server(f"{root}/{data_set.project}/") as server:
        checksums = server.page(_CHECKSUMS)
        files = _listed(checksums, server.url + _CHECKSUMS)
        files += _unlisted(server, data_set.unlisted, files) if data_set.unlisted else []
        files = [file for file in files if not file.name.startswith(data_set.skip)]
        try:
            _claim(folder, checksums, files)
            _fetch_all(server, files, folder)
        except OSError as error:
            raise InputError(f"{error.filename or folder}: cannot be written: {error.strerror or error}.") from error
    return folder


def _listed(checksums: bytes, url: str) -> list[Wanted]:
    lines = [line for line in checksums.decode("utf-8-sig", errors="replace").splitlines() if line.strip()]
    entries = [re.fullmatch(r"([0-9a-fA-F]{64}) [ *]?(?:\./)?(.+)", line.strip()) for line in lines]
    if not entries or not all(entries):
        raise InputError(f"{url}: is not a list of checksums. Check the address, and whether a proxy answers for it.")
    digests = {entry[2]: entry[1].lower() for entry in entries if entry and entry[2] != _CHECKSUMS}
    for name in digests:
        # Backslashes and colons are separators and drives on Windows.
        if {"", ".", ".."} & set(name.split("/")) or re.search(r"[\\:\x00-\x1f]", name):
            raise InputError(f'{url}: lists "{printable(name)[:200]}", which is not a path inside the folder.')
    return [Wanted(name, digest) for name, digest in digests.items()]


def _unlisted(server: Server, unlisted: Unlisted, listed: list[Wanted]) -> list[Wanted]:
    files = []
    for folder in unlisted.folders:
        if any(file.name.startswith(f"{folder}/") for file in listed):
            continue
        index = server.page(f"{folder}/").decode(errors="replace")
        names = sorted(set(re.findall(rf'href="([\w-]+{re.escape(unlisted.suffix)})"', index)))
        if not names:
            raise InputError(f"{server.url}{folder}/: lists no {unlisted.suffix} files. Check the address.")
        files += [Wanted(f"{folder}/{name}", None, unlisted.begins.encode()) for name in names]
    return files


def _claim(folder: Path, checksums: bytes, files: list[Wanted]) -> None:
    """The list of checksums marks a folder as this download's. Only there is a file that differs replaced."""
    inside, mark = folder.resolve(), folder / _CHECKSUMS
    is_ours = mark.is_file() and mark.read_bytes() == checksums
    if mark.exists() and not is_ours:
        raise InputError(f"{folder}: holds another data set, or another version. Choose another folder.")
    for file in files:
        path = folder / file.name
        if not all(place.resolve().is_relative_to(inside) for place in (path, file.part_in(folder))):
            raise InputError(f"{path}: a link leads it out of {folder}. Remove the link, or choose another folder.")
        if not is_ours and path.exists() and not file.is_intact(path):
            raise InputError(f"{path}: is not the data set's file, so it is left alone. Choose another folder.")
    with replacing_file(mark) as draft:
        draft.write_bytes(checksums)


def _fetch_all(server: Server, files: list[Wanted], folder: Path) -> None:
    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        try:
            fetches = [pool.submit(server.fetch, file, folder) for file in files]
            for fetch in track(as_completed(fetches), "Downloading", len(files)):
                fetch.result()
        finally:
            server.stopping.set()
            pool.shutdown(cancel_futures=True)
