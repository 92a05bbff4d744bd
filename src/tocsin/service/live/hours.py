"""Scoring charts: the hours that have closed since they were last scored, and the one that is running."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tocsin.alerting.pauses import PAUSES
from tocsin.alerting.policy import Resumption
from tocsin.alerting.walk import Memory
from tocsin.cohort import Shard
from tocsin.cohort.grid import Grid, build_grid
from tocsin.cohort.hours import MAX_STAY_HOURS, end_of, hour_of
from tocsin.cohort.tables import STAYS, TIME
from tocsin.models import Model
from tocsin.models.judgement import judge
from tocsin.service.live.chart import Admission, Chart, unpacked

_HOUR = timedelta(hours=1)
_STAYS = pl.Schema({**STAYS, "chart": pl.Int64(), "admission": pl.Int64(), "from": TIME, "until": TIME})


class Scored(NamedTuple):
    grid: Grid
    # What `judge` gives, with `time`, `is_closed`, the stay's ids and unit, and its `chart` and `admission` by place.
    hours: pl.DataFrame
    memories: list[dict[str, Memory]]  # For each chart.


def open_until(admission: Admission) -> datetime | None:
    """When an admission with no known end stops being scored."""
    return admission.lasts and admission.last_word + admission.lasts  # type: ignore[return-value]


def next_due(chart: Chart) -> datetime | None:
    """When the chart's next hour closes or its next stay begins. None if neither ever will."""
    due = []
    for admission in chart.admissions:
        for stay, end in _spans(admission):
            zero = stay["time_zero"]
            closes = zero + _HOUR * max(-((zero - chart.scored_until) // _HOUR), 1)
            if closes - _HOUR < end or closes - _HOUR == zero:
                due.append(zero if zero > chart.scored_until else closes)
    return min(due, default=None)


def score_charts(
    charts: Sequence[Chart], answers: Sequence[tuple[Any, ...]], model: Model, now: datetime
) -> Scored | None:
    """`answers` are pauses, each after its patient's id. None if no chart has an hour to score."""
    stays, events, numbers, pauses, memories = [], [], [], [], {}
    places = {chart.patient_id: place for place, chart in enumerate(charts)}
    for place, chart in enumerate(charts):
        for number, admission in enumerate(chart.admissions):
            # Two patients can be given the same visit number.
            own = {"admission_id": f"{place}/{admission.id}", "chart": place, "admission": number}
            memories[f"{place}/{admission.id}"] = chart.memories.get(admission.id, Memory())
            stays += [
                stay | own | {"from": chart.scored_until, "until": min(end, now)}
                for stay, end in _spans(admission)
                if stay["time_zero"] <= now and end + _HOUR >= chart.scored_until
            ]
        events.append(chart.events)
        numbers.append(len(memories) - len(chart.admissions))
        pauses += [(f"{place}/{admission_id}", *pause) for admission_id, *pause in chart.pauses]
    pauses += [(f"{places[patient_id]}/{admission_id}", *pause) for patient_id, admission_id, *pause in answers]

    table = pl.DataFrame([tuple(stay.values()) for stay in stays], _STAYS, orient="row")
    table = table.with_columns(first_hour=hour_of(pl.col("from")).clip(1), last_hour=hour_of(pl.col("until")).clip(1))
    table = table.filter(pl.col("first_hour") <= pl.col("last_hour"))
    if table.is_empty():
        return None
    together = np.concatenate(events)
    admission_of_event = np.repeat(numbers, [len(own) for own in events]) + together["admission"]
    grid = build_grid(Shard(table, unpacked(together, pl.Series(list(memories)).gather(admission_of_event))))
    judged = judge(grid, model, pl.DataFrame(pauses, PAUSES, orient="row"), Resumption(memories, now))

    of_stay = table.select("stay_id", "patient_id", "unit", "time_zero", "chart", "admission")[grid.stay_of_row]
    hours = of_stay.hstack(judged.hours).with_columns(time=end_of(pl.col("hour")))
    memories |= judged.memories
    remembered = [
        {one.id: memory for one in chart.admissions if (memory := memories[f"{place}/{one.id}"]) != Memory()}
        for place, chart in enumerate(charts)
    ]
    return Scored(grid, hours.with_columns(is_closed=pl.col("time") < now), remembered)


def _spans(admission: Admission) -> Iterator[tuple[dict[str, Any], datetime]]:
    """Each stay, with the last moment of it that is scored."""
    for stay in admission.stays:
        end = stay["ended_at"] or stay["time_zero"] + _HOUR * stay["last_hour"]
        if stay is admission.stays[-1] and (until := open_until(admission)):
            end = min(until, stay["time_zero"] + _HOUR * MAX_STAY_HOURS)
        yield stay, end
