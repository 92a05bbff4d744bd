"""Two services on one database would raise every alert twice, so the later one takes it over."""

from uuid import uuid4

import sqlalchemy as sa

from tocsin.store.database import set_setting
from tocsin.store.tables import settings

_OWNER = sa.select(settings.c.value).where(settings.c.name == "owner")


class Displaced(Exception):
    """Another service has been started on this database."""


class Ownership:
    def __init__(self, connection: sa.Connection) -> None:
        self._id = str(uuid4())
        set_setting(connection, "owner", self._id)

    def check(self, connection: sa.Connection) -> None:
        """Call this in a transaction, before it writes."""
        if connection.scalar(_OWNER) != self._id:
            raise Displaced
