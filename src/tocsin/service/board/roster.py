"""Whom a caller may see, in which unit, and how urgently."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from tocsin.service.access.callers import Caller
from tocsin.service.alerts.life_cycle import IS_PENDING, Alert, find_alerts
from tocsin.service.alerts.states import OPEN
from tocsin.service.census import Occupant, Standing
from tocsin.service.core import Service
from tocsin.service.visibility import Visibility

URGENCIES = ("escalated", "alert", "high", "indeterminate", "stale", "low")

_LOADING = Standing("stale", "the charts are still loading; go by the chart", True)
_NOT_LOADED = "this patient's chart is not loaded; go by the chart"


@dataclass(frozen=True, slots=True)
class Entry:
    occupant: Occupant
    standing: Standing
    pending: Alert | None  # Open, or with a reminder to come.
    is_live: bool

    @property
    def alert(self) -> Alert | None:
        """The one that waits for an answer."""
        return self.pending if self.pending and self.pending["state"] in OPEN else None

    @property
    def urgency(self) -> str:
        if alert := self.alert:
            return "escalated" if alert["escalated_at"] else "alert"
        return self.standing.status

    @property
    def units(self) -> set[str]:
        """After a move to a shadow unit, an alert stays on the board of the team that was told."""
        return {self.occupant.unit, self.pending["unit"]} if self.pending else {self.occupant.unit}


class Roster:
    def __init__(self, service: Service, connection: sa.Connection, caller: Caller) -> None:
        self._service, self._caller = service, caller
        self.visibility = Visibility(connection, caller)
        self.units, self.is_complete = self.visibility.units, service.census.is_complete
        self._pending = {(one["patient_id"], one["admission_id"]): one for one in find_alerts(connection, IS_PENDING)}
        present, told = service.census.occupants(), {patient_id for patient_id, _ in self._pending}
        found = {(one.patient_id, one.admission_id) for one in present if one.patient_id in told}
        # An alert is in sight even while its patient's chart is not, as just after a restart.
        absent = [_known_only_by(alert) for key, alert in self._pending.items() if key not in found]
        self._occupants = present + absent
        # A unit that was never set up is otherwise made anew for each of its beds.
        self.units.update({name: self.units[name] for name in {one.unit for one in self._occupants}})

    def shows(self, unit: str) -> bool:
        return self._caller.is_admin or self.units[unit].is_live

    def everyone(self) -> list[Entry]:
        return self._entries(self._occupants)

    def of_patient(self, patient_id: str) -> list[Entry]:
        return self._entries(one for one in self._occupants if one.patient_id == patient_id)

    def of_unit(self, unit: str) -> list[Entry]:
        told = {patient_id for (patient_id, _), alert in self._pending.items() if alert["unit"] == unit}
        near = self._entries(one for one in self._occupants if one.unit == unit or one.patient_id in told)
        return [entry for entry in near if unit in entry.units] if self.shows(unit) else []

    def counts(self, entries: Iterable[Entry]) -> dict[str, Counter[str]]:
        """Of each urgency, by unit. Live units come first, and are there even when empty."""
        counts = defaultdict[str, Counter[str]](Counter, {n: Counter() for n, u in self.units.items() if u.is_live})
        for entry in entries:
            for unit in entry.units:
                counts[unit][entry.urgency] += 1
        names = sorted(filter(self.shows, counts), key=lambda name: (not self.units[name].is_live, _natural(name)))
        return {name: counts[name] for name in names}

    def _entries(self, occupants: Iterable[Occupant]) -> list[Entry]:
        entries = []
        for one in occupants:
            if self.visibility.allows(one.patient_id, one.unit):
                standing = self._service.census.standing(one)
                if not self.is_complete:
                    standing = _LOADING if standing.status == "low" else standing._replace(is_stale=True)
                pending = self._pending.get((one.patient_id, one.admission_id))
                entries.append(Entry(one, standing, pending, self.visibility.is_live(one.patient_id, one.unit)))
        return entries


def by_urgency(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=_rank)


def _rank(entry: Entry) -> tuple[Any, ...]:
    """The longest wait first, then the highest risk. The rest go by bed, so that they keep still."""
    one, alert, urgency = entry.occupant, entry.alert, entry.urgency
    waiting_since = alert["raised_at"] if alert else datetime.max
    risk = (one.paused_for is not None, -(one.risk or 0)) if urgency == "high" else (False, 0)
    place = _natural(one.unit), _natural(one.bed or ""), one.patient_id
    return not entry.is_live, URGENCIES.index(urgency), waiting_since, risk, place


def _natural(name: str) -> str:
    """Bed 2 comes before bed 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(8), name.casefold())


def _known_only_by(alert: Alert) -> Occupant:
    known = {name: alert[name] for name in ("patient_id", "admission_id", "stay_id", "unit")}
    return Occupant(**known, status="indeterminate", reason=_NOT_LOADED, closes_at=alert["time"])
