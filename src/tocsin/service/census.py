"""Who is in hospital, and how each is doing at this moment. The scorer writes it; pages and interfaces read it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from tocsin.service.clock import ServiceClock

NO_UNIT = "No unit"

# How long a patient may go without vital signs before a low risk says nothing about now.
STALE_AFTER = {"icu": timedelta(hours=4), "ed": timedelta(hours=4), None: timedelta(hours=12)}

_SCORER_IS_LATE = timedelta(minutes=5)


def stale_after(setting: str | None) -> timedelta:
    return STALE_AFTER.get(setting, STALE_AFTER[None])


def are_too_old(vitals_at: datetime | None, now: datetime, setting: str | None) -> bool:
    return vitals_at is None or now - vitals_at > stale_after(setting)


@dataclass(frozen=True, slots=True)
class Occupant:
    """One admission, with the provisional score of its running hour."""

    patient_id: str
    admission_id: str
    stay_id: str
    unit: str
    status: str  # As the model has it. Show `Census.standing`, which knows about stale data.
    reason: str | None  # What drives a high risk, or why the hour is indeterminate.
    closes_at: datetime
    hour: int | None = None  # This and `risk` are None if the patient's records cannot be read.
    risk: float | None = None
    news2: int | None = None
    vitals_at: datetime | None = None  # When a pulse or a blood pressure was last measured.
    has_future_results: bool = False
    paused_for: str | None = None
    paused_until: datetime | None = None
    name: str | None = None
    record_number: str | None = None
    bed: str | None = None
    setting: str | None = None
    age: float | None = None
    sex: str | None = None


class Standing(NamedTuple):
    status: str  # high, indeterminate, stale or low.
    reason: str | None
    is_stale: bool  # Also where the status is high or indeterminate.


class Census:
    def __init__(self, clock: ServiceClock, silent_after: timedelta) -> None:
        self._clock, self._silent_after = clock, silent_after
        self.by_patient: dict[str, list[Occupant]] = {}  # A list is replaced, never changed, so readers need no lock.
        self.last_result_at: datetime | None = None  # When the feed last brought one.
        self.is_complete = False  # False while the charts are being loaded.

    def occupants(self) -> list[Occupant]:
        return [occupant for own in list(self.by_patient.values()) for occupant in own]

    def find(self, patient_id: str, admission_id: str) -> Occupant | None:
        return next((one for one in self.by_patient.get(patient_id, []) if one.admission_id == admission_id), None)

    @property
    def is_feed_silent(self) -> bool:
        return self.last_result_at is None or self._clock.now() - self.last_result_at > self._silent_after

    def standing(self, occupant: Occupant) -> Standing:
        """Old data never shows as low risk."""
        now, limit = self._clock.now(), stale_after(occupant.setting)
        causes = {
            "scoring has stopped; go by the chart": now - occupant.closes_at > _SCORER_IS_LATE,
            f"no vital signs in the last {limit // timedelta(hours=1)} hours; take a set of observations": (
                are_too_old(occupant.vitals_at, now, occupant.setting)
            ),
            "results are dated in the future, by a wrong clock or zone; go by the chart": occupant.has_future_results,
            "no results are arriving from the hospital's systems; go by the chart": self.is_feed_silent,
        }
        cause = next((cause for cause, applies in causes.items() if applies), None)
        if cause and occupant.status == "low":
            return Standing("stale", cause, True)
        return Standing(occupant.status, occupant.reason, cause is not None)
