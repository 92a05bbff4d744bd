"""MLLP frames, and the batches that one may hold."""

import re
from collections.abc import Iterator
from typing import NamedTuple

START, END = b"\x0b", b"\x1c\r"

_END = re.compile(rb"\x1c[\r\n]")
_RESTART = re.compile(rb".*\x0b(?=(?:MSH|FHS|BHS)[^\w\s])", re.DOTALL)
_BATCH = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?=(?:FHS|BHS)[^\w\s])")
_ENVELOPE = re.compile(rb"(?<![^\r\n])((?:FHS|BHS|BTS|FTS)(?:[^\w\s][^\r\n]*)?)(?![^\r\n])|(?<=[\r\n])(?=MSH[^\w\s])")


def framed(payload: bytes) -> bytes:
    return START + payload + END


class Frame(NamedTuple):
    body: bytes  # Only its beginning, if it was cut.
    size: int

    @property
    def is_cut(self) -> bool:
        return len(self.body) < self.size


class Unframer:
    """Finds frames in bytes that come in pieces of any size. What lies between frames is passed over."""

    def __init__(self) -> None:
        self.is_in_frame = False
        self._kept, self._size, self._is_cut, self._held = bytearray(), 0, False, b""

    def __len__(self) -> int:
        return len(self._kept)

    def cut(self, length: int) -> None:
        """Keep only this much of the open frame, and nothing more that comes of it."""
        del self._kept[length:]
        self._is_cut = True

    def feed(self, piece: bytes) -> Iterator[Frame]:
        piece, self._held, position = self._held + piece, b"", 0
        while True:
            if not self.is_in_frame:
                if not (position := piece.find(START, position) + 1):
                    return
                self.is_in_frame = True
            if not (end := _END.search(piece, position)):
                # The two bytes that end a frame can come apart.
                self._held = END[:1] if piece.endswith(END[:1]) else b""
                self._add(piece[position : len(piece) - len(self._held)])
                return
            self._add(piece[position : end.start()])
            position = end.end()
            yield self._finish()

    def _add(self, piece: bytes) -> None:
        self._size += len(piece)
        if not self._is_cut:
            self._kept += piece

    def _finish(self) -> Frame:
        # A sender that gave up on a frame and began again waits for one answer, to the later message.
        restart = None if self._is_cut else _RESTART.match(self._kept)
        abandoned = restart.end() if restart else 0
        frame = Frame(bytes(self._kept[abandoned:]), self._size - abandoned)
        self._kept, self._size, self._is_cut, self.is_in_frame = bytearray(), 0, False, False
        return frame


class Batch(NamedTuple):
    headers: dict[bytes, bytes]  # The first FHS and the first BHS, by name.
    messages: list[bytes]
    is_whole: bool  # False if it has too many parts to be read.


def batch_in(body: bytes, most_messages: int) -> Batch | None:
    if not (begins := _BATCH.match(body)):
        return None
    # Each message may be in a batch of its own.
    most_splits = 3 * most_messages + 3
    parts = _ENVELOPE.split(body[begins.end() :], most_splits)
    headers = {line[:3]: line for line in reversed(parts[1::2]) if line and line[:3] in (b"FHS", b"BHS")}
    messages = [message for message in parts[::2] if message.strip()]
    return Batch(headers, messages, len(messages) <= most_messages and len(parts) // 2 < most_splits)
