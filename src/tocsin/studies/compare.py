"""Every model and bedside score, on the same folds and under the same label."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from tocsin.clinical.bedside import BEDSIDE_SCORES
from tocsin.clinical.sofa import sofa_as_known
from tocsin.cohort import Cohort
from tocsin.cohort.outcomes import HORIZON_HOURS
from tocsin.errors import InputError
from tocsin.evaluation import figures
from tocsin.evaluation.baselines import baselines
from tocsin.evaluation.resampling import Row, Statistic, difference, estimates
from tocsin.evaluation.score_table import read_scores
from tocsin.models import KINDS, Recipe, load_model, train_model
from tocsin.models.scoring import score_cohort
from tocsin.studies.cross_validation import folds_of, score_out_of_fold
from tocsin.studies.results import Study, as_table

_RANKING = ("early_auroc", "auroc", "auprc", "snoozed_auroc")
_PAIRED = ("early_auroc", "early_burden")
_CURVE_POINTS = 100


def compare_models(cohorts: list[Cohort], recipe: Recipe, folds: int, horizon: int | None) -> Study:
    """With no `horizon`, each model learns at its own, and all are judged at the default one."""
    judged_at = HORIZON_HOURS if horizon is None else horizon
    notes: list[str] = []
    assigned = folds_of(cohorts, folds, recipe.seed)
    rows, curves, first = [], [], None
    for name, scores in _scores(cohorts, assigned, recipe, horizon, judged_at, notes):
        hours = read_scores(scores.drop("seen_in_training"), judged_at).hours
        patients = hours["patient"].n_unique()
        score = figures.Score(hours, patients)
        walks = score.curves
        statistics = {key: of for key, of in score.headline.items() if key in (*_RANKING, *walks)}
        if "alert" in hours:
            statistics |= figures.alert_figures(hours, patients) | figures.status_figures(hours, patients)
        first = first or statistics
        rows.append({"model": name} | estimates(statistics | _paired(statistics, first), patients, recipe.seed))
        for key, (_, curve) in walks.items():
            thinned = curve.gather_every(curve.height // _CURVE_POINTS + 1)
            curves.append(thinned.select(pl.lit(name).alias("model"), pl.lit(key).alias("hours"), pl.all()))

    to_beat = baselines(score, None, recipe.seed).figures
    rows += [{"model": name} | {key: found.get(key) for key in (*_RANKING, *walks)} for name, found in to_beat.items()]
    cohort: Row = {
        "data": ", ".join(each.provenance.name for each in cohorts),
        "patients": patients,
        "stays": hours["stay"].n_unique(),
        "septic_stays": hours.drop_nulls("onset_hour")["stay"].n_unique(),
        "hours": hours.height,
        "folds": folds,
        "horizon_hours": judged_at,
    }
    tables = {
        "models": as_table(rows),
        "cohort": as_table([cohort]),
        "burden_curves": pl.concat(curves or [pl.DataFrame()]),
    }
    return Study("compare", tables, notes)


def _scores(
    cohorts: list[Cohort], assigned: pl.DataFrame, recipe: Recipe, horizon: int | None, judged_at: int, notes: list[str]
) -> Iterator[tuple[str, pl.DataFrame]]:
    refusals = {}
    for name, kind in KINDS.items():
        own = replace(recipe, kind=name, horizon_hours=kind.horizon_hours if horizon is None else horizon)
        try:
            yield name, score_out_of_fold(cohorts, assigned, partial(train_model, recipe=own), judged_at)
        except InputError as refusal:
            refusals[name] = refusal
            notes.append(f"{name} is left out. {refusal}")
    if len(refusals) == len(KINDS):
        raise next(iter(refusals.values()))

    patients = [cohort.only(assigned["patient_id"]) for cohort in cohorts]
    for name in BEDSIDE_SCORES:
        tables = (score_cohort(cohort, load_model(name), judged_at) for cohort in patients)
        scores = pl.concat((table.drop("time", "admitted_at", strict=False) for table in tables), how="diagonal")
        yield name, scores
    # SOFA needs the drug chart, so it is no model of its own, and has no alerts.
    sofa = pl.concat(part for cohort in cohorts for part in cohort.map(sofa_as_known, "Scoring SOFA"))
    points = sofa.select("stay_id", "hour", risk=pl.col("sofa").fill_null(0))
    yield "sofa", scores.drop("risk", "status", "alert").join(points, on=["stay_id", "hour"])


def _paired(statistics: dict[str, Statistic], first: dict[str, Statistic]) -> dict[str, Statistic]:
    shared = [key for key in _PAIRED if key in statistics and key in first and statistics is not first]
    return {f"{key}_gap": difference(statistics[key], first[key]) for key in shared}
