"""One made-up admission, for tests of the definitions. Times are hours from START, which is 08:00 on day 1."""

import polars as pl
from charts import at

from tocsin.clinical.sepsis.definition import definition_from, load_definition
from tocsin.sources.assemble import assemble


def frame(rows, times):
    timed = [
        {key: at(cell) if key in times and cell is not None else cell for key, cell in row.items()} for row in rows
    ]
    return pl.DataFrame(timed, infer_schema_length=None).with_columns(admission_id=pl.lit("a")) if rows else None


def admission(values=(), codes=(), drugs=(), cultures=(), stays=((0, 900),), **facts):
    """`values` are (hour, variable, number), `stays` are (start, end) or (start, end, unit)."""
    listed = [
        {"stay_id": f"s{n}", "patient_id": "p", **dict(zip(["time_zero", "ended_at", "unit"], stay, strict=False))}
        | facts
        for n, stay in enumerate(stays)
    ]
    readings = [{"time": hour, "variable": name, "number": float(number)} for hour, name, number in values]
    return assemble(
        "test",
        frame(listed, ["time_zero", "ended_at", "admitted_at", "discharged_at", "comfort_care_at"]),
        frame(readings, ["time"]),
        frame(drugs, ["start", "stop"]),
        frame(cultures, ["time"]),
        frame([{"system": "icd9" if code[0].isdigit() else "icd10", "code": code} for code in codes], []),
    )


def labels(name, shard, **changes):
    return definition_from(load_definition(name).model_dump() | changes, "test").label(shard).to_dicts()
