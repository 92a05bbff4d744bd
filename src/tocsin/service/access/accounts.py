"""Local accounts for staff."""

import re
import unicodedata
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, get_args

import sqlalchemy as sa
from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from tocsin.errors import InputError
from tocsin.service.access.callers import Caller, StaffRole
from tocsin.service.access.digests import new_secret
from tocsin.service.access.sessions import start_session
from tocsin.service.clock import wall_time
from tocsin.service.trail import SERVICE, note
from tocsin.store.access_tables import accounts, sessions
from tocsin.store.database import Database

STRANGER = "(unknown)"  # The actor of a failed sign-in that names no account.
SHORTEST_PASSWORD, LONGEST_PASSWORD = 12, 256

# With no space or bracket, a name cannot pass in the audit trail for a token or for a name from OpenID Connect.
_NAME = re.compile(r"\w[\w.@'-]{0,63}")
_HASHER = PasswordHasher(time_cost=3, memory_cost=32 * 1024, parallelism=1)  # Argon2id, in 32 MiB.


class Account(NamedTuple):
    name: str
    role: StaffRole
    created_at: datetime
    disabled_at: datetime | None


def plain_name(typed: str) -> str:
    """A tablet's keyboard adds capitals and spaces."""
    return unicodedata.normalize("NFKC", typed).strip().lower()


def create_account(database: Database, name: str, role: StaffRole, password: str, actor: str) -> None:
    name = plain_name(name)
    if not _NAME.fullmatch(name) or name == SERVICE:
        raise InputError(f"An account's name is up to 64 letters, digits and . _ - ' @, and is not {SERVICE}.")
    if role not in get_args(StaffRole):
        raise InputError(f'An account\'s role is clinician or admin, not "{role}".')
    row = {"name": name, "role": role, "password_hash": _hash(password), "created_at": wall_time()}
    with database.writing() as connection:
        if _account(connection, name):
            raise InputError(f"The account {name} exists. `tocsin account password` gives it a new password.")
        connection.execute(accounts.insert(), row)
        note(connection, actor, "created an account", account=name, role=role)


def list_accounts(database: Database) -> list[Account]:
    with database.reading() as connection:
        rows = connection.execute(sa.select(*accounts.c[Account._fields]).order_by(accounts.c.name))
        return [Account(*row) for row in rows]


def disable_account(database: Database, name: str, actor: str) -> None:
    _change(database, name, actor, "disabled an account", disabled_at=wall_time())


def set_password(database: Database, name: str, password: str, actor: str) -> None:
    _change(database, name, actor, "set a password", password_hash=_hash(password), disabled_at=None)


def sign_in(database: Database, name: str, password: str, address: str) -> str | None:
    """Returns a new session's cookie. It takes as long to refuse a wrong name as a wrong password."""
    with database.reading() as connection:
        account = _account(connection, name)
    is_right = _is_right(account.password_hash if account else _decoy(), password)
    with database.writing() as connection:
        # The account may have changed while the hash was worked out.
        if account and is_right and account.disabled_at is None and account == _account(connection, name):
            return start_session(connection, Caller(name, account.role), by="password", address=address)
        # A name that is no account's may be a password, typed in the wrong box.
        note(connection, name if account else STRANGER, "failed to sign in", by="password", address=address)
    return None


def _change(database: Database, name: str, actor: str, action: str, **values: Any) -> None:
    name = plain_name(name)
    with database.writing() as connection:
        if not _account(connection, name):
            raise InputError(f'{database.name}: has no account "{name}". See `tocsin account list`.')
        connection.execute(accounts.update().where(accounts.c.name == name).values(values))
        connection.execute(sessions.delete().where(sessions.c.name == name))
        note(connection, actor, action, account=name)


def _account(connection: sa.Connection, name: str) -> sa.Row[Any] | None:
    if not _NAME.fullmatch(name):
        return None
    return connection.execute(accounts.select().where(accounts.c.name == name)).first()


def _hash(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD or not password.isprintable():
        raise InputError(f"A password is one line of {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters.")
    return _HASHER.hash(_as_bytes(password))


def _is_right(password_hash: str, password: str) -> bool:
    try:
        return _HASHER.verify(password_hash, _as_bytes(password))
    except VerificationError:
        return False


def _as_bytes(password: str) -> bytes:
    # Keyboards differ in how they compose an accent.
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


@cache
def _decoy() -> str:
    return _hash(new_secret())
