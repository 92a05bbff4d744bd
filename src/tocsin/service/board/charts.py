"""The geometry of the charts, in percent from the left and from the top. The templates draw it as SVG."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from tocsin.service.board.scale import Scale

_MARGIN = 10  # Above and below, so that no mark is cut off.
_HOURS_ADJOIN = timedelta(minutes=90)


class Span(NamedTuple):
    start: datetime
    end: datetime

    def x(self, time: datetime) -> float:
        return round(min(max((time - self.start) / (self.end - self.start), 0), 1) * 100, 2)

    def holds(self, time: datetime) -> bool:
        return self.start <= time <= self.end


class Hour(NamedTuple):
    time: datetime
    risk: float | None
    status: str


class Trend(NamedTuple):
    path: str
    unknown: str  # A path along the foot of the hours that have no usable score.
    end: tuple[float, float] | None  # None if the last hour has none.
    words: str  # For those who do not see it.


def y_of(height: float) -> float:
    return round(100 - _MARGIN - height * (100 - 2 * _MARGIN), 1)


def path_through(points: Sequence[tuple[datetime, float]], span: Span, longest_gap: timedelta) -> str:
    """Each point is a time and a y. The line breaks at a longer gap, and a point by itself is a dot."""
    times = [datetime.min, *(time for time, _ in points)]
    return "".join(
        f"L{span.x(time)} {y}" if time - before <= longest_gap else f"M{span.x(time)} {y}h0"
        for (before, time), (_, y) in zip(pairwise(times), points, strict=True)
    )


def trend_of(hours: Iterable[Hour], scale: Scale, span: Span) -> Trend:
    """The hours are in order of time."""
    known, unknown = [], []
    for time, risk, status in hours:
        if risk is not None and status in ("low", "high"):
            known.append((time, risk))
        else:
            unknown.append(time)
    points = [(time, y_of(scale.height(risk))) for time, risk in known]
    is_current = bool(points) and points[-1][0] > max(unknown, default=datetime.min)
    return Trend(
        path_through(points, span, _HOURS_ADJOIN),
        "".join(f"M{span.x(time - timedelta(hours=1))} 94H{span.x(time)}" for time in unknown),
        (span.x(points[-1][0]), points[-1][1]) if is_current else None,
        f"from {scale.amount(known[0][1])} to {scale.amount(known[-1][1])}" if known else "no scores",
    )
