"""The commands for tokens and accounts."""

import sys
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from tocsin import api
from tocsin.cli import options as o
from tocsin.errors import InputError

token = typer.Typer(help="Create, list and revoke the tokens that programs use.", no_args_is_help=True)
account = typer.Typer(help="Manage the local accounts that staff sign in with.", no_args_is_help=True)

_Name = Annotated[str, Argument(metavar="NAME", help="What the person types to sign in.")]
_LONGEST_LINE = 4096


@token.command("create")
def create_token(
    role: Annotated[Literal["feed", "clinician", "admin"], Option(help="What its holder may do.")],
    name: Annotated[str | None, Option(help="What it is for, as the audit trail will show it.")] = None,
    db: o.Db = o.DEFAULT_DB,
) -> None:
    """Print a new token. It cannot be shown again."""
    print(api.create_token(role, name=name, db=db))


@token.command("list")
def list_tokens(db: o.Db = o.DEFAULT_DB) -> None:
    """Show each token's id, name and role."""
    _show(["id", "name", "role", "created (UTC)", "revoked (UTC)"], api.list_tokens(db=db))


@token.command("revoke")
def revoke_token(
    id: Annotated[int, Argument(metavar="ID", help="As `token list` shows it.")], db: o.Db = o.DEFAULT_DB
) -> None:
    """Stop a token from working."""
    api.revoke_token(id, db=db)
    print(f"Token {id} is revoked.")


@account.command("create")
def create_account(
    name: _Name,
    role: Annotated[Literal["clinician", "admin"], Option(help="What the person may do.")],
    db: o.Db = o.DEFAULT_DB,
) -> None:
    """Make an account. The password is asked for, or read from standard input."""
    api.create_account(name, role, _read_password(), db=db)
    print("The account is ready.")


@account.command("list")
def list_accounts(db: o.Db = o.DEFAULT_DB) -> None:
    """Show each account's name and role."""
    _show(["name", "role", "created (UTC)", "disabled (UTC)"], api.list_accounts(db=db))


@account.command("disable")
def disable_account(name: _Name, db: o.Db = o.DEFAULT_DB) -> None:
    """Sign an account out, and keep it out."""
    api.disable_account(name, db=db)
    print("The account is disabled. A new password enables it again.")


@account.command("password")
def set_password(name: _Name, db: o.Db = o.DEFAULT_DB) -> None:
    """Give an account a new password. This enables a disabled one."""
    api.set_password(name, _read_password(), db=db)
    print("The password is set. The account is enabled, and signed out everywhere.")


def _read_password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    try:
        return sys.stdin.buffer.readline(_LONGEST_LINE).decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError as error:
        raise InputError("The password on standard input must be UTF-8 text.") from error


def _show(headers: list[str], rows: Iterable[Iterable[object]]) -> None:
    from tocsin.reports.terminal import show_table

    cells = [[f"{cell:%Y-%m-%d %H:%M}" if isinstance(cell, datetime) else cell or "" for cell in row] for row in rows]
    show_table(headers, cells, range(0))
