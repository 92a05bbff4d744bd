"""Nothing is left out in silence: work on a source logs what did not reach it."""

import logging
from collections.abc import Callable
from typing import TypeVar

import polars as pl

from tocsin.cohort import Cohort, Shard
from tocsin.cohort.account import shard_changes, total_changes

Result = TypeVar("Result")

_MAX_NAMED = 5

log = logging.getLogger("tocsin")


def map_reporting_losses(cohort: Cohort, stage: Callable[[Shard], Result], description: str) -> list[Result]:
    results, changes = zip(*cohort.map(lambda shard: (stage(shard), shard_changes(shard)), description), strict=True)
    _report(total_changes(list(changes)))
    return list(results)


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
