"""Opening the database, and writing to it one transaction at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from tocsin.errors import InputError

DEFAULT_URL = "sqlite:///tocsin.db"

# What a database raises when it is down, full or locked, as opposed to being misused.
UNAVAILABLE = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)

_WAIT_SECONDS = 10
_MIGRATIONS = Path(__file__).with_name("migrations")


class Database:
    def __init__(self, location: str | Path = DEFAULT_URL, *, create: bool = True) -> None:
        """`location` is a SQLAlchemy URL or a SQLite file. The schema is brought up to date."""
        url = _url(location)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.name = str(url.database) if self.is_sqlite else url.set(query={}).render_as_string(hide_password=True)
        if self.is_sqlite:
            _prepare_file(Path(self.name), create)
        self.engine = _engine(url, self.is_sqlite)
        # With one writer at a time, ids are in order of commit and nothing deadlocks.
        self.write_lock = threading.RLock()
        try:
            self._migrate(create)
        except sa.exc.DBAPIError as error:
            raise InputError(f"{self.name}: cannot be opened ({' '.join(str(error.orig).split())[:200]}).") from error

    def reading(self) -> sa.Connection:
        return self.engine.connect()

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self.write_lock, self.engine.begin() as connection:
            if self.is_sqlite:
                # The driver would begin only at the first change, and after the reads that led to it.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self, create: bool) -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.runtime.migration import MigrationContext
        from alembic.script import ScriptDirectory

        config = Config()
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        revisions = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
        with self.reading() as connection:
            current = MigrationContext.configure(connection).get_current_revision()
            if current is None and (not create or sa.inspect(connection).get_table_names()):
                raise InputError(f"{self.name}: is not a database of tocsin's service.")
        if current not in (None, *revisions):
            raise InputError(f"{self.name}: was written by a later tocsin, or by another program. Upgrade tocsin.")
        if current != revisions[0]:
            if self.is_sqlite:
                with self.reading() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            with self.writing() as config.attributes["connection"]:
                command.upgrade(config, "head")


def _url(location: str | Path) -> sa.URL:
    if "://" not in str(location):
        return sa.URL.create("sqlite", database=str(location))
    try:
        url = sa.make_url(str(location).replace("postgres://", "postgresql://", 1))
    except (sa.exc.ArgumentError, ValueError) as error:
        raise InputError("The database's URL cannot be read. One looks like postgresql://user@host/name.") from error
    if url.get_backend_name() not in ("sqlite", "postgresql"):
        raise InputError(f"The database must be SQLite or PostgreSQL, not {url.get_backend_name()}.")
    if url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:"):
        raise InputError("A database in memory would lose what it has acknowledged. Name a file: sqlite:///tocsin.db.")
    return url.set(drivername="postgresql+psycopg" if url.get_backend_name() == "postgresql" else "sqlite")


def _prepare_file(path: Path, create: bool) -> None:
    """One that exists is never opened here: closing it would drop the locks that SQLite holds in this process."""
    if path.exists():
        return
    if not create:
        raise InputError(f"{path}: no such database.")
    # It will hold patients' names, and SQLite would let every user of the machine read it.
    path.touch(0o600)


def _engine(url: sa.URL, is_sqlite: bool) -> sa.Engine:
    waiting = {"timeout" if is_sqlite else "connect_timeout": _WAIT_SECONDS}
    try:
        # An error's text would otherwise quote patients' data.
        engine = sa.create_engine(url, hide_parameters=True, pool_pre_ping=not is_sqlite, connect_args=waiting)
    except ImportError as error:
        raise InputError('PostgreSQL needs a driver. Install tocsin with the extra "postgres".') from error
    if is_sqlite:
        # A commit must outlast a power cut, since the sender has been told that it may forget the message.
        sa.event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = FULL"))
    return engine
