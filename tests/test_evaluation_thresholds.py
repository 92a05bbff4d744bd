"""Rates at an operating point, plain and snoozed, and the tests of their floors."""

import json
import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import fbeta_score, roc_curve
from test_evaluation import stay

from tocsin import api
from tocsin.evaluation.confusion import Confusion, confusion, threshold_at_sensitivity, threshold_at_specificity
from tocsin.evaluation.floors import PAPER_FLOORS, calls_needed, floor_test, floor_tests
from tocsin.evaluation.ranking import curve_figures
from tocsin.evaluation.resampling import point
from tocsin.evaluation.score_table import read_scores
from tocsin.evaluation.snoozed import snoozed_auroc, snoozed_counts, threshold_at_snoozed_sensitivity

PAPER_THRESHOLD = 0.5617759227752686
SCORED = st.lists(st.tuples(st.integers(0, 9), st.booleans(), st.integers(0, 3)), max_size=40)


def cells(figures):
    return tuple(figures[cell] for cell in ("tp", "fp", "fn", "tn"))


def test_the_authors_figures_from_the_command(tocsin, composer_scores, tmp_path):
    done = tocsin("evaluate", composer_scores, "--threshold", PAPER_THRESHOLD, "--json", "figures.json")
    figures = json.loads((tmp_path / "figures.json").read_text())
    assert round(figures["snoozed_auroc"], 4) == 0.9401
    assert cells(figures["snoozed"]) == (201, 767, 60, 8574)
    assert (figures["snoozed"]["stays_caught"], figures["snoozed"]["septic_stays"]) == (59, 62)
    assert figures["snoozed"]["false_alarms_per_patient_hour"] == 767 / 18946
    low, high = figures["intervals"]["snoozed_auroc"]
    assert 0.9 < low < 0.9401 < high < 0.97
    chance = figures["baselines"]["random"]["snoozed_auroc"]
    assert 0.74 < chance < 0.79
    (line,) = (line for line in done.stdout.splitlines() if "Snoozed AUROC" in line)
    assert "0.9401" in line
    assert f"{chance:.4f}" in line


def test_a_status_column_gives_the_same(composer_scores):
    decided = pl.when(pl.col("risk") >= PAPER_THRESHOLD).then(pl.lit("high")).otherwise(pl.lit("low"))
    status = pl.when(accepted=0).then(pl.lit("indeterminate")).otherwise(decided)
    evaluation = api.evaluate(pl.read_csv(composer_scores).with_columns(status=status).drop("accepted"))
    assert round(evaluation.snoozed_auroc, 4) == 0.9401
    assert cells(evaluation.snoozed) == (201, 767, 60, 8574)
    assert evaluation.operating_point.threshold is None


def test_the_rates_of_a_confusion_matrix():
    found = Confusion(tp=8, fp=18, fn=2, tn=72)
    assert (found.sensitivity, found.specificity, found.accuracy) == (0.8, 0.8, 0.8)
    assert (found.ppv, found.npv, found.number_needed_to_evaluate) == (8 / 26, 72 / 74, 3.25)
    ratios = found.positive_likelihood_ratio, found.negative_likelihood_ratio, found.diagnostic_odds_ratio
    assert ratios == pytest.approx((4, 0.25, 16))
    alarm, label = np.repeat([1, 1, 0, 0], [8, 18, 2, 72]), np.repeat([1, 0, 1, 0], [8, 18, 2, 72])
    assert confusion(alarm, label) == found
    assert found.f2 == pytest.approx(fbeta_score(label, alarm, beta=2))
    silent = Confusion(0, 0, 3, 5)
    assert all(map(math.isnan, [silent.ppv, silent.positive_likelihood_ratio, silent.diagnostic_odds_ratio]))


@given(SCORED)
def test_thresholds_are_the_last_that_keep_the_rate(rows):
    score, label, _ = map(np.array, zip(*rows, (3, True, 1), (3, False, 1), strict=True))
    matrices = {value: confusion(score >= value, label) for value in [*score, np.inf]}
    assert threshold_at_sensitivity(score, label) == max(t for t, m in matrices.items() if m.sensitivity >= 0.8)
    assert threshold_at_specificity(score, label) == min(t for t, m in matrices.items() if m.specificity >= 0.8)


@given(SCORED)
def test_weighted_points_on_the_curve_agree_with_scikit_learn(rows):
    score, label, weight = map(np.array, zip(*rows, (3, True, 1), (3, False, 1), strict=True))
    false, true, _ = roc_curve(label, score, sample_weight=weight, drop_intermediate=False)
    figures = curve_figures(score * 1.0, label, np.arange(len(score)), len(score))
    found = {name: of(weight[:, None].astype(np.uint8))[0] for name, of in figures.items()}
    assert found["specificity_at_80_sensitivity"] == pytest.approx(1 - false[true >= 0.8].min())
    assert found["sensitivity_at_80_specificity"] == pytest.approx(true[false <= 0.2].max())


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=90), st.none() | st.integers(8, 80))
def test_snoozed_counts_as_a_walk_through_the_stay_would(rows, onset):
    expected, last_alarm = dict.fromkeys(["tp", "fp", "fn", "tn"], 0), -99
    for hour, (high, accepted) in enumerate(rows[:onset], 1):
        if accepted and hour > last_alarm + 6:
            if high:
                last_alarm = hour
                expected["tp" if onset and hour >= onset - 48 else "fp"] += 1
            else:
                expected["fn" if onset and hour >= onset - 4 else "tn"] += 1
    risks, accepted = zip(*rows, strict=True)
    hours = read_scores(stay("s", risks, onset, accepted=accepted), None).hours
    assert snoozed_counts(hours, 0.5).confusion == Confusion(**expected)


