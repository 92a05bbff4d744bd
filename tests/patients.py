"""One made-up admission, with times in hours from its start."""

from functools import partial

import polars as pl
from charts import at

from tocsin.cohort import Cohort, Provenance
from tocsin.sources.assemble import assemble


def _timed(rows, *times):
    rows = [{**row, **{key: at(row[key]) for key in times if row.get(key) is not None}} for row in rows]
    return pl.DataFrame(rows, infer_schema_length=None).with_columns(admission_id=pl.lit("a")) if rows else None


def course(start, hours=96, name="Meropenem", route="IV", **more):
    return {"name": name, "route": route, "start": start, "stop": start + hours, **more}


def dose(start, name="Meropenem", route="IV", **more):
    return {"name": name, "route": route, "start": start, **more}


def culture(time, name="Blood culture", **more):
    return {"name": name, "time": time, "positive": False, **more}


def every(step, start, stop, variable, value):
    return [(hour, variable, value) for hour in range(start, stop + 1, step)]


def admission(readings=(), drugs=(), cultures=(), hours=200, **stay):
    """Readings are (hour, variable, value), with the hour it was known after them if that was later."""
    stays = _timed(
        [{"stay_id": "s", "patient_id": "p", "time_zero": 0, "ended_at": hours, **stay}],
        *("time_zero", "ended_at", "discharged_at", "comfort_care_at"),
    )
    rows = [
        {"time": time, "variable": variable, "number": float(value), "known_at": known[0] if known else time}
        for time, variable, value, *known in [*every(1, 0, hours, "heart_rate", 80), *readings]
    ]
    tables = _timed(rows, "time", "known_at"), _timed(drugs, "start", "stop"), _timed(cultures, "time")
    return Cohort(Provenance("test", "test", "as written"), [partial(assemble, "test", stays, *tables)])
