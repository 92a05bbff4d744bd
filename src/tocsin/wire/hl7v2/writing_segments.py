"""Segments and messages, written as HL7 v2.5.1 with the usual separators."""

from datetime import date, datetime
from decimal import Decimal

from tocsin.wire.updates import digest

Component = str | int | float | date | None
Field = Component | tuple[Component, ...]

# Control characters would end a segment, or an MLLP frame.
_ESCAPES = {
    **{code: f"\\X{code:02X}\\" for code in range(0x20)},
    **{ord(mark): f"\\{letter}\\" for mark, letter in zip("|^~\\&", "FSRET", strict=True)},
}


def segment(name: str, fields: dict[int, Field]) -> str:
    """`fields` are by number. All text is escaped here."""
    written = [name, *[""] * max(fields)]
    for number, field in fields.items():
        written[number] = "^".join(map(_text, field)).rstrip("^") if isinstance(field, tuple) else _text(field)
    return "|".join(written).rstrip("|")


def message(kind: str, moment: datetime, segments: list[str]) -> str:
    """The control id comes from the contents, so a message that is written again is the same message."""
    body, sent_at = "".join(f"{line}\r" for line in segments), _text(moment)
    return f"MSH|^~\\&|TOCSIN-REPLAY||||{sent_at}||{kind}|{digest(sent_at + body)}|P|2.5.1||||||UNICODE UTF-8\r{body}"


def _text(component: Component) -> str:
    match component:
        case None:
            return ""
        case str():
            return component.translate(_ESCAPES)
        case datetime():
            fraction = f".{component.microsecond:06}".rstrip(".0")
            return f"{component:%Y%m%d%H%M%S}{fraction}+0000"
        case date():
            return f"{component:%Y%m%d}"
        case _:
            # The shortest digits that give the same number back, without an exponent, which HL7 does not have.
            return f"{Decimal(repr(component)):f}".removesuffix(".0")
