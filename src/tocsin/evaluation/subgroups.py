"""The main figures in each group of patients."""

import polars as pl

from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.evaluation.batches import by_stay, of_its_stay
from tocsin.evaluation.figures import alert_counts, alert_statistics, stay_ratio
from tocsin.evaluation.ranking import auroc_statistic, scored_rows
from tocsin.evaluation.reading.stays import AGE_BANDS, GROUP_COLUMNS, NOT_RECORDED
from tocsin.evaluation.resampling import Row, Statistic, estimates

OTHERS = "(all others)"
MIN_STAYS = 30
MIN_OF_EACH_CLASS = 5

_MAX_GROUPS = 12
_MIN_NAMED = 5  # A rarer value could point to a patient.


def subgroups(hours: pl.DataFrame, stays: pl.DataFrame, patients: int, seed: int) -> list[Row]:
    """`hours` has `alert`. A figure that a group is too small for is left out, and `why` says so."""
    rows: list[Row] = []
    by_stays = alert_counts(hours).with_columns(by_stay(hours, abstained=pl.col("abstain").sum())["abstained"])
    for column in GROUP_COLUMNS:
        if column in stays and stays[column].n_unique() > 1:
            groups = _grouped(stays[column])
            order = sorted(
                groups.unique(), key=lambda it: (it in (NOT_RECORDED, OTHERS), it != next(iter(AGE_BANDS)), it)
            )
            for group in order:
                rows.append(
                    {"column": column, "group": group} | _figures(hours, by_stays, groups == group, patients, seed)
                )
    return rows


def _grouped(groups: pl.Series) -> pl.Series:
    counts = groups.drop_nulls().alias("group").value_counts().sort("count", "group", descending=[True, False])
    largest = counts.filter(pl.col("count") >= _MIN_NAMED)["group"].head(_MAX_GROUPS).implode()
    return pl.select(
        pl.when(groups.is_null())
        .then(pl.lit(NOT_RECORDED))
        .when(groups.is_in(largest))
        .then(groups)
        .otherwise(pl.lit(OTHERS))
    ).to_series()


def _figures(hours: pl.DataFrame, by_stays: pl.DataFrame, is_member: pl.Series, patients: int, seed: int) -> Row:
    members = by_stays.filter(is_member)
    stays, septic = members.height, members["onset_hour"].count()
    counts: Row = {"stays": stays, "septic_stays": septic}
    if stays < MIN_STAYS:
        return counts | {"why": f"under {MIN_STAYS} stays"}
    alerts = alert_statistics(members, patients)
    statistics: dict[str, Statistic] = {
        "false_alerts_per_100_days": alerts["false_alerts_per_100_days"],
        "indeterminate": stay_ratio(members, pl.col("abstained"), pl.col("hours"), patients),
    }
    if min(septic, stays - septic) < MIN_OF_EACH_CLASS:
        counts["why"] = f"under {MIN_OF_EACH_CLASS} stays {'with' if septic < MIN_OF_EACH_CLASS else 'without'} sepsis"
    else:
        auroc = auroc_statistic(*scored_rows(hours, IS_COUNTED & of_its_stay(is_member)), patients)
        statistics |= {"auroc": auroc, "caught": alerts["caught"]}
    return counts | estimates(statistics, patients, seed)
