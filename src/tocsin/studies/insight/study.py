"""InSight's study, from the data to its tables."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import polars as pl

from tocsin.clinical.sepsis.definition import load_definition
from tocsin.clinical.sepsis.labelling import CannotLabel, label_by_each, with_labels
from tocsin.cohort import Cohort
from tocsin.errors import InputError
from tocsin.evaluation.resampling import Row
from tocsin.models.eligibility import check_vitals, inclusion_flow
from tocsin.progress import track
from tocsin.studies.hospitals import Group, distinct_sources, hospitals
from tocsin.studies.insight.experiments import Experiments
from tocsin.studies.insight.hours import Charts, read_charts, screen_stays
from tocsin.studies.insight.other_hospitals import learning_curve, retrained
from tocsin.studies.insight.protocol import MIN_CASES, TEST_ONE_IN, hold_out
from tocsin.studies.results import Study, as_table
from tocsin.studies.stand_in import stand_in

OUTCOMES = ("sepsis2", "severe-sepsis", "septic-shock")

_ANALYSES: dict[str, Callable[[Experiments], Iterator[Row]]] = {
    "by_horizon": Experiments.by_horizon,
    "roc_curves": Experiments.roc_curves,
    "without_label_variables": Experiments.without_label_variables,
    "deletion": Experiments.with_deletion,
    "prevalence": Experiments.by_prevalence,
    "importance": Experiments.importance,
}


def study_insight(cohorts: list[Cohort], seed: int) -> Study:
    """The experiments run on the first source. The others are further hospitals."""
    notes: list[str] = []
    sources = distinct_sources(cohorts, notes)
    cohorts = [source.source for source in sources]
    screened = [screen_stays(cohort) for cohort in cohorts]
    check_vitals(screened[0], "InSight")
    if not _has_enough(screened[0]):
        septic = screened[0].filter(pl.col("fails").is_null())["septic"]
        raise InputError(
            f"{cohorts[0].provenance.name}: {septic.sum()} septic stays and {(~septic).sum()} others meet InSight's "
            f"cohort rules, and its ten folds take {MIN_CASES} of each."
        )
    charts = read_charts(cohorts[0], screened[0], seed)
    experiments = _experiments(cohorts[0], charts, seed)
    tables = {
        name: as_table(run(experiments)) for name, run in track(_ANALYSES.items(), "Experimenting", len(_ANALYSES))
    }
    tables["inclusion"] = pl.concat(
        inclusion_flow(stays).select(pl.lit(cohort.provenance.name).alias("data"), pl.all())
        for cohort, stays in zip(cohorts, screened, strict=True)
    )
    tables["scored_hours"] = _characteristics(charts)

    simulated = cache(partial(stand_in, seed))
    sites = _sites(sources, seed)
    if len(sites) < 2:
        notes.append(_too_little(f"a second hospital with {MIN_CASES} cases", "transfer learning runs"))
        sites += _sites([simulated()], seed)
    (source, from_charts), (target, to_charts) = sites[-2:] if sites[-1][0].simulated else sites[:2]
    moved = {"source": source.name, "target": target.name, "simulated": target.simulated}
    tables["transfer"] = as_table(moved | row for row in learning_curve(from_charts, to_charts, seed))
    tables["retraining"] = as_table(
        {"cohort": site.name, "simulated": site.simulated} | row for site, its in sites for row in retrained(its, seed)
    )
    tables["outcome_counts"], tables["outcomes"], tables["outcomes_without"] = _outcomes(
        sources, simulated, seed, notes
    )
    return Study("insight", tables, notes)


def _has_enough(screened: pl.DataFrame) -> bool:
    septic = screened.filter(pl.col("fails").is_null())["septic"]
    return bool(min(septic.sum(), (~septic).sum()) >= MIN_CASES)


def _experiments(cohort: Cohort, charts: Charts, seed: int) -> Experiments:
    return Experiments(cohort, *hold_out(charts, TEST_ONE_IN, seed), seed)


def _characteristics(charts: Charts) -> pl.DataFrame:
    anchor = pl.col("anchor")
    return (
        charts.stays.group_by("septic")
        .agg(
            stays=pl.len(),
            median_age=pl.col("age").median(),
            male=(pl.col("sex") == "male").mean(),
            hour=anchor.median(),
            hour_low=anchor.quantile(0.25),
            hour_high=anchor.quantile(0.75),
        )
        .sort("septic", descending=True)
    )


def _sites(sources: list[Group], seed: int) -> list[tuple[Group, Charts]]:
    screened = [(site, screen_stays(site.cohort)) for site in hospitals(sources)]
    return [(site, read_charts(site.cohort, stays, seed)) for site, stays in screened if _has_enough(stays)]


def _outcomes(
    sources: list[Group], simulated: Callable[[], Group], seed: int, notes: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The paper's three outcomes, each on every source that has enough of it, or else on simulated patients."""
    counts: list[Row] = []
    results: list[Row] = []
    without: list[Row] = []

    def run(source: Group, outcomes: list[str]) -> None:
        labelled = label_by_each(source.source, [load_definition(name) for name in outcomes])
        for outcome, labels in zip(outcomes, labelled, strict=True):
            key = {"cohort": source.name, "simulated": source.simulated, "outcome": outcome}
            if isinstance(labels, CannotLabel):
                continue
            cohort = with_labels(source.source, labels, outcome)
            screened = screen_stays(cohort)
            admitted = inclusion_flow(screened).row(-1, named=True)
            counts.append(
                key | {"coded": labels["septic"].sum(), "stays": admitted["stays"], "cases": admitted["septic"]}
            )
            if _has_enough(screened):
                experiments = _experiments(cohort, read_charts(cohort, screened, seed), seed)
                results.extend(key | row for row in experiments.by_horizon())
                without.extend(key | row for row in experiments.without_label_variables())

    for source in sources:
        if any(source.source.map(lambda shard: shard.diagnoses.height, "Reading")):
            run(source, list(OUTCOMES))
    if lacking := [name for name in OUTCOMES if not any(row["outcome"] == name for row in results)]:
        notes.append(_too_little(f"{MIN_CASES} coded cases of {' or '.join(lacking)}", "the paper's own outcomes run"))
        run(simulated(), lacking)
    return as_table(counts), as_table(results), as_table(without)


def _too_little(lack: str, what: str) -> str:
    return (
        f"The data does not have {lack}, so {what} on simulated hospitals. "
        "Those rows are marked: they show the method, and say nothing about real accuracy."
    )
