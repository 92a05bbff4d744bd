"""A browser's session, and the link that opens one."""

from datetime import timedelta

import sqlalchemy as sa

from tocsin.service.access.callers import Caller
from tocsin.service.access.digests import derived, digest, new_secret
from tocsin.service.clock import wall_time
from tocsin.service.trail import note
from tocsin.store.access_tables import sessions
from tocsin.store.database import Database

SESSION_LASTS = timedelta(hours=13)  # A long shift and its handover.
LINK_LASTS = timedelta(minutes=10)


def start_session(connection: sa.Connection, caller: Caller, **detail: str) -> str:
    """Returns the value of the cookie. `detail` goes in the audit trail."""
    note(connection, caller.name, "signed in", None, role=caller.role, **detail)
    return _store(connection, caller, is_link=False)


def sign_in_link(database: Database, url: str, caller: Caller) -> str:
    """An address under the service's `url` that signs one browser in as `caller`, once, and shows the board."""
    with database.writing() as connection:
        return f"{url}/sign-in/link?code={_store(connection, caller, is_link=True)}"


def follow_link(database: Database, code: str, address: str) -> str | None:
    with database.writing() as connection:
        row = connection.execute(sessions.delete().where(_is_current(code, is_link=True)).returning(sessions)).first()
        if row is None:
            return None
        return start_session(connection, Caller(row.name, row.role), by="link", address=address)


def signed_in_as(database: Database, secret: str) -> Caller | None:
    with database.reading() as connection:
        row = connection.execute(sessions.select().where(_is_current(secret, is_link=False))).first()
    return None if row is None else Caller(row.name, row.role, derived(secret, "csrf"))


def end_session(database: Database, secret: str) -> None:
    with database.writing() as connection:
        ending = sessions.delete().where(_is_current(secret, is_link=False)).returning(sessions.c.name)
        if name := connection.scalar(ending):
            note(connection, name, "signed out")


def _store(connection: sa.Connection, caller: Caller, *, is_link: bool) -> str:
    secret, now = new_secret(), wall_time()
    connection.execute(sessions.delete().where(sessions.c.expires_at <= now))
    row = {"digest": digest(secret), "name": caller.name, "role": caller.role, "is_link": is_link}
    connection.execute(sessions.insert(), row | {"expires_at": now + (LINK_LASTS if is_link else SESSION_LASTS)})
    return secret


def _is_current(secret: str, *, is_link: bool) -> sa.ColumnElement[bool]:
    return sa.and_(
        sessions.c.digest == digest(secret), sessions.c.is_link == is_link, sessions.c.expires_at > wall_time()
    )
