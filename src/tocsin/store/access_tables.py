"""The tables of who may use the service. No secret is stored as it was given."""

from sqlalchemy import Column, DateTime, LargeBinary, Table, Text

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
