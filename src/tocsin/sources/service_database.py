"""The live service's database, as a source: all that its feed has sent, each result known when it arrived."""

from pathlib import Path
from typing import Any

import polars as pl

from tocsin.cohort import Cohort, Provenance
from tocsin.errors import InputError
from tocsin.sources.export.names import Names
from tocsin.sources.settings import ReadSettings

_SQLITE = b"SQLite format 3\0"
_ROWS_AT_A_TIME = 5000


def is_database(data: Any) -> bool:
    """Whether this is a database's URL, or a SQLite file."""
    if isinstance(data, str) and data.startswith(("sqlite", "postgres")) and "://" in data:
        return True
    if not isinstance(data, str | Path) or not Path(data).is_file():
        return False
    # It is in use. If that is by this process, closing the file here would drop SQLite's locks on it.
    if Path(f"{Path(data).resolve()}-wal").exists():
        return True
    with Path(data).open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def file_name(location: str | Path) -> str:
    """For a report. A URL's password may stand before its last slash, or in its query."""
    return Path(str(location).partition("?")[0] if "://" in str(location) else location).resolve().name


def read_database(location: str | Path, settings: ReadSettings) -> Cohort:
    import sqlalchemy as sa

    from tocsin.sources.messages.cohort import cohort_of
    from tocsin.sources.messages.spool import Spool
    from tocsin.store.database import Database
    from tocsin.store.records import decode
    from tocsin.store.settings import get_setting
    from tocsin.store.tables import records, unread

    database = Database(location, create=False)
    settings.refuse_all(database.name)
    with database.reading() as connection:
        query = sa.select(records.c.kind, records.c.body).execution_options(yield_per=_ROWS_AT_A_TIME)
        spool = Spool(batch for rows in connection.execute(query).partitions() for batch in decode(rows).items())
        left_out = sa.select(unread.c.what, unread.c.reason, unread.c.count).where(~unread.c.by_scorer)
        losses = {(what, reason): count for what, reason, count in connection.execute(left_out)}
        names, is_replay = Names(drugs=get_setting(connection, "drugs", {})), get_setting(connection, "replay")
    database.close()
    known = "Results are known when the replayed feed says." if is_replay else "Results are known when they arrived."
    provenance = Provenance("the service's database", file_name(location), "utc", notes=(known,))
    return cohort_of(spool, losses, names, provenance, database.name)


def scores_in(location: str | Path, cohort: Cohort) -> pl.DataFrame:
    """The scores that the service gave, under the stays of its own cohort."""
    from tocsin.store.database import Database
    from tocsin.store.scores import on_stays, recorded_scores

    database = Database(location, create=False)
    with database.reading() as connection:
        recorded = recorded_scores(connection)
    database.close()
    if recorded.is_empty():
        raise InputError(f"{database.name}: holds no score yet. One is recorded as each hour of a stay closes.")
    return cohort.with_zone(on_stays(recorded, pl.concat(cohort.map(lambda shard: shard.stays, "Reading"))))
