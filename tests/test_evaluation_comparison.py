"""Paired tests of two scores."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm, ttest_1samp
from test_evaluation import stay

from tocsin import api
from tocsin.evaluation.comparison import delong, odds_ratio_test
from tocsin.evaluation.confusion import Confusion


@pytest.mark.parametrize("seed", range(5))
def test_delong_agrees_with_comparing_every_pair(seed):
    random = np.random.default_rng(seed)
    label = random.random(120) < 0.3
    first = random.normal(label).round(1)
    second = (first + random.normal(size=120)).round()
    wins = [(np.sign(score[label, None] - score[~label]) + 1) / 2 for score in (first, second)]
    covariance = sum(np.cov([won.mean(axis) for won in wins]) / wins[0].shape[1 - axis] for axis in (0, 1))
    error, difference = np.sqrt([1, -1] @ covariance @ [1, -1]), wins[0].mean() - wins[1].mean()

    found = delong(first, second, label)
    assert (found.first, found.second) == pytest.approx([won.mean() for won in wins])
    assert found.p_value == pytest.approx(2 * norm.sf(abs(difference) / error))
    assert found.interval == pytest.approx(norm.interval(0.95, difference, error))


def paired_counts(random, advantage=0.0, patients=300, hours=20):
    """Two scores that share part of a patient's tendency to alarm, which makes a patient's hours alike."""
    label = (random.random((patients, 1)) < 0.2) & (np.arange(hours) >= hours - 6)
    shared = random.normal(size=(patients, 1))
    for signal in (1.5 + advantage, 1.5):
        alarm = signal * label + shared + random.normal(size=(patients, 1)) + random.normal(size=label.shape) > 1
        yield np.stack([alarm & label, alarm & ~label, ~alarm & label, ~alarm & ~label]).sum(axis=2).T


def test_the_odds_ratio_test_is_a_t_test_of_pseudo_values():
    first, second = paired_counts(np.random.default_rng(0), advantage=0.4)

    def log_ratio(kept):
        ours, theirs = (Confusion(*counts[kept].sum(axis=0)).diagnostic_odds_ratio for counts in (first, second))
        return np.log(ours / theirs)

    everyone = np.arange(300)
    left_out = np.array([log_ratio(everyone != patient) for patient in everyone])
    # Centred on the plain estimate, which is the one that is reported.
    pseudo_values = log_ratio(everyone) + 299 * (left_out.mean() - left_out)
    assert odds_ratio_test(first, second).p_value == pytest.approx(ttest_1samp(pseudo_values, 0).pvalue)


def test_the_odds_ratio_test_rejects_one_in_twenty_under_the_null():
    random = np.random.default_rng(0)
    level, power = (
        np.mean([odds_ratio_test(*paired_counts(random, advantage)).p_value < 0.05 for _ in range(runs)])
        for advantage, runs in ((0, 2000), (1, 100))
    )
    assert 0.035 < level < 0.065
    assert power > 0.8


def test_an_odds_ratio_that_rests_on_one_patient_is_not_tested():
    counts = np.array([[3, 1, 1, 9], [2, 2, 0, 9], [1, 4, 0, 9]])
    assert odds_ratio_test(counts, counts + 1) is None
    assert odds_ratio_test(counts + 1, counts + 1).p_value == 1


@pytest.fixture(scope="module")
def tables():
    """A good score and a worse one, each with a level of its own for each patient."""
    random = np.random.default_rng(0)
    blank = pl.concat(stay(f"s{n}", [0] * 30, 27 if n % 4 == 0 else None) for n in range(200))
    label = blank.select((pl.col("hour") >= pl.col("onset_hour") - 6).fill_null(False)).to_series().to_numpy()
    return [
        blank.with_columns(risk=signal * label + random.normal(size=200).repeat(30) + random.normal(size=6000) / 2)
        for signal in (2, 0.7)
    ]


def test_resampling_patients_widens_delongs_interval(tables):
    good, worse = tables
    evaluation = api.evaluate(good.with_columns(news2=worse["risk"]), against=[worse.reverse()])
    found = evaluation.comparisons["table 2"]
    assert found == evaluation.comparisons["news2"]
    assert (found.delong.first, found.delong.second) == pytest.approx((evaluation.auroc, api.evaluate(worse).auroc))
    low, high = found.auroc_difference_interval
    assert 0 < low < found.delong.interval[0] < found.delong.interval[1] < high
    assert found.odds_ratios["by_hour"].first == pytest.approx(evaluation.by_hour["diagnostic_odds_ratio"])
    assert found.odds_ratios["snoozed"].first == pytest.approx(evaluation.snoozed["diagnostic_odds_ratio"])
    assert found.odds_ratios["by_hour"].p_value < 0.01


def test_only_shared_hours_are_compared_and_the_rest_are_counted(tables):
    good, worse = tables
    some = pl.concat([worse.filter(pl.col("hour") > 10, pl.col("stay_id") != "s0"), stay("other", [1, 2])])
    evaluation = api.evaluate(good, against={"vendor": some.drop("onset_hour")})
    assert evaluation.comparisons["vendor"].hours == 199 * 20
    assert "Not shared: 2,020 of the first table's and 2 of its own" in evaluation.notes[-1]
    assert evaluation.hours == 6000


def test_a_table_with_only_a_label_is_held_to_the_label(tables):
    good, worse = tables
    label = (pl.col("hour") >= pl.col("onset_hour") - 6).fill_null(False)
    late = worse.with_columns(label=label).drop("onset_hour").filter(pl.col("hour") > 23)
    assert api.evaluate(good, against=late).comparisons["table 2"].hours == 200 * 7
    with pytest.raises(api.InputError, match="outcomes differ"):
        api.evaluate(good, against=late.with_columns(label=False))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (pl.col("onset_hour") + 1, 'outcomes differ .* in 50 stays, such as "s0"'),
        (pl.col("stay_id") + "x", "shares no hour"),
    ],
)
def test_tables_that_cannot_be_compared_are_refused(tables, change, cause):
    with pytest.raises(api.InputError, match=cause):
        api.evaluate(tables[0], against=tables[1].with_columns(change))


def test_the_command_compares_files(tocsin, tables, tmp_path):
    for name, table in zip(("good.csv", "worse.csv"), tables, strict=True):
        table.write_csv(tmp_path / name)
    assert "Against worse.csv" in tocsin("evaluate", "good.csv", "worse.csv").stdout
    assert "would be lost" in tocsin("evaluate", "good.csv", "worse.csv", "--json", "worse.csv").stderr
