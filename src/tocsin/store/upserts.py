"""Inserting or replacing rows, which SQLite and PostgreSQL each spell in their own dialect."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite


def upsert(connection: sa.Connection, table: sa.Table, rows: Sequence[dict[str, Any]], adding: str = "") -> None:
    """Insert rows, or replace those with the same key. The column named by `adding` is added to, not replaced."""
    if not rows:
        return
    insert = (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)
    changed = {name: insert.excluded[name] for name in rows[0] if name not in table.primary_key.columns}
    if adding:
        changed[adding] += table.c[adding]
    keys = list(table.primary_key)
    statement = (
        insert.on_conflict_do_update(index_elements=keys, set_=changed) if changed else insert.on_conflict_do_nothing()
    )
    connection.execute(statement, rows)
