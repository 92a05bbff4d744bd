"""Records as tables, one for each kind."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, get_args, get_type_hints

import polars as pl

from tocsin.cohort.tables import TIME
from tocsin.wire.records import NotUnderstood, Record

_TYPES: dict[type, Any] = {str: pl.String, float: pl.Float64, int: pl.Int64, bool: pl.Boolean, datetime: TIME}


def _schema(kind: type) -> pl.Schema:
    return pl.Schema({name: _TYPES[(*get_args(hint), hint)[0]] for name, hint in get_type_hints(kind).items()})


SCHEMAS: dict[type, pl.Schema] = {kind: _schema(kind) for kind in get_args(Record) if kind is not NotUnderstood}


def frame_of(kind: type, records: Iterable[Record]) -> pl.DataFrame:
    return pl.DataFrame(list(map(tuple, records)), SCHEMAS[kind], orient="row")
