"""Single values that the service keeps by name, such as its cursors."""

from typing import Any

import sqlalchemy as sa

from tocsin.store import tables
from tocsin.store.upserts import upsert


def get_setting(connection: sa.Connection, name: str, default: Any = None) -> Any:
    found = connection.scalar(sa.select(tables.settings.c.value).where(tables.settings.c.name == name))
    return default if found is None else found


def set_setting(connection: sa.Connection, name: str, value: Any) -> None:
    """None removes it."""
    if value is None:
        connection.execute(tables.settings.delete().where(tables.settings.c.name == name))
    else:
        upsert(connection, tables.settings, [{"name": name, "value": value}])
