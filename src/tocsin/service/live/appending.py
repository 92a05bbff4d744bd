"""Most readings are new, and belong where the last one did. Those are added to a chart without reading it again."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import timedelta

import numpy as np
import polars as pl

from tocsin.cohort.tables import RETRACTED, conform
from tocsin.service.live.chart import KEPT, RESULT, Chart, packed
from tocsin.sources.assemble import READINGS, clean_readings
from tocsin.sources.messages.results import from_blood
from tocsin.wire.frames import SCHEMAS
from tocsin.wire.records import Specimen, Status

# Longer than this, and whether the stay is still the same one needs a closer look.
_GAP = timedelta(hours=24)

_NO_SPECIMENS = SCHEMAS[Specimen].to_frame().rename({"patient": "patient_id"})


def events_of(readings: pl.DataFrame) -> pl.DataFrame:
    """Each reading by itself, converted or rejected. `admission_id` holds its row in `readings`."""
    rows = readings.with_columns(patient_id="patient", admission_id=pl.int_range(pl.len())).drop_nulls("variable")
    if readings["specimen"].count():
        rows = from_blood(rows, _NO_SPECIMENS, [])
    return clean_readings(conform(rows, READINGS), [])


def rejections(events: pl.DataFrame) -> Counter[tuple[str, str]]:
    pairs = zip(events["variable"], events["rejected"], strict=True) if events["rejected"].count() else ()
    return Counter((variable, reason) for variable, reason in pairs if reason not in (None, RETRACTED))


def append(charts: Mapping[str, Chart], readings: pl.DataFrame, events: pl.DataFrame) -> set[str]:
    """Add what can be added to the charts, which are by key. Returns the keys whose records must be read again."""
    rows: dict[str, list[int]] = defaultdict(list)
    admissions, unsettled = np.zeros(readings.height, np.uint16), set()
    columns = readings.select("patient", "encounter", "time", "status", "series", "specimen_key", RESULT)
    for row, (key, encounter, time, status, series, specimen, _) in enumerate(columns.rows()):
        chart = charts.get(key)
        route = chart.routes.get((key, encounter)) if chart else None
        if (
            chart
            and route
            and status < Status.CORRECTED
            and chart.entangled.isdisjoint((series, specimen))
            and max(route.first_time, chart.scored_until - KEPT) <= time
            and time <= chart.admissions[route.admission].last_word + _GAP
        ):
            rows[key].append(row)
            admissions[row] = route.admission
        else:
            unsettled.add(key)

    results, origin = columns[:, -1].to_numpy(), events["admission_id"].cast(pl.Int64).to_numpy()
    new = packed(events.with_columns(admission=admissions[origin], has_versions=False))
    event_of_row = np.full(readings.height, -1)
    event_of_row[origin] = np.arange(len(origin))
    for key in rows.keys() - unsettled:
        chart, own = charts[key], set(results[rows[key]].tolist())
        if len(own) < len(rows[key]) or not own.isdisjoint(chart.events["result"].tolist()):
            unsettled.add(key)
            continue
        added = new[[event for event in event_of_row[rows[key]] if event >= 0]]
        chart.events = np.concatenate([chart.events, added])
        if len(added):
            admission = chart.admissions[-1]
            admission.last_word = max(admission.last_word, added["time"].max().item())
    return unsettled
