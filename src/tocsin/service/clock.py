"""The service's clock. Times are UTC with no zone attached, as everywhere in a cohort."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

TICK = timedelta(microseconds=1)


def wall_time() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def iso(time: datetime) -> str:
    return f"{time.isoformat()}Z"


class LiveClock:
    """Never shows the same moment twice, so that messages have an order and none arrives in an hour that has closed."""

    is_replay = False

    def __init__(self, source: Callable[[], datetime] = wall_time) -> None:
        self._source, self._last = source, datetime.min
        self._lock = threading.Lock()

    def now(self) -> datetime:
        with self._lock:
            self._last = max(self._source(), self._last + TICK)
            return self._last


class FeedClock:
    """In replay mode the feed says what time it is."""

    is_replay = True

    def __init__(self, time: datetime = datetime(1800, 1, 1)) -> None:
        self.time = time

    def now(self) -> datetime:
        return self.time


ServiceClock = LiveClock | FeedClock
