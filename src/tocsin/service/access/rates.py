"""Limits on how often something may be done."""

import math
import time
from collections import OrderedDict
from collections.abc import Hashable

_MOST_KEYS = 20_000


class Allowance:
    """A token bucket for each key. For use from one thread."""

    def __init__(self, at_once: int, per_second: float) -> None:
        self._at_once, self._per_second = at_once, per_second
        self._left: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()

    def take(self, key: Hashable) -> int:
        """Returns 0 if it may be done now, or else the seconds to wait."""
        now = time.monotonic()
        left, then = self._left.pop(key, (self._at_once, now))
        left = min(self._at_once, left + (now - then) * self._per_second)
        self._left[key] = (left - 1 if left >= 1 else left, now)
        if len(self._left) > _MOST_KEYS:
            self._left.popitem(last=False)
        return 0 if left >= 1 else math.ceil((1 - left) / self._per_second)

    def give_back(self, key: Hashable) -> None:
        if key in self._left:
            left, then = self._left[key]
            self._left[key] = (left + 1, then)
