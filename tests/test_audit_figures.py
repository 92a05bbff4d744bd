"""The audit's figures against the paper's, against other libraries', and against the truth."""

import numpy as np
import polars as pl
import pytest
from audits import audit_rows, fair_rows, named, reference_rows
from fairlearn.metrics import (
    MetricFrame,
    equalized_odds_difference,
    false_negative_rate,
    false_positive_rate,
    selection_rate,
)
from scipy.stats import norm
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression

from tocsin.audit.calibration_line import calibration_line
from tocsin.audit.cases import select_cases
from tocsin.audit.figures import estimate
from tocsin.audit.groups import everyone
from tocsin.audit.impossibility import implied_fpr
from tocsin.audit.measures import RESAMPLES, measure


@pytest.fixture(scope="module")
def rows():
    return fair_rows(3000, 1).with_columns(pl.col("risk").pow(0.8).round(3))


@pytest.fixture(scope="module")
def card(rows):
    return audit_rows(rows)


def test_the_papers_reference_values():
    card = audit_rows(reference_rows())
    layer = card.layer_results.layer_3_group_fairness
    men, women = named(layer.groups, "Male"), named(layer.groups, "Female")
    assert [(each.tp, each.fn, each.fp, each.tn) for each in (men, women)] == [(4, 3, 2, 8), (6, 1, 0, 11)]
    assert [men.fnr, women.fnr, men.fpr, women.fpr] == pytest.approx([0.429, 0.143, 0.2, 0], abs=5e-4)
    assert (men.fnr_violation, men.fpr_violation, women.fnr_violation, women.fpr_violation) == (
        True,
        False,
        False,
        False,
    )
    assert [(each.group, each.metric, round(each.margin, 3)) for each in card.breaches] == [("Male", "fnr", 0.279)]
    assert card.verdict == "breach"
    assert men.fnr_margin == card.breaches[0].margin
    # No false alarm in 11 resamples to an interval of 0 to 0, and still does not show a rate under 0.25.
    assert ("Female", "fpr") in [(each.group, each.metric) for each in card.uncertain]


def test_a_rate_at_its_ceiling_is_no_breach():
    card = audit_rows(reference_rows(), acceptable_fnr=3 / 7, acceptable_fpr=0.2)
    assert card.verdict == "within_ceilings"


def test_rates_agree_with_fairlearn(rows, card):
    label, alert, language = rows["label"].to_numpy(), rows["risk"].to_numpy() >= 0.5, rows["language"].to_numpy()
    rates = {
        "fnr": false_negative_rate,
        "fpr": false_positive_rate,
        "alert_rate": selection_rate,
        "ppv": metrics.precision_score,
    }
    theirs = MetricFrame(metrics=rates, y_true=label, y_pred=alert, sensitive_features=language).by_group
    layer = card.layer_results.layer_3_group_fairness
    for group, figures in theirs.iterrows():
        assert {name: getattr(named(layer.groups, group), name) for name in rates} == pytest.approx(dict(figures))
    largest = max(gap.gap for gap in layer.criterion_gaps if gap.column == "language")
    assert largest == pytest.approx(equalized_odds_difference(label, alert, sensitive_features=language))


def test_ranking_and_calibration_agree_with_scikit_learn(rows, card):
    for (sex,), own in rows.group_by("sex"):
        label, risk = own["label"].to_numpy(), own["risk"].to_numpy()
        assert named(card.layer_results.layer_1_discriminative.groups, sex).auroc == pytest.approx(
            metrics.roc_auc_score(label, risk)
        )
        ours = named(card.layer_results.layer_2_calibration.groups, sex)
        # Its bins are closed on the right, and ours on the left.
        observed, mean_risk = calibration_curve(label, (risk + 1e-9).clip(0, 1), n_bins=10, strategy="uniform")
        assert [each.observed for each in ours.reliability] == pytest.approx(observed)
        assert ours.ece == pytest.approx(
            np.average(abs(observed - mean_risk), weights=[each.n for each in ours.reliability])
        )
        assert np.ptp([each.n for each in ours.reliability_equal_count]) < 15
        log_odds = np.log(risk.clip(1e-6, 1 - 1e-6) / (1 - risk.clip(1e-6, 1 - 1e-6)))
        assert ours.slope == pytest.approx(
            LogisticRegression(alpha=0, tol=1e-9).fit(log_odds[:, None], label).coef_[0, 0], abs=1e-4
        )
        assert np.mean(1 / (1 + np.exp(-log_odds - ours.intercept))) == pytest.approx(label.mean())


def test_a_risk_of_one_is_in_the_last_bin():
    card = audit_rows(pl.DataFrame({"risk": [1.0, 0.9, 0.0, 0.3], "label": [0, 1, 0, 1]}))
    overall = card.layer_results.layer_2_calibration.groups[0]
    assert [each.n for each in overall.reliability] == [1, 1, 2]
    assert overall.ece == pytest.approx((0.9 + 0.7) / 4)


