"""From patients' histories to their charts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from tocsin.alerting.pauses import treatment_pauses
from tocsin.cohort.hours import LOOKBACK_HOURS
from tocsin.service.live.chart import HAS_VERSIONS, KEPT, Admission, Chart, Route, packed
from tocsin.service.live.history import History
from tocsin.sources.messages.admissions import SILENCE
from tocsin.wire.records import Bed, Name, Person, Reading, Specimen, Status, StayChange

# With no word of a ward, a result may be an outpatient's, and no discharge will ever come.
_UNPLACED = timedelta(hours=LOOKBACK_HOURS)
# An admission with no result since a later one began. Its discharge was missed, or the other is a visit to theatre.
_OVERLAPPED = timedelta(hours=24)


def fill_charts(charts: Mapping[str, Chart], history: History) -> None:
    """`charts` are new ones, by patient id."""
    stays: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(dict)
    for stay in history.shard.stays.iter_rows(named=True):
        stays[stay["patient_id"]].setdefault(stay["admission_id"], []).append(stay)
    last_results = dict(history.shard.events.group_by("admission_id").agg(pl.col("time").max()).rows())
    beds, places = _beds(history), []
    for patient_id, admissions in stays.items():
        chart = charts[patient_id]
        moved_at = max((history.moved_at.get(key, datetime.min) for key in chart.keys), default=datetime.min)
        chart.admissions = list(_admissions(admissions, last_results, moved_at, beds[patient_id]))
        places += [(patient_id, one.id, n, chart.scored_until - KEPT) for n, one in enumerate(chart.admissions)]
    schema = {"patient_id": pl.String, "admission_id": pl.String, "admission": pl.Int64, "since": pl.Datetime("us")}
    placed = pl.DataFrame(places, schema, orient="row")  # type: ignore[arg-type]

    _fill_events(charts, history, placed)
    _fill_routes(charts, history, placed)
    for *pause, patient_id in treatment_pauses(history.shard).join(placed[:, :2], on="admission_id").rows():
        charts[patient_id].pauses.append(tuple(pause))
    # What the surviving record says comes last, and so stands.
    people = history.tables[Person].sort("known_at", maintain_order=True).rows()
    for key, name, number, _ in sorted(people, key=lambda person: person[0] == history.owners[person[0]]):
        chart = charts[history.owners[key]]
        chart.name, chart.record_number = name or chart.name, number or chart.record_number


def _admissions(
    stays: dict[str, list[dict[str, Any]]],
    last_results: dict[str, datetime],
    moved_at: datetime,
    beds: dict[str | None, str | None],
) -> Iterator[Admission]:
    # A clinic's visit during a stay does not end the stay.
    newest = max(stays.values(), key=lambda own: (_is_placed(own) and not own[-1]["ended_at"], own[0]["time_zero"]))
    ward_began = max((own[0]["time_zero"] for own in stays.values() if _is_placed(own)), default=datetime.min)
    for admission_id, own in stays.items():
        last_word = max(last_results.get(admission_id, datetime.min), own[-1]["time_zero"])
        if own[-1]["ended_at"]:
            lasts = None
        else:
            last_word = max(last_word, moved_at) if own is newest else last_word
            lasts = _OVERLAPPED if last_word < ward_began else SILENCE if _is_placed(own) else _UNPLACED
        yield Admission(admission_id, own, last_word, lasts, _bed(own[-1], beds))


def _is_placed(stays: list[dict[str, Any]]) -> bool:
    return any(stay["setting"] for stay in stays)


def _beds(history: History) -> dict[str, dict[str | None, str | None]]:
    """For each patient, the bed under each encounter's id. The most recent comes last, and any from a result first."""
    named = dict(history.tables[Name].select("key", "name").drop_nulls().rows())
    shown = dict(history.tables[StayChange].select("encounter", "shown_id").drop_nulls().rows())
    said = history.tables[Bed].sort(~pl.col("is_hearsay"), "known_at", maintain_order=True)
    beds: dict[str, dict[str | None, str | None]] = defaultdict(dict)
    for key, encounter, bed, bed_key in said.select("patient", "encounter", "bed", "bed_key").rows():
        own, encounter = beds[history.owners[key]], shown.get(encounter, encounter)
        own.pop(encounter, None)
        own[encounter] = bed or named.get(bed_key)
    return beds


def _bed(stay: dict[str, Any], beds: dict[str | None, str | None]) -> str | None:
    ids = (None, stay["stay_id"], stay["admission_id"], stay["admission_id"].removeprefix(f"{stay['patient_id']}/"))
    return next((bed for encounter, bed in reversed(beds.items()) if bed and encounter in ids), None)


def _fill_events(charts: Mapping[str, Chart], history: History, placed: pl.DataFrame) -> None:
    result = ["admission_id", "variable", "source_id"]
    events = history.shard.events.join(placed, on="admission_id")
    events = events.filter(
        (pl.col("time").max().over(result) >= pl.col("since"))
        & (pl.col("source_id").is_not_null() | (pl.col("time") >= pl.col("since")))
    )
    events = events.with_columns(has_versions=HAS_VERSIONS)
    events = events.sort("patient_id")
    array, first = packed(events), 0
    for count, patient_id in events["patient_id"].rle().struct.unnest().rows():
        charts[patient_id].events, first = array[first : first + count].copy(), first + count


def _fill_routes(charts: Mapping[str, Chart], history: History, placed: pl.DataFrame) -> None:
    readings = history.settled.readings.drop_nulls("time")
    last = readings.sort("time").group_by("patient", "encounter").agg(pl.col("admission_id", "placed_by_time").last())
    firsts = readings.group_by("patient", "encounter", "admission_id").agg(pl.col("time").min())
    routes = last.join(firsts, on=["patient", "encounter", "admission_id"], nulls_equal=True).join(
        placed, on="admission_id"
    )
    for route in routes.iter_rows(named=True):
        chart = charts[route["patient_id"]]
        admission = chart.admissions[route["admission"]]
        # Where time decides, a visit with no ward lets go of its readings after a day.
        is_steady = (
            not route["placed_by_time"]
            or _is_placed(admission.stays)
            or (len(chart.admissions) == 1 and not history.moved_at.keys() & chart.keys)
        )
        if admission.lasts and admission is chart.admissions[-1] and is_steady:
            chart.routes[route["patient"], route["encounter"]] = Route(route["admission"], route["time"])

    amended = history.tables[Reading].filter(pl.col("status") >= Status.CORRECTED).select("patient", "series")
    for key, entangled in [*amended.drop_nulls().rows(), *history.tables[Specimen][:, :2].rows()]:
        charts[history.owners[key]].entangled.add(entangled)
