"""The MIMIC-III and eICU demos, read once, and copies of them with a table changed."""

from dataclasses import fields
from functools import cache

import polars as pl

from tocsin.cohort import Shard
from tocsin.sources import ReadSettings
from tocsin.sources.recognise import read_source


@cache
def read_whole(folder):
    """The source's provenance, and all its shards as one."""
    cohort = read_source(folder, ReadSettings())
    shards = list(cohort.map(lambda shard: shard, "Reading"))
    return cohort.provenance, Shard(*(pl.concat(getattr(s, table.name) for s in shards) for table in fields(Shard)))


def table(folder, name):
    return pl.read_csv(folder / f"{name}.csv.gz", infer_schema=False)


def copy_of(source, folder, **changed):
    """A changed table is a frame, the bytes of its .csv.gz, or None to leave it out."""
    folder.mkdir(exist_ok=True)
    for file in source.glob("*.csv.gz"):
        name = file.name.removesuffix(".csv.gz")
        if name not in changed:
            (folder / file.name).symlink_to(file)
        elif isinstance(changed[name], bytes):
            (folder / file.name).write_bytes(changed[name])
        elif changed[name] is not None:
            changed[name].write_csv(folder / f"{name}.csv")
    return folder


def dropped(shard, what, reason):
    return shard.dropped.filter(pl.col("reason").str.contains(reason), what=what)["count"].sum()
