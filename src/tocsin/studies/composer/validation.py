"""The paper's tables of accuracy, its tests, and what the alarms came to."""

from collections.abc import Iterator

import polars as pl

from tocsin.clinical.other_conditions import find_conditions
from tocsin.evaluation.baselines import baseline_scores, by_news2
from tocsin.evaluation.comparison import compare
from tocsin.evaluation.counts import counts_by_patient, rate_statistics
from tocsin.evaluation.false_alarms import false_alarms
from tocsin.evaluation.figures import Score
from tocsin.evaluation.floors import PAPER_FLOORS, floor_tests
from tocsin.evaluation.lead_time import lead_times
from tocsin.evaluation.resampling import Row, estimates, point, with_interval
from tocsin.evaluation.snoozed import judge_snoozed
from tocsin.studies.composer.trial import COMPARED, COMPOSER, Tested

AREAS = ("snoozed_auroc", "auroc", "early_auroc")
_RATES = (
    *("sensitivity_by_stay", "sensitivity", "specificity", "ppv", "npv", "diagnostic_odds_ratio"),
    "false_alarms_per_patient_hour",
)


def characteristics(tested: Tested, seed: int) -> Iterator[Row]:
    hours = tested.hours[COMPOSER]
    stays = tested.stays.select(
        stays=pl.len(),
        septic_stays=pl.col("septic").sum(),
        median_age=pl.col("age").median(),
        male=(pl.col("sex") == "male").mean(),
        median_onset_hour=pl.col("onset_hour").median(),
    )
    yield stays.row(0, named=True) | {"hours": hours.height, "septic_hours": hours["label"].sum()}


def accuracy(tested: Tested, seed: int) -> Iterator[Row]:
    for name in COMPARED:
        score = Score(tested.hours[name], tested.patients)
        statistics = score.ranking | rate_statistics(counts_by_patient(score.hours, judge_snoozed), tested.patients)
        yield {"model": name} | estimates({key: statistics[key] for key in (*AREAS, *_RATES)}, tested.patients, seed)
    found = dict(baseline_scores(score, by_news2(score), seed))
    for name, title in {"news2": "NEWS2", "elapsed_time": "Elapsed time", "random": "Random"}.items():
        yield {"model": title} | {key: point(found[name].ranking[key], tested.patients) for key in AREAS}


def paired_tests(tested: Tested, seed: int) -> Iterator[Row]:
    own = Score(tested.hours[COMPOSER], tested.patients)
    for name in COMPARED[1:]:
        found = compare(own, Score(tested.hours[name], tested.patients), seed)
        delong, odds = found.delong, found.odds_ratios["snoozed"]
        yield {
            "against": name,
            **with_interval("auroc_gap", delong.effect if delong else None, found.auroc_difference_interval),
            "delong_p": delong.p_value if delong else None,
            **with_interval("odds_ratio_ratio", odds.effect if odds else None, odds.interval if odds else None),
            "odds_ratio_p": odds.p_value if odds else None,
        }


def lead_time(tested: Tested, seed: int) -> Iterator[Row]:
    found = lead_times(tested.hours[COMPOSER], tested.hours[COMPOSER].unique("stay"))
    for event, lead in found.to.items():
        if lead:
            quartiles = with_interval("hours", lead.median, (lead.lower_quartile, lead.upper_quartile))
            yield {"event": event, **quartiles, "stays": lead.stays}


def after_false_alarms(tested: Tested, seed: int) -> Iterator[Row]:
    found = false_alarms(
        tested.hours[COMPOSER], tested.hours[COMPOSER].unique("stay"), find_conditions(tested.group.cohort)
    )
    for condition, followed in found.followed_by.items():
        if followed:
            name = "any_at_least" if condition == "any" and found.any_is_lower_bound else condition
            yield {"condition": name, **followed.model_dump()}


def floors(tested: Tested, seed: int) -> Iterator[Row]:
    stated = PAPER_FLOORS["ed" if tested.setting == "ed" else "icu"]
    for figure, test in floor_tests(tested.hours[COMPOSER], stated).items():
        if test:
            yield {"figure": figure.upper(), **test.model_dump()}
