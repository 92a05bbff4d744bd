"""The live service's database, as a source: all that its feed has sent, each result known when it arrived."""

from pathlib import Path
from typing import Any

from tocsin.cohort import Cohort, Provenance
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
    with Path(data).open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def read_database(location: str | Path, settings: ReadSettings) -> Cohort:
    import sqlalchemy as sa

    from tocsin.sources.messages.cohort import cohort_of
    from tocsin.sources.messages.spool import Spool
    from tocsin.store.database import Database, get_setting
    from tocsin.store.records import decode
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
    provenance = Provenance("the service's database", Path(database.name).name, "utc", notes=(known,))
    return cohort_of(spool, losses, names, provenance, database.name)
