"""Tokens for programs. Each is 256 random bits, so a plain hash is enough to keep it secret."""

import secrets
from hashlib import sha256

import sqlalchemy as sa

from tocsin.service.access.callers import Caller, Role
from tocsin.service.clock import wall_time
from tocsin.service.trail import note
from tocsin.store.access_tables import tokens
from tocsin.store.database import Database

_HOLDER = sa.select(tokens).where(tokens.c.digest == sa.bindparam("digest"), tokens.c.revoked_at.is_(None))


def create_token(database: Database, role: Role, actor: str, name: str | None = None) -> str:
    token = f"tocsin_{secrets.token_urlsafe(32)}"
    row = {"name": name, "role": role, "digest": _digest(token), "created_at": wall_time()}
    with database.writing() as connection:
        number = connection.scalar(tokens.insert().returning(tokens.c.id), row)
        note(connection, actor, "created a token", token=number, role=role)
    return token


def holder_of(database: Database, token: str) -> Caller | None:
    with database.reading() as connection:
        row = connection.execute(_HOLDER, {"digest": _digest(token)}).first()
    return None if row is None else Caller(f"token {row.id}" + (f" ({row.name})" if row.name else ""), row.role)


def _digest(token: str) -> bytes:
    return sha256(token.encode(errors="replace")).digest()
