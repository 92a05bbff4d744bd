"""The tables of who may use the service. No secret is stored as it was given."""

from sqlalchemy import Boolean, Column, DateTime, LargeBinary, Table, Text

from tocsin.store.tables import METADATA, SERIAL

tokens = Table(
    "tokens",
    METADATA,
    Column("id", SERIAL, primary_key=True),
    Column("name", Text),
    Column("role", Text, nullable=False),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("created_at", DateTime, nullable=False),
    Column("revoked_at", DateTime),
)

accounts = Table(
    "accounts",
    METADATA,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("password_hash", Text, nullable=False),
    Column("created_at", DateTime, nullable=False),
    Column("disabled_at", DateTime),
)

# Browsers that are signed in, and links that would sign one in. Times go by the wall clock, even in replay mode.
sessions = Table(
    "sessions",
    METADATA,
    Column("digest", LargeBinary, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("is_link", Boolean, nullable=False),
    Column("expires_at", DateTime, nullable=False),
)
