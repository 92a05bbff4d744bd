"""Times as FHIR and HL7 v2 write them, put on one clock."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

from tocsin.wire.records import MalformedError

# HL7 v2 writes the same parts as FHIR, without the punctuation, so one pattern reads both.
_TIME = re.compile(
    r"(\d{4})-?(\d\d)-?(\d\d)(?:[T ]?(\d\d)(?::?(\d\d)(?::?(\d\d)([.,]\d+)?)?)?)? ?(Z|[-+]\d\d:?\d\d)?", re.ASCII
)
_YEAR_OR_MONTH = re.compile(r"([12]\d{3})(?:-?(0[1-9]|1[0-2]))?", re.ASCII)

CLOCKS_DIFFER = timedelta(minutes=10)
_YEARS = range(1800, 3000)
_TO_END_OF_DAY = timedelta(days=1, seconds=-1)


@dataclass
class Clock:
    """Gives times without a zone attached: in UTC if their zone is known, and else as written."""

    zone: tzinfo | None = None  # Of times that state none.
    now: Callable[[], datetime] | None = None  # Of a live feed.
    saw_zoned: bool = False
    saw_unzoned: bool = False

    def read(self, text: str | None, field: str, sender_zone: tzinfo | None = None) -> datetime | None:
        """A date alone is its midnight. A year or month alone is too vague to be a time."""
        if not text or _YEAR_OR_MONTH.fullmatch(text):
            return None
        try:
            written = _parse(text)
        except ValueError as error:
            raise MalformedError(f"{field} is not a valid time") from error
        zone = written.tzinfo or sender_zone or self.zone
        if not is_date_only(text):
            self.saw_zoned |= zone is not None
            self.saw_unzoned |= zone is None
        if zone is None:
            return written
        # Where the clocks change, take the later reading unless it is yet to come, so that nothing is seen early.
        earlier, later = sorted(
            written.replace(tzinfo=zone, fold=n).astimezone(UTC).replace(tzinfo=None) for n in (0, 1)
        )
        return earlier if earlier != later and self.now and later > self.now() + CLOCKS_DIFFER else later

    def latest(self, text: str | None, field: str, sender_zone: tzinfo | None = None) -> datetime | None:
        """The same, but a date alone is the end of that day."""
        time = self.read(text, field, sender_zone)
        return time + _TO_END_OF_DAY if time and is_date_only(text) else time


def is_date_only(text: str | None) -> bool:
    parts = _TIME.fullmatch(text or "")
    return parts is not None and parts[4] is None


def zone_of(text: str | None) -> tzinfo | None:
    """The offset of a time that `Clock.read` has accepted."""
    return _parse(text).tzinfo if text and _TIME.fullmatch(text) else None


def birth_date(text: str | None) -> datetime | None:
    """De-identified data often gives only the year. A date that cannot be read costs the age and nothing more."""
    if vague := _YEAR_OR_MONTH.fullmatch(text or ""):
        return datetime(int(vague[1]), int(vague[2] or 7), 1)
    try:
        return _parse(text or "").replace(tzinfo=None)
    except ValueError:
        return None


@lru_cache(maxsize=1024)
def _parse(text: str) -> datetime:
    parts = _TIME.fullmatch(text)
    if parts is None or int(parts[1]) not in _YEARS:
        raise ValueError("not a time")
    year, month, day, hour, minute, second = (int(part or 0) for part in parts.groups()[:6])
    if (hour, minute, second) > (24, 0, 0) or minute > 59 or second > 60:
        raise ValueError("not a time of day")
    zone: tzinfo | None = UTC if parts[8] == "Z" else None
    if parts[8] and zone is None:
        offset = timedelta(hours=int(parts[8][1:3]), minutes=int(parts[8][-2:]))
        zone = timezone(-offset if parts[8][0] == "-" else offset)
    seconds = second + float((parts[7] or "0").replace(",", "."))
    return datetime(year, month, day, tzinfo=zone) + timedelta(hours=hour, minutes=minute, seconds=seconds)
