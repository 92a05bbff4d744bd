"""The answers to a message, in the sender's own separators and version.

Headers are read here as Latin-1 and without the parser, so that a message which is at fault still gets a proper
answer, and what is echoed is the same bytes in any character set.
"""

import re
import secrets
from datetime import datetime
from enum import Enum
from typing import NamedTuple

_HEADER = re.compile(r"(?:MSH|FHS|BHS)([^\w\s\0-\x1f])([^\w\s\0-\x1f]{4,5}?)(?:\1[^\r\n]*|(?![^\r\n]))")
_CONTROL = re.compile(r"[\0-\x1f]")
_HEADER_BYTES, _MSA_3_CHARACTERS = 4096, 80
_USUAL, _VERSION = "MSH|^~\\&", "2.5.1"


class Verdict(Enum):
    """The application's code, the commit code of enhanced mode, and the entry in HL7's table of errors."""

    ACCEPTED = ("AA", "CA", "0", "Message accepted")
    MALFORMED = ("AE", "CE", "207", "Application error")
    UNSUPPORTED = ("AR", "CR", "200", "Unsupported message type")
    TRY_AGAIN = ("AR", "CE", "206", "Application record locked")


class Header(NamedTuple):
    fields: list[str]  # By number, as written.

    @classmethod
    def of(cls, message: bytes) -> Header:
        """An empty one, if the message has none that can be read."""
        found = _HEADER.match(message[:_HEADER_BYTES].decode("latin-1").lstrip("\xef\xbb\xbf\x0b\r\n\t "))
        is_valid = found and len(set(found[1] + found[2])) == 1 + len(found[2])
        line = _CONTROL.sub("", found[0]) if found and is_valid else _USUAL
        return cls([line[:3], line[3], *line[4:].split(line[3])])

    def field(self, number: int) -> str:
        return self.fields[number] if number < len(self.fields) else ""

    def component(self, number: int, position: int = 1) -> str:
        return "".join(self.field(number).split(self.field(2)[0])[position - 1 : position]).strip()

    @property
    def kind(self) -> str:
        return self.component(9)

    @property
    def is_enhanced(self) -> bool:
        return any(self.component(number) in ("AL", "NE", "ER", "SU") for number in (15, 16))

    def is_before(self, *version: int) -> bool:
        own = tuple(map(int, re.findall(r"[0-9]{1,3}", self.component(12))))
        return bool(own) and own < version

    def escaped(self, text: str) -> str:
        marks, escape = self.field(1) + self.field(2), self.field(2)[2]
        escapes = {ord(mark): f"{escape}{letter}{escape}" for mark, letter in zip(marks, "FSRETP", strict=False)}
        return _CONTROL.sub(" ", text).encode("ascii", "replace").decode().translate(escapes)

    def segment(self, *fields: str) -> bytes:
        return f"{self.field(1).join(fields).rstrip(self.field(1))}\r".encode("latin-1")

    def reply(self, name: str, now: datetime, *later_fields: str) -> bytes:
        """The sender and the receiver change places."""
        parties = (self.field(5) or "TOCSIN", self.field(6), self.field(3), self.field(4))
        return self.segment(name, self.field(2), *parties, f"{now:%Y%m%d%H%M%S}+0000", "", *later_fields)


def codes_wanted(header: Header, verdict: Verdict) -> list[str]:
    """In enhanced mode MSH-15 says when to tell of the commit, and MSH-16 when to tell of the outcome."""
    outcome, commit = verdict.value[:2]
    if header.kind == "ACK":
        return []
    if not header.is_enhanced:
        return [outcome]
    conditions = ("AL", "SU" if verdict is Verdict.ACCEPTED else "ER")
    codes = [code for code, number in ((commit, 15), (outcome, 16)) if header.component(number) in conditions]
    # A message that is turned down at the commit has no outcome to follow.
    return codes if verdict is Verdict.ACCEPTED else codes[:1]


def acknowledgements(header: Header, verdict: Verdict, text: str, now: datetime) -> list[bytes]:
    """None, one or two. `now` is in UTC."""
    kind = ["ACK", header.component(9, 2), "" if header.is_before(2, 3, 1) else "ACK"]
    caret, never = header.field(2)[0], "NE" if header.is_enhanced else ""
    later = (header.field(11) or "P", header.field(12) or _VERSION, "", "", never, never, "", header.field(18))
    return [
        header.reply("MSH", now, caret.join(kind).rstrip(caret), _control_id(), *later)
        + header.segment("MSA", code, header.field(10), header.escaped(text[:_MSA_3_CHARACTERS]))
        + (b"" if verdict is Verdict.ACCEPTED else _error(header, verdict, header.escaped(text)))
        for code in codes_wanted(header, verdict)
    ]


def batch_acknowledgement(headers: dict[bytes, bytes], answers: list[bytes], now: datetime) -> bytes:
    """A batch is answered by a batch, whose twelfth field names it."""
    batch = Header.of(headers.get(b"BHS") or headers[b"FHS"])
    opening = batch.reply("BHS", now, "", "", _control_id(), batch.field(11))
    whole = b"".join([opening, *answers, batch.segment("BTS", str(len(answers)))])
    if b"FHS" not in headers:
        return whole
    file = Header.of(headers[b"FHS"])
    return file.reply("FHS", now, "", "", _control_id(), file.field(11)) + whole + file.segment("FTS", "1")


def _error(header: Header, verdict: Verdict, cause: str) -> bytes:
    caret, ampersand, (number, name) = header.field(2)[0], header.field(2)[3], verdict.value[2:]
    if header.is_before(2, 5):
        return header.segment("ERR", 3 * caret + ampersand.join([number, cause, "HL70357"]))
    return header.segment("ERR", "", "", caret.join([number, name, "HL70357"]), "E", "", "", "", cause)


def _control_id() -> str:
    return secrets.token_hex(10)
