"""Tokens for programs."""

import asyncio
import time
from datetime import datetime
from typing import NamedTuple, get_args

import sqlalchemy as sa

from tocsin.errors import InputError
from tocsin.service.access.callers import Caller, Role
from tocsin.service.access.digests import digest, new_secret
from tocsin.service.clock import wall_time
from tocsin.service.trail import note
from tocsin.store.access_tables import tokens
from tocsin.store.database import Database

_REMEMBERED_SECONDS = 0.5
_LONGEST_NAME = 64
_HOLDER = sa.select(tokens).where(tokens.c.digest == sa.bindparam("digest"), tokens.c.revoked_at.is_(None))


class Token(NamedTuple):
    id: int
    name: str | None
    role: Role
    created_at: datetime
    revoked_at: datetime | None


def create_token(database: Database, role: Role, actor: str, name: str | None = None) -> str:
    if role not in get_args(Role):
        raise InputError(f'A token\'s role is feed, clinician or admin, not "{role}".')
    if name and (len(name) > _LONGEST_NAME or not name.isprintable()):
        raise InputError(f"A token's name is one line of at most {_LONGEST_NAME} characters.")
    token = f"tocsin_{new_secret()}"
    row = {"name": name, "role": role, "digest": digest(token), "created_at": wall_time()}
    with database.writing() as connection:
        number = connection.scalar(tokens.insert().returning(tokens.c.id), row)
        note(connection, actor, "created a token", token=number, role=role)
    return token


def list_tokens(database: Database) -> list[Token]:
    with database.reading() as connection:
        return [Token(*row) for row in connection.execute(sa.select(*tokens.c[Token._fields]).order_by(tokens.c.id))]


def revoke_token(database: Database, number: int, actor: str) -> None:
    """Returns once a running service has forgotten the token."""
    if number not in [token.id for token in list_tokens(database)]:
        raise InputError(f"{database.name}: has no token {number}. See `tocsin token list`.")
    revoking = tokens.update().where(tokens.c.id == number, tokens.c.revoked_at.is_(None))
    with database.writing() as connection:
        if connection.execute(revoking, {"revoked_at": wall_time()}).rowcount:
            note(connection, actor, "revoked a token", token=number)
    time.sleep(_REMEMBERED_SECONDS)


def holder_of(database: Database, token: str) -> Caller | None:
    with database.reading() as connection:
        row = connection.execute(_HOLDER, {"digest": digest(token)}).first()
    return None if row is None else Caller(f"token {row.id}" + (f" ({row.name})" if row.name else ""), row.role)


class Holders:
    """Remembers each look-up for a moment, so that a busy feed costs two queries a second and not one a message."""

    def __init__(self, database: Database) -> None:
        self._database, self._since = database, time.monotonic()
        self._found: dict[str, asyncio.Future[Caller | None]] = {}

    async def of(self, token: str) -> Caller | None:
        if (now := time.monotonic()) - self._since >= _REMEMBERED_SECONDS:
            self._found, self._since = {}, now
        if token not in self._found:
            self._found[token] = asyncio.get_running_loop().run_in_executor(None, holder_of, self._database, token)
        return await asyncio.shield(self._found[token])
