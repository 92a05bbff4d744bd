"""A file of text, compressed or not, in whichever encoding it was saved."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from tocsin.errors import InputError

_BLOCK_BYTES = 4_000_000


@contextmanager
def open_text(path: Path, is_gzip: bool) -> Iterator[TextIO]:
    with gzip.open(path) if is_gzip else path.open("rb") as file:
        try:
            encoding = _encoding(file, path)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{path}: the compressed file is damaged or cut off.") from error
        file.seek(0)
        yield io.TextIOWrapper(file, encoding, errors="replace")


def _encoding(file: io.BufferedIOBase, path: Path) -> str:
    """All of the file has a say, since its only accent may be on its last line."""
    found = "utf_8_sig"
    for block in _blocks(file):
        if found == "utf_16" or (b"\0" not in block and _is_utf_8(block)):
            continue
        from charset_normalizer import from_bytes

        text = from_bytes(block, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
        if text is None or (text.encoding != "utf_16" and b"\0" in block):
            raise InputError(f"{path}: this is not a text table, a workbook or a Parquet file.")
        found = found if text.encoding == "utf_8" else text.encoding
    return found


def _is_utf_8(block: bytes) -> bool:
    """Next to nothing else passes for it, whereas a guess at a short block can go wrong."""
    return block.isascii() or block.decode(errors="ignore").encode() == block


def _blocks(file: io.BufferedIOBase) -> Iterator[bytes]:
    """Of even length and ending in ASCII, so that no character is cut in two."""
    while block := bytearray(file.read(_BLOCK_BYTES)):
        while not block[-1:].isascii() and len(block) < 2 * _BLOCK_BYTES and (more := file.read(2)):
            block += more
        yield bytes(block)
