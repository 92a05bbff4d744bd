"""Two services on one database would raise every alert twice, so the later one takes it over."""

from uuid import uuid4

import sqlalchemy as sa

from tocsin.store.settings import set_setting
from tocsin.store.tables import settings

_OWNER = sa.select(settings.c.value).where(settings.c.name == "owner")
_HELD_OWNER = _OWNER.with_for_update()


class Displaced(Exception):
    """Another service has been started on this database."""


class Ownership:
    def __init__(self, connection: sa.Connection) -> None:
        self._id = str(uuid4())
        set_setting(connection, "owner", self._id)

    def check(self, connection: sa.Connection, hold: bool = True) -> None:
        """Call this before a transaction writes. `hold` keeps any other service out until it ends."""
        if connection.scalar(_HELD_OWNER if hold else _OWNER) != self._id:
            raise Displaced
