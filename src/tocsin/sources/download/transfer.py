"""One file from a web server: into a part file, and under its own name only once it is whole and right."""

import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote

import httpx

from tocsin import __version__
from tocsin.errors import InputError

TIMEOUT_SECONDS = 30.0
PAUSES_SECONDS = (1.0, 3.0, 9.0)  # Before each further try, of those that get no further.
MAX_PAGE_BYTES = 20_000_000
MAX_FILE_BYTES = 2_000_000_000

_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)


@dataclass(frozen=True)
class Wanted:
    name: str  # Its path within the data set.
    sha256: str | None
    begins: bytes = b""  # All there is to go by, where no checksum is published.

    def part_in(self, folder: Path) -> Path:
        return folder / f"{self.name}.part"

    def is_intact(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            if self.sha256 is None:
                return file.read(len(self.begins)) == self.begins
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


class Server:
    """The folder at a URL. Several threads may fetch from it at once, and all give up when `stopping` is set."""

    def __init__(self, url: str) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise InputError("--base-url must be a web address, beginning with https:// or http://.")
        self._address = address
        self.url = str(address.copy_with(userinfo=b""))  # For messages, which must not show a password.
        self.stopping = threading.Event()
        # Ranges and checksums are of the file's own bytes, so it must not be compressed on the way.
        headers = {"User-Agent": f"tocsin/{__version__}", "Accept-Encoding": "identity"}
        self._client = httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS, follow_redirects=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def page(self, name: str) -> bytes:
        """Something small enough to hold."""

        def attempt() -> bytes:
            with self._get(name) as response:
                return b"".join(self._chunks(response, name, MAX_PAGE_BYTES))

        return self._persist(name, attempt, lambda: 0)

    def fetch(self, file: Wanted, folder: Path) -> None:
        path, part = folder / file.name, file.part_in(folder)
        if file.is_intact(path):
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        # The part that was already there may be what is wrong, so a failed check earns one fresh start.
        for _ in range(2):
            self._persist(file.name, lambda: self._extend(file, part), lambda: _size(part))
            if file.is_intact(part):
                part.replace(path)
                return
            part.unlink()
        fault = "does not match its checksum in SHA256SUMS.txt" if file.sha256 else "does not begin as it should"
        raise InputError(
            f"{self.url}{file.name}: {fault}, twice over, and was discarded. Try later, or another mirror."
        )

    def _extend(self, file: Wanted, part: Path) -> None:
        # Without a checksum, nothing would show that two pieces do not belong together.
        held = _size(part) if file.sha256 else 0
        with self._get(file.name, held) as response:
            if response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
                return  # There is no more to come, and the checksum will tell whether it is right.
            resumes = response.status_code == httpx.codes.PARTIAL_CONTENT and held > 0
            with part.open("ab" if resumes else "wb") as output:
                output.writelines(self._chunks(response, file.name, MAX_FILE_BYTES, output.tell()))

    @contextmanager
    def _get(self, name: str, start: int = 0) -> Iterator[httpx.Response]:
        headers = {"Range": f"bytes={start}-"} if start else {}
        with self._client.stream("GET", f"{self._address}{quote(name)}", headers=headers) as response:
            if not (start and response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE):
                response.raise_for_status()
            yield response

    def _chunks(self, response: httpx.Response, name: str, limit: int, held: int = 0) -> Iterator[bytes]:
        for chunk in response.iter_raw():
            held += len(chunk)
            if held > limit:
                raise InputError(f"{self.url}{name}: over the limit of {limit:,} bytes. Check the address.")
            if self.stopping.is_set():
                raise InputError(f"{self.url}{name}: the download was stopped.")
            yield chunk

    def _persist[Result](self, name: str, attempt: Callable[[], Result], progress: Callable[[], int]) -> Result:
        """Try again for as long as tries get further, and a few times more."""
        furthest, pauses = progress(), iter(PAUSES_SECONDS)
        while True:
            try:
                return attempt()
            except httpx.HTTPStatusError as error:
                status = error.response.status_code
                cause = f"the server answered {status} {httpx.codes.get_reason_phrase(status)}"
                if status not in _WORTH_RETRYING:
                    raise InputError(f"{self.url}{name}: {cause}. Check the address, or give --base-url.") from error
            except httpx.TimeoutException:
                cause = f"no answer for {TIMEOUT_SECONDS:g} seconds"
            except (httpx.RequestError, httpx.InvalidURL) as error:
                cause = f"the connection failed ({error})"
            if progress() > furthest:
                furthest, pauses = progress(), iter(PAUSES_SECONDS)
            pause = next(pauses, None)
            if pause is None or self.stopping.wait(pause):
                raise InputError(f"{self.url}{name}: {cause}. Run the command again to carry on from here.")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
