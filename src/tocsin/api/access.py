"""Tokens for programs and accounts for staff. All of it works while a service is running."""

import getpass
from contextlib import closing
from pathlib import Path

from tocsin.service.access import accounts, tokens
from tocsin.service.access.callers import Role, StaffRole
from tocsin.store.database import DEFAULT_URL, Database


def create_token(role: Role, *, name: str | None = None, db: str | Path = DEFAULT_URL) -> str:
    """Only its hash is stored, so it cannot be shown again."""
    with closing(Database(db)) as database:
        return tokens.create_token(database, role, _actor(), name)


def list_tokens(*, db: str | Path = DEFAULT_URL) -> list[tokens.Token]:
    with closing(Database(db, create=False)) as database:
        return tokens.list_tokens(database)


def revoke_token(id: int, *, db: str | Path = DEFAULT_URL) -> None:
    with closing(Database(db, create=False)) as database:
        tokens.revoke_token(database, id, _actor())


def create_account(name: str, role: StaffRole, password: str, *, db: str | Path = DEFAULT_URL) -> None:
    with closing(Database(db)) as database:
        accounts.create_account(database, name, role, password, _actor())


def list_accounts(*, db: str | Path = DEFAULT_URL) -> list[accounts.Account]:
    with closing(Database(db, create=False)) as database:
        return accounts.list_accounts(database)


def disable_account(name: str, *, db: str | Path = DEFAULT_URL) -> None:
    """Signs it out everywhere."""
    with closing(Database(db, create=False)) as database:
        accounts.disable_account(database, name, _actor())


def set_password(name: str, password: str, *, db: str | Path = DEFAULT_URL) -> None:
    """Signs the account out everywhere, and enables it if it was disabled."""
    with closing(Database(db, create=False)) as database:
        accounts.set_password(database, name, password, _actor())


def _actor() -> str:
    try:
        return f"{getpass.getuser()} (command line)"
    except KeyError, OSError:  # A container's user may have no name.
        return "(command line)"