def test_a_resampled_snoozed_auroc_is_the_area_under_the_counts_of_repeated_stays():
    random = np.random.default_rng(0)
    onsets, times_drawn = [None, 60, None, 20, 70, None], [2, 1, 0, 3, 1, 1]
    stays = [stay("", random.integers(0, 9, 70), onset, accepted=random.random(70) < 0.8) for onset in onsets]

    def table(stays):
        return read_scores(pl.concat(rows.with_columns(stay_id=n) for n, rows in enumerate(stays)), None).hours

    repeated = table([rows for rows, times in zip(stays, times_drawn, strict=True) for _ in range(times)])
    curve = [snoozed_counts(repeated, threshold).confusion for threshold in range(9, -1, -1)]
    area = np.trapezoid([found.specificity for found in curve], [found.sensitivity for found in curve])
    assert snoozed_auroc(table(stays), len(stays))(np.array(times_drawn)[:, None])[0] == pytest.approx(area)
    assert point(snoozed_auroc(repeated, 8), 8) == pytest.approx(area)


def test_the_threshold_for_a_snoozed_sensitivity(composer_scores):
    hours = read_scores(composer_scores, None).hours
    threshold = threshold_at_snoozed_sensitivity(hours, 0.8)
    assert 0.8 <= snoozed_counts(hours, threshold).confusion.sensitivity < 0.82
    assert math.isnan(threshold_at_snoozed_sensitivity(hours.filter(pl.col("onset_hour").is_null())))


def test_which_operating_point_is_used():
    table = pl.concat([stay("s", range(1, 21), 17), stay("c", [13] * 10)])
    chosen = api.evaluate(table)
    assert (chosen.operating_point.threshold, chosen.caught, cells(chosen.by_hour)) == (16, 1, (5, 0, 5, 20))
    assert "catches 80% of septic stays" in chosen.notes[0]
    by_hour = api.evaluate(table.with_columns(onset_known=False))
    assert (by_hour.operating_point.threshold, cells(by_hour.by_hour)) == (13, (8, 10, 2, 10))
    with_status = table.with_columns(status=pl.lit("low"))
    assert cells(api.evaluate(with_status).by_hour) == (0, 0, 10, 20)
    assert cells(api.evaluate(with_status, threshold=14).by_hour) == (7, 0, 3, 20)
    assert "no positive hour" in api.evaluate(stay("c", [1, 2])).not_estimable["by_hour"]
    with pytest.raises(api.InputError, match="--threshold"):
        api.evaluate(table, threshold=math.nan)


def test_indeterminate_positive_hours_are_misses():
    evaluation = api.evaluate(stay("s", range(1, 21), 17, accepted=[1] * 15 + [0] * 5, onset_known=False))
    assert (evaluation.by_hour["sensitivity"], evaluation.indeterminate) == (0.5, 0.25)
    assert "as near to 80%" in evaluation.operating_point.rule


def test_a_stay_is_caught_early_from_4_hours_before_onset():
    table = pl.concat(stay(str(hour), np.arange(1, 21) == hour, 20) for hour in (16, 17))
    evaluation = api.evaluate(table, threshold=1)
    for found in (evaluation.by_hour, evaluation.snoozed):
        assert (found["sensitivity_by_stay"], found["caught_early"]) == (1, 0.5)
    assert api.evaluate(table, threshold=1, label_lead=2).by_hour["caught_early"] is None


def test_the_setting_is_carried():
    assert read_scores(stay("s", [1, 2], setting=["ICU", None]), None).hours_with("setting")["setting"].to_list() == [
        "icu",
        "icu",
    ]


def test_a_floor_test_of_independent_calls_is_the_binomial_test():
    right = (np.arange(1000) < 230).astype(int)
    expected = binomtest(230, 1000, 0.2, alternative="greater")
    found = floor_test(right, 1 - right, 0.2)
    assert (found.p_value, found.lower_bound) == pytest.approx((expected.pvalue, expected.proportion_ci().low), 0.01)
    assert floor_test(right * 10, (1 - right) * 10, 0.2).p_value == pytest.approx(found.p_value)


def clustered_calls(random, patients, rate):
    calls = random.integers(1, 12, patients)
    right = random.binomial(calls, random.beta(rate, 1 - rate, patients))
    return right, calls - right


@pytest.mark.parametrize(("floor", "truth"), [(0.2, 0.26), (0.98, 0.99)])
def test_a_floor_test_keeps_its_level_and_its_power_under_clustering(floor, truth):
    random = np.random.default_rng(0)
    patients = floor_test(*clustered_calls(random, 500_000, truth), floor).patients_needed
    level, power = (
        np.mean([floor_test(*clustered_calls(random, patients, rate), floor).is_met for _ in range(1500)])
        for rate in (floor, truth)
    )
    assert 0.02 < level < 0.07
    assert 0.92 < power < 0.98


def test_the_papers_floors_on_the_authors_scores(composer_scores):
    found = floor_tests(read_scores(composer_scores, None).hours, PAPER_FLOORS["icu"], PAPER_THRESHOLD)
    assert (found["ppv"].estimate, found["ppv"].is_met) == (201 / 968, False)
    assert (found["npv"].estimate, found["npv"].is_met) == (8574 / 8634, True)
    assert found["npv"].patients_needed < 500 < found["ppv"].patients_needed
    with pytest.raises(ValueError, match="above the floor"):
        calls_needed(0.1, 0.2)
