"""When a patient last had a set of observations."""

from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from tocsin.dictionary import VARIABLES

# A temperature or a saturation alone is no set of observations.
_IS_TELLING = np.isin(list(VARIABLES), ["heart_rate", "sbp", "map"])


def last_vitals(events: NDArray[np.void], admission: int, now: datetime) -> datetime | None:
    """By what was known at `now`, so a value counts until it is retracted. `events` are packed as a chart's are."""
    events = events[
        _IS_TELLING[events["variable"]]
        & (events["admission"] == admission)
        & (events["known_at"] <= np.datetime64(now))
    ]
    if events["has_versions"].any():
        newest_first = events[np.argsort(events["known_at"], kind="stable")[::-1]]
        events = newest_first[np.unique(newest_first["result"], return_index=True)[1]]
    times = events["time"][~np.isnan(events["value"])]
    return times.max().item() if len(times) else None
