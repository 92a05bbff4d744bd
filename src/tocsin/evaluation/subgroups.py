"""The main figures in each group of patients."""

import polars as pl

from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.evaluation.figures import alert_figures
from tocsin.evaluation.ranking import ranking
from tocsin.evaluation.reading.stays import AGE_BANDS, GROUP_COLUMNS, NOT_RECORDED
from tocsin.evaluation.resampling import Row, Statistic, estimates, ratio
from tocsin.evaluation.score_table import renumbered

OTHERS = "(all others)"
MIN_STAYS = 30
MIN_OF_EACH_CLASS = 5

_MAX_GROUPS = 12
_MIN_NAMED = 5  # A rarer value could point to a patient.


def subgroups(hours: pl.DataFrame, stays: pl.DataFrame, seed: int) -> list[Row]:
    """`hours` has `alert`. A figure that a group is too small for is left out, and `why` says so."""
    rows: list[Row] = []
    for column in GROUP_COLUMNS:
        if column in stays and stays[column].n_unique() > 1:
            groups = _grouped(stays[column])
            parts = hours.with_columns(group=groups.gather(hours["stay"])).partition_by("group", as_dict=True)
            order = sorted(
                parts, key=lambda key: (key[0] in (NOT_RECORDED, OTHERS), key[0] != next(iter(AGE_BANDS)), key)
            )
            rows += [{"column": column, "group": key[0]} | _figures(renumbered(parts[key]), seed) for key in order]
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


def _figures(hours: pl.DataFrame, seed: int) -> Row:
    stays, septic = hours["stay"].n_unique(), hours.drop_nulls("onset_hour")["stay"].n_unique()
    counts: Row = {"stays": stays, "septic_stays": septic}
    if stays < MIN_STAYS:
        return counts | {"why": f"under {MIN_STAYS} stays"}
    patients, owners = hours["patient"].n_unique(), hours["patient"].to_numpy()
    alerts = alert_figures(hours, patients)
    statistics: dict[str, Statistic] = {
        "false_alerts_per_100_days": alerts["false_alerts_per_100_days"],
        "indeterminate": ratio(
            hours["abstain"].to_numpy(), hours["abstain"].is_not_null().to_numpy(), owners, patients
        ),
    }
    if min(septic, stays - septic) < MIN_OF_EACH_CLASS:
        counts["why"] = f"under {MIN_OF_EACH_CLASS} stays {'with' if septic < MIN_OF_EACH_CLASS else 'without'} sepsis"
    else:
        counted = hours.filter(IS_COUNTED)["risk", "label", "patient"]
        statistics |= {"auroc": ranking(*(column.to_numpy() for column in counted))[0], "caught": alerts["caught"]}
    return counts | estimates(statistics, patients, seed)
