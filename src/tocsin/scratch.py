"""A private temporary folder, for what a source must put on disk while it is read."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tocsin.errors import InputError, lack_of_room


class Scratch:
    """The folder is removed once nothing refers to this. A copy, such as a cluster's worker gets, removes nothing."""

    def __init__(self) -> None:
        with needing_room():
            self.path = Path(tempfile.mkdtemp(prefix="tocsin-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


@contextmanager
def needing_room() -> Iterator[None]:
    """Around writing to a temporary folder, so that a full disk is not taken for a damaged source."""
    try:
        yield
    except Exception as error:
        if cause := lack_of_room(error):
            raise InputError(
                f"{tempfile.gettempdir()}: temporary files cannot be written: {cause}. "
                "Make room there, or set TMPDIR to another folder."
            ) from error
        raise
