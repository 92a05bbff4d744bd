"""The lanes of a timeline, one for each thing that was measured, and their axis."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

from tocsin.dictionary import VARIABLES, Variable
from tocsin.service.board.charts import Span, path_through, y_of
from tocsin.service.board.results import Result

_READINGS_ADJOIN = timedelta(hours=8)
_LABELS_APART = 7  # In percent of the width.
_MOST_MARKS = 300  # A monitor can send a value a minute. Past this many, a lane is a line.


class Mark(NamedTuple):
    x: float
    y: float
    result: Result
    is_labelled: bool


class Lane(NamedTuple):
    variable: Variable
    path: str
    normal: tuple[float, float] | None  # The top and the height of the reference range.
    marks: list[Mark]
    last: Result | None


def lanes_of(results: Sequence[Result], span: Span) -> list[Lane]:
    """Vital signs first."""
    by_variable = defaultdict(list)
    for result in results:
        by_variable[result.variable.name].append(result)
    names = sorted((name for name in VARIABLES if name in by_variable), key=lambda n: VARIABLES[n].kind != "vital")
    return [_lane(by_variable[name], span) for name in names]


def _lane(results: list[Result], span: Span) -> Lane:
    variable = results[0].variable
    # A retracted value is drawn where it stood, crossed out, and the line passes it by.
    placed = [(one, value) for one in results if (value := one.earlier if one.value is None else one.value) is not None]
    extent = [*(value for _, value in placed), *(variable.normal or ())] or [0]
    low, high = min(extent), max(extent)

    def y(value: float) -> float:
        return y_of(0.72 * (value - low) / (high - low or 1))  # The rest is room for the labels.

    labelled = with_room([one.time for one, _ in placed], span)
    marks = [
        Mark(span.x(one.time), y(value), one, place in labelled)
        for place, (one, value) in enumerate(placed)
        if place in labelled or one.change or len(placed) <= _MOST_MARKS
    ]
    standing = [one for one in results if one.value is not None]
    path = path_through(
        [(one.time, y(value)) for one, value in placed if one.value is not None], span, _READINGS_ADJOIN
    )
    normal = variable.normal and (y(variable.normal[1]), round(y(variable.normal[0]) - y(variable.normal[1]), 1))
    return Lane(variable, path, normal, marks, standing[-1] if standing else None)


def with_room(times: Sequence[datetime], span: Span) -> list[int]:
    """The places of the last, and of as many before it as there is room to write."""
    places: list[int] = []
    for place in reversed(range(len(times))):
        if not places or span.x(times[places[-1]]) - span.x(times[place]) >= _LABELS_APART:
            places.append(place)
    return places


def ticks_of(span: Span, zone: tzinfo) -> list[datetime]:
    """At round hours of the hospital's clocks, which may be a half or a quarter of an hour from UTC's."""
    length, quarter = span.end - span.start, timedelta(minutes=15)
    step = next(hours for hours in (1, 3, 6, 12) if length <= timedelta(hours=7 * hours))
    first = span.start.replace(minute=0, second=0, microsecond=0)
    times = filter(span.holds, (first + quarter * number for number in range(length // quarter + 5)))
    local = {time: time.replace(tzinfo=UTC).astimezone(zone) for time in times}
    return [time for time, shown in local.items() if shown.minute == 0 and shown.hour % step == 0]
