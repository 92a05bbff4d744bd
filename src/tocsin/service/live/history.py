"""Some patients' stored records, read by the code that reads files of messages."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

import polars as pl
import sqlalchemy as sa

from tocsin.cohort import Shard
from tocsin.service.live.aliases import used_by_others
from tocsin.sources.assemble import assemble
from tocsin.sources.export.names import Names
from tocsin.sources.messages.identities import identify
from tocsin.sources.messages.shards import Settled, settle
from tocsin.store.records import decode
from tocsin.store.tables import records
from tocsin.wire.frames import SCHEMAS
from tocsin.wire.records import Bed, Drug, Name, StayChange

_SOURCE = "The feed"


@dataclass(frozen=True)
class History:
    tables: dict[type, pl.DataFrame]  # The records of each kind.
    owners: dict[str, str]  # The patient id of each key.
    moved_at: dict[str, datetime]  # When word last came of each key's encounters.
    settled: Settled
    shard: Shard


def load_history(
    connection: sa.Connection, keys: Collection[str], names: Names, since: datetime, last_record: int | None = None
) -> History:
    """`keys` must hold all of each patient's. Of the readings before `since` only a few are loaded, as landmarks."""
    is_wanted = records.c.subject.in_(keys) & (records.c.newest >= since) & (records.c.kind != Name.__name__)
    if last_record is not None:
        is_wanted &= records.c.id <= last_record
    found = sorted(connection.execute(sa.select(records.c.id, records.c.kind, records.c.body).where(is_wanted)))
    tables = {kind: schema.to_frame() for kind, schema in SCHEMAS.items()} | decode(row[1:] for row in found)
    tables[Name] = _names(
        connection, {*tables[Drug]["name_key"], *tables[StayChange]["unit_key"], *tables[Bed]["bed_key"]}
    )
    moves = sa.select(records.c.subject, sa.func.max(records.c.received_at)).group_by(records.c.subject)
    moved_at = dict(connection.execute(moves.where(is_wanted, records.c.kind == StayChange.__name__)).all())

    identities = identify(lambda kind: tables[kind].lazy(), sorted(keys), _SOURCE)
    shared = pl.Series(used_by_others(connection, keys), dtype=pl.String)
    identities = replace(identities, shared_encounters=pl.concat([identities.shared_encounters, shared]))
    settled = settle(tables.__getitem__, tables[Name].lazy(), identities, names)
    return History(tables, dict(identities.owners.rows()), moved_at, settled, assemble(_SOURCE, *settled))


def _names(connection: sa.Connection, keys: set[str | None]) -> pl.DataFrame:
    """These, and the ingredients or wards that they point to."""
    names = SCHEMAS[Name].to_frame()
    for _ in range(2):
        if wanted := keys - {None}:
            query = sa.select(records.c.kind, records.c.body).where(records.c.subject.in_(wanted))
            found = decode(connection.execute(query.where(records.c.kind == Name.__name__).order_by(records.c.id)))
            names = pl.concat([names, *found.values()])
            keys = set(names["ingredient_key"]) - keys
    return names
