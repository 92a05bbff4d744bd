"""What the tests of FHIR and HL7 v2 share."""

from datetime import datetime

import polars as pl

from tocsin.cohort.versions import final, standing
from tocsin.sources.recognise import read_source
from tocsin.sources.settings import ReadSettings


def at(hour, minute=0, day=1):
    return datetime(2026, 3, day, hour, minute)


def shards(path, **options):
    return [load() for load in read_source(path, ReadSettings(**options)).loaders]


def shard(path, **options):
    (only,) = shards(path, **options)
    return only


def values(found, variable=None):
    events = final(found.events).cast({"variable": pl.String}).sort("time", "variable", "value")
    if variable:
        return events.filter(variable=variable)["value"].to_list()
    return dict(events.select("variable", "value").rows())


def seen(found, time):
    """The values that a score at this time would go by."""
    still = pl.col("superseded_at").is_null() | (pl.col("superseded_at") > time)
    return standing(found.events).filter(pl.col("known_at") <= time, still)["value"].to_list()


def losses(found):
    return {(what, reason): count for what, reason, count in found.dropped.rows()}


def tables(found):
    """Comparable whatever the order of rows and shards."""
    names = ("stays", "events", "drugs", "cultures", "diagnoses")
    return {name: pl.concat(getattr(part, name) for part in found).sort(pl.all()).rows() for name in names}
