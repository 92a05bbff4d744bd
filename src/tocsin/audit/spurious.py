"""The spurious correlation index: how much of what predicts sepsis lies in measurements that differ between sites.

It describes the data, and not the audited model, and it sees only differences in a measurement's mean.
"""

import numpy as np
import polars as pl

from tocsin.arrays import Flags, Floats
from tocsin.audit.figures import Record
from tocsin.audit.groups import Grouping
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.hours import hour_of
from tocsin.cohort.versions import final
from tocsin.evaluation.reading.stays import NOT_RECORDED

FIRST_HOURS = 24
INVARIANT_UP_TO = 0.05

# A convention of ours. The index has no interval, so it is never a breach.
HIGH_INDEX = 0.25

# The mean of fewer values would differ between identical sites by chance alone.
_MIN_VALUES = 30


class SpuriousIndex(Record, frozen=True):
    index: float
    is_high: bool
    invariant_features: list[str]
    site_dependent_features: list[str]


def early_means(cohort: Cohort, stays: pl.DataFrame) -> pl.DataFrame:
    """For each of these stays in turn, its age and each variable's mean over its first hours, up to onset."""
    wanted = stays.select("stay_id", "onset_hour")

    def means(shard: Shard) -> pl.DataFrame:
        spans = shard.stays.select("stay_id", "admission_id", "time_zero").join(wanted, on="stay_id")
        hour = hour_of(pl.col("time"))
        events = final(shard.events).join(spans, on="admission_id")
        early = events.filter(hour.is_between(1, FIRST_HOURS), (hour < pl.col("onset_hour")).fill_null(True))
        long = early.group_by("stay_id", pl.col("variable").cast(pl.String)).agg(pl.col("value").mean())
        return long.pivot("variable", index="stay_id")

    wide = pl.concat(cohort.map(means, "Reading"), how="diagonal")
    wide = wide.select(sorted(wide.columns))
    ages = stays.select(name for name in ("stay_id", "age") if name in stays)
    return ages.join(wide, on="stay_id", how="left", maintain_order="left").drop("stay_id")


def spurious_index(features: pl.DataFrame, septic: Flags, sites: Grouping) -> SpuriousIndex | str:
    """The index, or why there is none. `features` has a row for each stay."""
    members = [sites.of_stay == at for at, name in enumerate(sites.names) if name != NOT_RECORDED]
    members = [site for site in members if site.sum() >= _MIN_VALUES]
    if len(members) < 2:
        return f"fewer than two sites have {_MIN_VALUES} stays"
    if septic.all() or not septic.any():
        return "it needs stays with and without sepsis"
    columns = {column.name: column.cast(pl.Float64).to_numpy() for column in features}
    scaled = {
        name: (values - np.nanmean(values)) / np.nanstd(values)
        for name, values in columns.items()
        if np.isfinite(values).sum() >= _MIN_VALUES * len(members) and np.nanstd(values) > 0
    }
    invariant = [name for name, values in scaled.items() if _is_invariant([values[site] for site in members])]
    whole = _variance_of_fit(list(scaled.values()), septic)
    if whole == 0:
        return "the cohort has no measurements that predict the outcome in these stays"
    index = 1 - _variance_of_fit([scaled[name] for name in invariant], septic) / whole
    return SpuriousIndex(
        index=index,
        is_high=index > HIGH_INDEX,
        invariant_features=invariant,
        site_dependent_features=[name for name in scaled if name not in invariant],
    )


def _is_invariant(by_site: list[Floats]) -> bool:
    """The values have a pooled variance of 1. What only one site measures depends on the site."""
    means = [np.nanmean(values) for values in by_site if np.isfinite(values).sum() >= _MIN_VALUES]
    return len(means) > 1 and bool(np.var(means) <= INVARIANT_UP_TO)


def _variance_of_fit(columns: list[Floats], septic: Flags) -> float:
    from sklearn.linear_model import LogisticRegression

    if not columns:
        return 0.0
    filled = np.nan_to_num(np.column_stack(columns))
    return float(LogisticRegression(max_iter=1000).fit(filled, septic).predict_proba(filled)[:, 1].var())
