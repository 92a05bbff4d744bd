"""Which of the senders' keys may be one patient, so that their records are read together."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import polars as pl
import sqlalchemy as sa

from tocsin.store.tables import aliases, patients
from tocsin.wire.records import Drug, Name, Reading, SameAs, StayChange

_ALIAS, _KIND, _KEY = aliases.c.alias, aliases.c.kind, aliases.c.key


def aliases_in(tables: Mapping[type, pl.DataFrame]) -> Iterator[tuple[str, str, str]]:
    """Each alias, its kind, and the key that it leads to."""
    columns = {
        Reading: {"encounter": "encounter"},
        StayChange: {"encounter": "encounter", "unit_key": "name"},
        Drug: {"name_key": "name"},
    }
    for record, kinds in columns.items():
        for column, kind in kinds.items() if record in tables else ():
            yield from (
                (alias, kind, key) for alias, key in set(tables[record].select(column, "patient").rows()) if alias
            )
    if SameAs in tables:
        for key, encounter, alias, merged in tables[SameAs].select("patient", "encounter", "alias", "merged").rows():
            if encounter is None and alias != key:
                yield alias, "merged" if merged else "identifier", key


def alias_rows(found: Collection[tuple[str, str, str]]) -> list[dict[str, Any]]:
    return [{"alias": alias, "kind": kind, "key": key} for alias, kind, key in found]


def users_of_names(connection: sa.Connection, tables: Mapping[type, pl.DataFrame]) -> set[str]:
    """The patients in hospital whose drug or unit has just been given a name."""
    if Name not in tables:
        return set()
    query = sa.select(_KEY).join(patients, patients.c.key == _KEY).where(patients.c.is_active, _KIND == "name")
    return set(connection.scalars(query.where(_ALIAS.in_(tables[Name]["key"].unique().to_list()))))


def related(connection: sa.Connection, keys: Collection[str]) -> set[str]:
    """These keys, and all that a merge, an identifier or an earlier reading of them ties to them."""
    found, new = set(), set(keys)
    is_link, other = _KIND.in_(["merged", "identifier"]), patients.alias()
    is_known = sa.exists().where(patients.c.key == _ALIAS)
    while new:
        found |= new
        queries = [
            sa.select(_KEY).where(is_link, _ALIAS.in_(new)),
            sa.select(_ALIAS).where(is_link, _KEY.in_(new), (_KIND == "merged") | is_known),
            sa.select(other.c.key)
            .join(patients, patients.c.patient_id == other.c.patient_id)
            .where(patients.c.key.in_(new)),
        ]
        new = {key for query in queries for key in connection.scalars(query)} - found
    return found


def used_by_others(connection: sa.Connection, keys: Collection[str]) -> list[str]:
    """The visit numbers of these patients that some other patient has too."""
    other = aliases.alias()
    is_shared = sa.exists().where(other.c.alias == _ALIAS, other.c.kind == _KIND, other.c.key.not_in(keys))
    return list(connection.scalars(sa.select(_ALIAS).where(_KIND == "encounter", _KEY.in_(keys), is_shared)))


def keys_for(connection: sa.Connection, name: str, kinds: Collection[str]) -> set[str]:
    return set(connection.scalars(sa.select(_KEY).where(aliases.c.alias == name, _KIND.in_(kinds))))
