"""Nothing is left out in silence: work on a source logs what did not reach it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import polars as pl

from tocsin.cohort import Cohort, Shard
from tocsin.cohort.account import shard_changes, total_changes

_MAX_NAMED = 5

log = logging.getLogger("tocsin")


@contextmanager
def reporting_losses(cohort: Cohort) -> Iterator[Cohort]:
    """Yields the cohort for one pass, and counts as its shards go by."""
    changes: list[pl.DataFrame] = []

    def count(shard: Shard) -> Shard:
        changes.append(shard_changes(shard))
        return shard

    yield cohort.then(count)
    _report(total_changes(changes))


def map_reporting_losses[Result](cohort: Cohort, stage: Callable[[Shard], Result], description: str) -> list[Result]:
    with reporting_losses(cohort) as counted:
        return list(counted.map(stage, description))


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
