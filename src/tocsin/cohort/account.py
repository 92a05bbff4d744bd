"""What a cohort holds, and what was converted, rejected or dropped on the way in."""

from dataclasses import dataclass

import polars as pl

from tocsin.cohort.cohort import Cohort, Provenance
from tocsin.cohort.hours import end_of
from tocsin.cohort.tables import Shard
from tocsin.cohort.versions import events_by_stay, standing
from tocsin.dictionary import VARIABLES

_CHANGE = ["what", "action", "reason"]


@dataclass(frozen=True)
class Account:
    provenance: Provenance
    patients: int
    stays: int
    hours: int
    labelled_stays: int
    septic_stays: int
    drugs: int
    cultures: int
    diagnoses: int
    coverage: pl.DataFrame  # variable, unit, values, stays, lowest, mean, highest
    changes: pl.DataFrame  # what, action (converted, rejected, dropped, unseen, superseded), reason, count, example


def shard_changes(shard: Shard) -> pl.DataFrame:
    """Everything in a shard that is not simply as the source wrote it."""
    events = shard.events.lazy()
    last_closes = shard.stays.lazy().group_by("admission_id").agg(closes=end_of(pl.col("last_hour")).max())
    unseen = (
        events.filter(pl.col("known_at") > pl.col("time"), pl.col("value").is_not_null())
        .join(last_closes, on="admission_id")
        .filter(pl.col("time") <= pl.col("closes"), pl.col("known_at") > pl.col("closes"))
        .with_columns(unseen=pl.lit("known only after the stay's last hour"))
    )
    superseded = (
        standing(shard.events.drop_nulls("source_id"))
        .lazy()
        .drop_nulls("superseded_at")
        .with_columns(superseded=pl.lit("by a correction or retraction"), written=pl.lit(None, pl.String))
    )
    counted = [
        rows.drop_nulls(action)
        .group_by(what=pl.col("variable").cast(pl.String), reason=action)
        .agg(count=pl.len().cast(pl.Int64), example=pl.col("written").min())
        .with_columns(action=pl.lit(action))
        for action, rows in {
            "converted": events,
            "rejected": events,
            "unseen": unseen,
            "superseded": superseded,
        }.items()
    ]
    dropped = shard.dropped.lazy().with_columns(action=pl.lit("dropped"))
    return pl.concat([*counted, dropped], how="diagonal").collect()


def total_changes(parts: list[pl.DataFrame]) -> pl.DataFrame:
    totals = pl.concat(parts).group_by(_CHANGE).agg(pl.col("count").sum(), pl.col("example").min())
    return totals.sort("action", "count", "what", "reason", descending=[False, True, False, False])


def take_account(cohort: Cohort) -> Account:
    sizes, coverage, changes = zip(*cohort.map(_shard_account, "Reading"), strict=True)
    totals = (
        pl.concat(coverage)
        .group_by("variable")
        .agg(pl.col("values", "stays", "total").sum(), pl.col("lowest").min(), pl.col("highest").max())
        .sort("variable")
        .with_columns(pl.col("variable").cast(pl.String), mean=pl.col("total") / pl.col("values"))
        .with_columns(unit=pl.col("variable").replace({name: v.unit for name, v in VARIABLES.items()}))
    )
    return Account(
        cohort.provenance,
        **pl.DataFrame(sizes).sum().row(0, named=True),
        coverage=totals.select("variable", "unit", "values", "stays", "lowest", "mean", "highest"),
        changes=total_changes(list(changes)),
    )


def _shard_account(shard: Shard) -> tuple[dict[str, int], pl.DataFrame, pl.DataFrame]:
    stays, value = shard.stays, pl.col("value")
    sizes = {
        "patients": stays["patient_id"].n_unique(),
        "stays": stays.height,
        "hours": int((stays["last_hour"] - stays["first_hour"] + 1).sum()),
        **{table: getattr(shard, table).height for table in ("drugs", "cultures", "diagnoses")},
        "labelled_stays": shard.labels["septic"].count(),
        "septic_stays": int(shard.labels["septic"].sum()),
    }
    coverage = (
        events_by_stay(shard)
        .group_by("variable")
        .agg(
            values=pl.len().cast(pl.Int64),
            stays=pl.col("stay_id").n_unique(),
            total=value.sum(),
            lowest=value.min(),
            highest=value.max(),
        )
    )
    return sizes, coverage, shard_changes(shard)