def test_threshold_methods(rows):
    label, risk = rows["label"].to_numpy(), rows["risk"].to_numpy()
    fpr, sensitivity, thresholds = metrics.roc_curve(label, risk, drop_intermediate=False)
    youden, sensitive = (audit_rows(rows, threshold=method) for method in ("Youden's J", {"sensitivity": 0.9}))
    assert youden.operating_threshold == thresholds[np.argmax(sensitivity - fpr)]
    assert sensitive.operating_threshold == thresholds[np.argmax(sensitivity >= 0.9)]
    assert any("flatters" in limit for limit in youden.limits)


def test_the_search_finds_a_threshold_exactly_when_one_exists(rows):
    search = audit_rows(rows, acceptable_fnr=0.25, acceptable_fpr=0.3).impossibility_analysis.threshold_search
    tried = {search.lowest_within: True, search.highest_within: True, search.highest_within + 1e-4: False}
    for threshold, passes in tried.items():
        assert (not audit_rows(rows, acceptable_fnr=0.25, acceptable_fpr=0.3, threshold=threshold).breaches) == passes
    assert (
        audit_rows(rows, acceptable_fnr=0.1, acceptable_fpr=0.1).impossibility_analysis.threshold_search.lowest_within
        is None
    )


def test_the_lowest_common_ppv_puts_the_commonest_group_on_the_ceilings_corner(card):
    for group in card.layer_results.layer_3_group_fairness.groups:
        assert implied_fpr((group.tp + group.fn) / group.n, group.ppv, group.fnr) == pytest.approx(group.fpr)
    found = audit_rows(reference_rows(), expected_ppv=0.6).impossibility_analysis
    assert found.lowest_common_ppv == pytest.approx(7 * 0.85 / (7 * 0.85 + 10 * 0.25))
    assert [each.fpr_at_common_ppv for each in found.frontiers[0].groups] == pytest.approx([0.25 * 10 / 11, 0.25])
    assert found.base_rate_difference_pp == pytest.approx(100 * (7 / 17 - 7 / 18))
    assert found.nsd_violations_anticipated_pre_training
    assert (
        audit_rows(reference_rows(), expected_ppv=0.8).impossibility_analysis.nsd_violations_anticipated_pre_training
        is False
    )


def test_resamples_with_one_class_are_counted_and_the_seed_decides():
    rows = pl.DataFrame({"risk": np.linspace(0, 1, 40), "label": np.arange(40) == 30})
    first, again, other = (audit_rows(rows, seed=seed).layer_results.layer_1_discriminative for seed in (0, 0, 1))
    assert first.groups[0].resamples_dropped["auroc"] == pytest.approx(RESAMPLES * (39 / 40) ** 40, rel=0.1)
    assert first == again != other


def clustered(random, patients):
    """Rows of one patient share their outcome and most of their score, so resampling rows would be far too sure."""
    patient = np.repeat(np.arange(patients), random.integers(1, 8, patients))
    label = (random.random(patients) < 0.5)[patient]
    score = label + 0.8 * random.normal(size=patients)[patient] + 0.6 * random.normal(size=len(patient))
    # The true log odds are score - 0.5. These risks are all too high by 1 in log odds.
    return patient, label, 1 / (1 + np.exp(-(score + 0.5)))


def test_intervals_cover_the_truth_on_clustered_data():
    random, trials = np.random.default_rng(0), 1000
    truth = {"auroc": norm.cdf(2**-0.5), "fnr": norm.cdf(-0.5), "fpr": norm.cdf(-0.5), "slope": 1, "intercept": -1}
    truth["ece"] = clustered(random, 500_000)[2].mean() - 0.5
    covered = dict.fromkeys(truth, 0)
    for trial in range(trials):
        patient, label, risk = clustered(random, 250)
        rows = pl.DataFrame(
            {"stay": np.arange(len(risk)), "patient": patient, "risk": risk, "label": label}
        ).with_columns(abstain=False)
        cases = select_cases(rows, rows.with_columns(septic="label"), "stay")
        (measured,) = measure(
            cases, cases.alerts_at(1 / (1 + np.exp(-1))), [(everyone(rows), ["auroc", "ece"])], trial
        ).values()
        intervals = {
            name: estimate("it", measured.figures[name][0])["it_95ci"] for name in ("auroc", "fnr", "fpr", "ece")
        }
        for name, (value, error) in calibration_line(risk, label, patient).items():
            intervals[name] = (value - 1.96 * error, value + 1.96 * error)
        for name, (low, high) in intervals.items():
            covered[name] += low <= truth[name] <= high
    assert all(0.93 <= times / trials <= 0.97 for times in covered.values()), covered
