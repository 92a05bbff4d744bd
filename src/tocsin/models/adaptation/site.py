"""What differs between a new hospital and the data that a model knows. It needs no outcomes."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel

from tocsin.alerting.pauses import treatment_pauses
from tocsin.arrays import Floats
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.grid import Grid, build_grid
from tocsin.dictionary import VARIABLES
from tocsin.evaluation.burden import per_100_days
from tocsin.evaluation.drift import Sample, drift
from tocsin.models.abstention import UNOBSERVED
from tocsin.models.judgement import judge
from tocsin.models.summary import Charted, Summary
from tocsin.models.trained import TrainedModel

Finding = Literal["missing", "new", "charted less", "charted more", "shifted"]

_REASONS_KEPT = 3
_DECILES = np.linspace(0.1, 0.9, 9)


class Difference(BaseModel, frozen=True):
    variable: str
    findings: list[Finding]
    known_per_day: float  # Hours with a value, in each patient-day.
    site_per_day: float
    known_median: float | None
    site_median: float | None


def summarise(model: TrainedModel, cohorts: list[Cohort], like: Summary | None = None) -> Summary:
    """Values are binned by their deciles, or as they are in `like`."""
    parts = [part for cohort in cohorts for part in cohort.map(partial(_survey, model), "Summarising") if part]
    stays, totals, reasons, values = (pl.concat(each) for each in zip(*parts, strict=True))
    ages, total, known = stays["age"].drop_nulls().to_numpy(), totals.sum().row(0, named=True), like and like.variables
    commonest = reasons.group_by("reason").sum().sort("count", "reason", descending=True).head(_REASONS_KEPT).rows()
    by_name = values.partition_by("variable", as_dict=True)
    return Summary(
        stays=stays.height,
        hours=total["hours"],
        age_quartiles=np.quantile(ages, [0.25, 0.5, 0.75]).round().tolist() if len(ages) else None,
        alerts_per_100_days=float(per_100_days(total["alerts"], total["hours"]).round(1)),
        **{
            name: round(total[name] / total["hours"], 5)
            for name in ("mean_risk", "high", "indeterminate", "unobserved")
        },
        doubts={reason: round(count / total["hours"], 5) for reason, count in commonest},
        variables={name: _bin(by_name[name,], (known or {}).get(name)) for name in VARIABLES if (name,) in by_name},
    )


def with_summary(model: TrainedModel, cohorts: list[Cohort]) -> TrainedModel:
    return replace(model, facts=model.facts.model_copy(update={"summary": summarise(model, cohorts)}))


def find_differences(known: Summary, site: Summary) -> list[Difference]:
    """Those too large for chance or for the mix of patients, by the service's rules for drift."""
    found = []
    for name in VARIABLES:
        before, after = known.variables.get(name), site.variables.get(name)
        moved = drift(_as_sample(known, name), _as_sample(site, name))
        checks: dict[Finding, object] = {"missing": before and not after, "new": after and not before}
        if before and after:
            is_less = moved.recent_per_day < moved.usual_per_day
            checks = {"charted less" if is_less else "charted more": moved.frequency_changed}
            checks["shifted"] = moved.values_shifted
        if findings := [finding for finding, holds in checks.items() if holds]:
            found.append(
                Difference(
                    variable=name,
                    findings=findings,
                    known_per_day=moved.usual_per_day,
                    site_per_day=moved.recent_per_day,
                    known_median=before.median if before else None,
                    site_median=after.median if after else None,
                )
            )
    return found


def _survey(model: TrainedModel, shard: Shard) -> tuple[pl.DataFrame, ...] | None:
    if shard.stays.is_empty():
        return None
    grid, status = build_grid(shard), pl.col("status")
    hours = judge(grid, model, treatment_pauses(shard)).hours
    totals = hours.select(
        hours=pl.len(),
        alerts=pl.sum("alert"),
        mean_risk=pl.sum("risk"),
        high=(status == "high").sum(),
        indeterminate=(status == "indeterminate").sum(),
        unobserved=(pl.col("reason") == UNOBSERVED).sum(),
    )
    reasons = hours.filter(status == "indeterminate", pl.col("reason") != UNOBSERVED)["reason"].value_counts()
    values = pl.concat(
        pl.Series("value", _measured(grid, name), pl.Float64)
        .round_sig_figs(4)
        .value_counts()
        .with_columns(variable=pl.lit(name))
        for name in VARIABLES
    )
    return shard.stays.select("age"), totals, reasons, values


def _measured(grid: Grid, name: str) -> Floats:
    """A value for each hour of a stay in which it was measured, however late the result came."""
    series = grid.series(name)
    cells = slice(series.starts[0], series.starts[-1])
    first, last = (np.repeat(ends.to_numpy(), np.diff(series.starts)) for ends in grid.stays["first_hour", "last_hour"])
    is_final = (series.shown_from[cells] <= last) & (series.shown_until[cells] > last)
    return np.asarray(series.median[cells][is_final & (series.hour[cells] >= first)])


def _bin(values: pl.DataFrame, like: Charted | None) -> Charted:
    value, count = values["value"].to_numpy(), values["count"].to_numpy()
    median, *deciles = np.quantile(value, [0.5, *_DECILES], weights=count, method="inverted_cdf").tolist()
    edges = like.edges if like else sorted(set(deciles))
    hours = np.bincount(np.searchsorted(edges, value), count, len(edges) + 1)
    return Charted(median=median, edges=edges, hours=hours.astype(np.int64).tolist())


def _as_sample(summary: Summary, name: str) -> Sample:
    hours = summary.variables[name].hours if name in summary.variables else []
    return Sample(summary.hours, dict(enumerate(hours)), VARIABLES[name].kind == "laboratory")
