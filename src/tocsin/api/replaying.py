"""Playing a cohort into a running service."""

import os
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from tocsin.api.arguments import Data, Location, read
from tocsin.api.losses import reporting_losses
from tocsin.errors import InputError
from tocsin.service.replay.admissions import Beds
from tocsin.service.replay.delivery import Delivery
from tocsin.service.replay.stream import first_patients, messages, paced
from tocsin.sources import ReadOptions

_SLOWEST, _FASTEST = 1 / 10_000, 10_000


@dataclass(frozen=True)
class Replay:
    stays: int
    messages: int
    refusals: dict[str, int]  # How many messages the service refused for each cause, the commonest first.
    seconds: float

    @property
    def refused(self) -> int:
        return sum(self.refusals.values())


def replay(
    data: Data,
    to: str,
    *,
    token: str | None = None,
    speed: float | None = None,
    stays: int | None = None,
    ca_file: Location | None = None,
    beds: Beds | None = None,
    **reading: Unpack[ReadOptions],
) -> Replay:
    """Send a cohort to a service in replay mode: as FHIR to an http or https URL, or HL7 v2 to an mllp or mllps one.

    `speed` is in simulated hours a second, and `stays` keeps those of so many patients. `beds` gives a stay's id a
    name and a bed. The default `token` is TOCSIN_TOKEN.
    """
    if speed is not None and not _SLOWEST <= speed <= _FASTEST:
        raise InputError(f"--speed must be from {_SLOWEST} to {_FASTEST:,} hours a second, not {speed}.")
    if stays is not None and stays < 1:
        raise InputError(f"--stays must be at least 1, not {stays}.")
    delivery = Delivery(to, token or os.environ.get("TOCSIN_TOKEN"), Path(ca_file) if ca_file else None)
    heights: list[int] = []
    with closing(delivery.sender):
        cohort = read(data, reading)
        cohort = first_patients(cohort, stays) if stays else cohort
        began = time.monotonic()
        with reporting_losses(cohort.watched(lambda shard: shard.stays.height, heights.append)) as counted:
            stream = messages(counted, delivery.sender.form, beds, speed)
            answers = Counter(map(delivery.deliver, paced(stream, speed) if speed else stream))
    refusals = {cause: times for cause, times in answers.most_common() if cause is not None}
    return Replay(sum(heights), answers.total(), refusals, time.monotonic() - began)
