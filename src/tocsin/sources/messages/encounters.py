"""What was said of an encounter, in any order, becomes an admission and its stays."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

from tocsin.wire.codes import kind_of
from tocsin.wire.records import StayChange, Step
from tocsin.wire.updates import OUTSIDE

# An emergency visit is part of an admission that begins this soon after its end or, if it has none, its start.
_ADMITTED_AFTER_LEAVING, _ADMITTED_AFTER_ARRIVING = timedelta(hours=6), timedelta(hours=48)


class Place(NamedTuple):
    setting: str | None
    unit: str | None
    stay_id: str | None = None  # If the stay is an encounter of its own.


@dataclass
class Encounter:
    key: str
    id: str
    part_of: str | None = None
    start: datetime | None = None
    end: datetime | None = None
    disposition: str | None = None
    site: str | None = None
    first_place: Place | None = None
    moves: list[tuple[datetime, Place]] = field(default_factory=list)
    is_cancelled: bool = False
    parts: list[Encounter] = field(default_factory=list)

    @property
    def is_outpatient(self) -> bool:
        return not self.parts and self.settings == {"outpatient"}

    @property
    def settings(self) -> set[str | None]:
        return {place and place.setting for place in (self.first_place, *(place for _, place in self.moves))}

    @property
    def opens(self) -> datetime | None:
        times = [self.start, *(time for time, _ in self.moves), *(part.opens for part in self.parts)]
        return min(filter(None, times), default=None)

    @property
    def closes(self) -> datetime | None:
        return self.end and max(filter(None, [self.end, *(part.end for part in self.parts)]))

    def place_at(self, time: datetime) -> Place:
        for part in sorted(self.parts, key=lambda part: (part.opens or datetime.min, part.id), reverse=True):
            if part.opens and part.opens <= time < (part.end or self._move_after(part.opens)):
                return part.place_at(part.opens)._replace(stay_id=part.id)
        earlier = [place for moved_at, place in self.moves if moved_at <= time]
        return earlier[-1] if earlier else self.first_place or Place(None, None)

    def _move_after(self, time: datetime) -> datetime:
        return min((moved_at for moved_at, _ in self.moves if moved_at > time), default=datetime.max)

    def stays(self, opens: datetime) -> Iterator[tuple[str, datetime, datetime | None, Place]]:
        """Id, start, end and place. A change of unit or setting opens a new one; a change of bed does not."""
        closes = self.closes
        changes = [*(time for time, _ in self.moves), *(time for p in self.parts for time in (p.opens, p.end))]
        times = sorted({opens, *(time for time in changes if time and opens < time < (closes or datetime.max))})
        starts = [(next(run), place) for place, run in groupby(times, self.place_at)]
        used: dict[str, int] = defaultdict(int)
        for (start, place), end in zip(starts, [*(start for start, _ in starts[1:]), closes], strict=True):
            if place.unit == OUTSIDE:
                continue
            name = place.stay_id or self.id
            used[name] += 1
            yield name if used[name] == 1 else f"{name}_{used[name]}", start, end, place


def admissions_of(changes: Iterable[StayChange]) -> dict[str, Encounter]:
    """For each of a patient's encounters, the admission that it is or is part of. `changes` come by `known_at`."""
    by_key: dict[str, list[StayChange]] = defaultdict(list)
    for change in changes:
        by_key[change.encounter or ""].append(change)
    folded = (_fold(key, history) for key, history in by_key.items())
    encounters = {encounter.key: encounter for encounter in folded if not encounter.is_cancelled}
    _join_emergency_visits(list(encounters.values()))
    admissions = {key: _whole(encounter, encounters) for key, encounter in encounters.items()}
    for key, whole in admissions.items():
        if whole.key != key:
            whole.parts.append(encounters[key])
    return admissions


def _join_emergency_visits(encounters: list[Encounter]) -> None:
    """Many hospitals give the ward a new visit number, and the model must not start there with an empty chart."""
    wholes = sorted((one.opens, n, one) for n, one in enumerate(encounters) if one.opens and not one.part_of)
    for (arrived, _, visit), (admitted, _, admission) in pairwise(one for one in wholes if not one[2].is_outpatient):
        at_latest = visit.end + _ADMITTED_AFTER_LEAVING if visit.end else arrived + _ADMITTED_AFTER_ARRIVING
        if visit.settings == {"ed"} and admission.settings <= {"ward", "icu"} and admitted <= at_latest:
            visit.part_of, visit.end = admission.key, max(visit.end or admitted, admitted)


def _whole(encounter: Encounter, encounters: dict[str, Encounter]) -> Encounter:
    whole, seen = encounter, set()
    while whole.part_of in encounters:
        if whole.key in seen:
            return encounter
        seen.add(whole.key)
        whole = encounters[whole.part_of]
    return whole


def _fold(key: str, history: list[StayChange]) -> Encounter:
    last = history[-1]
    encounter = Encounter(key, last.shown_id or key, last.part_of)
    for change in history:
        if change.restates and change.known_at != last.known_at:
            continue
        # A name that differed only in blanks would be another unit, which looks the same and is in shadow mode.
        unit = re.sub(r"[\s\x00-\x1f]+", " ", change.unit or "").strip() or None
        by_name = None if change.setting == "icu" else kind_of(unit, "unit_setting")
        place = Place(by_name or change.setting, unit)
        encounter.site = encounter.site or change.site
        match change.step:
            case Step.ADMIT:
                encounter.start = min(filter(None, [encounter.start, change.time]), default=None)
                if encounter.first_place in (None, Place(None, None)):
                    encounter.first_place = place
            case Step.MOVE if change.time and any(place) and (change.time, place) not in encounter.moves:
                encounter.moves.append((change.time, place))
                encounter.is_cancelled = False
                # Discharged from the emergency department, and admitted under the same number.
                if encounter.end and change.time >= encounter.end:
                    encounter.end = encounter.disposition = None
            case Step.MOVE if not change.time and not (encounter.first_place and encounter.first_place.unit):
                encounter.first_place = place
            case Step.UPDATE if change.time and not encounter.end:
                if encounter.place_at(datetime.max).unit != place.unit:
                    encounter.moves.append((change.time, place))
            case Step.DISCHARGE:
                encounter.end, encounter.disposition = change.time, change.disposition or encounter.disposition
            case Step.UNDO_MOVE:
                del encounter.moves[-1:]
            case Step.UNDO_DISCHARGE:
                encounter.end = encounter.disposition = None
            case Step.UNDO_ADMIT:
                # Cancelling an admission from the emergency department leaves the patient there.
                before = list(takewhile(lambda move: move[1].setting == "ed", encounter.moves))
                if 0 < len(before) < len(encounter.moves):
                    encounter.moves = before
                else:
                    encounter = Encounter(key, encounter.id, is_cancelled=True)
    encounter.moves.sort(key=lambda move: move[0])
    return encounter
