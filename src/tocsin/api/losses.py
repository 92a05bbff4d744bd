"""Nothing is left out in silence: work on a source logs what did not reach it."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from tocsin.cohort import Cohort
from tocsin.cohort.account import shard_changes, total_changes
from tocsin.errors import log

_MAX_NAMED = 5


@contextmanager
def reporting_losses(cohort: Cohort) -> Iterator[Cohort]:
    """Yields the cohort for one pass, and counts as its shards go by."""
    changes: list[pl.DataFrame] = []
    yield cohort.watched(shard_changes, changes.append)
    _report(total_changes(changes))


def _report(changes: pl.DataFrame) -> None:
    lost = changes.filter(
        ~pl.col("action").is_in(["converted", "superseded"]), ~pl.col("reason").is_in(["repeated", "retracted"])
    )
    if lost.is_empty():
        return
    largest = lost.sort("count", descending=True, maintain_order=True).head(_MAX_NAMED)
    named = [
        f"{count:,} of {what} ({reason})" for what, reason, count in largest.select("what", "reason", "count").rows()
    ]
    if rest := int(lost["count"].sum()) - int(largest["count"].sum()):
        named.append(f"and {rest:,} more")
    log.warning("Values left out: %s. `tocsin inspect` lists them all.", "; ".join(named))
