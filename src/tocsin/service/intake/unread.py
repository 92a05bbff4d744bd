"""The list of what arrives and cannot be used: unmapped codes, unknown units and the like."""

from collections import Counter
from datetime import datetime

import sqlalchemy as sa

from tocsin.sources.messages.spool import MAX_LISTED
from tocsin.store.tables import unread
from tocsin.store.upserts import upsert


def count_unread(connection: sa.Connection, counts: Counter[tuple[str, str]], now: datetime, by_scorer: bool) -> None:
    if not counts:
        return
    whats = {what for what, _ in counts}
    listed = set(connection.scalars(sa.select(unread.c.what).where(unread.c.what.in_(list(whats)[:MAX_LISTED]))))
    room = (
        MAX_LISTED - connection.execute(sa.select(sa.func.count()).select_from(unread)).scalar_one()
        if whats - listed
        else 0
    )
    listed.update(sorted(whats - listed)[: max(room, 0)])
    kept: Counter[tuple[str, str]] = Counter()
    for (what, reason), count in counts.items():
        kept[(what, reason) if what in listed else ("others", "too many kinds to list")] += count
    rows = [
        {"what": what, "reason": reason, "by_scorer": by_scorer, "count": count, "last_at": now}
        for (what, reason), count in kept.items()
    ]
    upsert(connection, unread, rows, adding="count")
