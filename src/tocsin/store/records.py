"""Records as the database keeps them. Fields go by name, so a later version can add one."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

import orjson
import polars as pl

from tocsin.cohort.tables import TIME
from tocsin.wire.frames import SCHEMAS
from tocsin.wire.records import Record

END_OF_TIME = datetime(9999, 1, 1)

_KINDS = {kind.__name__: kind for kind in SCHEMAS}


def encode(records: Iterable[Record]) -> str:
    filled = ({name: value for name, value in zip(r._fields, r, strict=True) if value is not None} for r in records)
    return b"\n".join(map(orjson.dumps, filled)).decode()


def decode(rows: Iterable[tuple[str, str]]) -> dict[type, pl.DataFrame]:
    """From each row's kind and body, a table for each kind that is among them."""
    bodies: dict[type, list[str]] = defaultdict(list)
    for kind, body in rows:
        bodies[_KINDS[kind]].append(body)
    return {kind: _table(SCHEMAS[kind], "\n".join(parts)) for kind, parts in bodies.items()}


def _table(schema: pl.Schema, lines: str) -> pl.DataFrame:
    times = [name for name, kind in schema.items() if kind == TIME]
    written = pl.read_ndjson(lines.encode(), schema={**schema, **dict.fromkeys(times, pl.String)})
    return written.with_columns(pl.col(times).str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us"))
