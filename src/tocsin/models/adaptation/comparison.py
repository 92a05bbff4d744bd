"""Before and after, from the score tables that `score` would write."""

from functools import partial

import numpy as np
import polars as pl
from pydantic import BaseModel

from tocsin.cohort import Cohort
from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.evaluation.figures import alert_figures, calibration_figures, early_auroc
from tocsin.evaluation.ranking import auroc_statistic, scored_rows
from tocsin.evaluation.resampling import Row, Statistic, difference, estimates, ratio
from tocsin.models.scoring import score_shard
from tocsin.models.trained import TrainedModel


class Comparison(BaseModel, frozen=True):
    patients: int
    onsets: int | None  # Septic stays with a known onset. None without labels.
    figures: dict[str, Row]  # Each has `before`, `after` and `change`, with 95% intervals.


def compare(before: TrainedModel, after: TrainedModel, cohort: Cohort, labelled: bool, seed: int) -> Comparison:
    hours = _scored(before, cohort)
    patients = hours["patient"].n_unique()
    old = _figures(hours, patients, labelled)
    new = old if after is before else _figures(_scored(after, cohort), patients, labelled)
    figures = {
        name: estimates(
            {"before": old[name], "after": new[name], "change": difference(new[name], old[name])}, patients, seed
        )
        for name in old
    }
    onsets = hours.filter("onset_known")["stay"].n_unique() if labelled else None
    return Comparison(patients=patients, onsets=onsets, figures=figures)


def _scored(model: TrainedModel, cohort: Cohort) -> pl.DataFrame:
    score = partial(score_shard, model=model, horizon=model.horizon_hours)
    parts = cohort.map(lambda shard: score(shard) if shard.stays.height else None, "Comparing")
    hours = pl.concat(part for part in parts if part is not None)
    numbers = {name: pl.col(f"{name}_id").rank("dense").cast(pl.Int64) - 1 for name in ("stay", "patient")}
    return hours.with_columns(pl.col("label").cast(pl.Boolean), **numbers).sort("stay", "hour")


def _figures(hours: pl.DataFrame, patients: int, labelled: bool) -> dict[str, Statistic]:
    def mean(column: pl.Series) -> Statistic:
        return ratio(column.to_numpy(), np.ones(hours.height), hours["patient"].to_numpy(), patients)

    figures = {
        "alerts_per_100_days": alert_figures(hours, patients)["alerts_per_100_days"],
        "high": mean(hours["status"] == "high"),
        "indeterminate": mean(hours["status"] == "indeterminate"),
    }
    if not labelled:
        return figures
    known = hours.drop_nulls("label")
    alerts, whole = alert_figures(known, patients), auroc_statistic(*scored_rows(known, IS_COUNTED), patients)
    areas = {"early_auroc": early_auroc(known, patients), "auroc": whole}
    of_alerts = {name: alerts[name] for name in ("caught", "false_alerts_per_100_days")}
    return areas | calibration_figures(known, patients) | of_alerts | figures
