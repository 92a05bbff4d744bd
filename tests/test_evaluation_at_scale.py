"""What makes a long table affordable changes no figure, and leaves intervals as wide as they should be."""

import numpy as np
import polars as pl
import pytest
from audits import terms
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from tocsin import api
from tocsin.alerting import ONCE_A_SHIFT
from tocsin.evaluation import batches
from tocsin.evaluation.ranking import curve_figures
from tocsin.evaluation.repeats import with_alerts
from tocsin.evaluation.resampling import BLOCKS, estimates, ratio, resamples
from tocsin.sources import tables


@pytest.fixture(scope="module")
def scores():
    """As the default model would write them, with its rule for repeats."""
    random = np.random.default_rng(0)
    stay, hour = np.repeat(np.arange(120), 50), np.tile(np.arange(1, 51), 120)
    onset = np.where(np.arange(120) % 3 == 0, random.integers(15, 50, 120), np.nan)[stay]
    risk = 0.3 * random.random(120)[stay] + 0.1 * random.random(len(stay)) + 0.1 * (hour > onset - 20)
    rows = pl.DataFrame({"stay": stay, "hour": hour, "risk": risk, "onset_hour": onset, "news2": hour % 5})
    rows = rows.with_columns(
        status=np.where(risk > 0.25, "high", "low"), sex=np.where(stay % 2, "male", "female"), seen_in_training=stay < 7
    )
    return with_alerts(rows, ONCE_A_SHIFT).rename({"stay": "stay_id"})


def figures(found):
    if isinstance(found, dict | list):
        return [each for part in (found.values() if isinstance(found, dict) else found) for each in figures(part)]
    return list(found) if isinstance(found, tuple) else [found]


def test_batches_of_any_size_give_the_same_figures(scores, monkeypatch):
    with_gaps = scores.filter(pl.col("hour") % 17 != 0).reverse()

    def results():
        evaluation = api.evaluate(with_gaps, against=scores.with_columns(pl.col("risk").round(1)))
        return figures([evaluation.model_dump(), api.audit(with_gaps, spec=terms(threshold=0.3)).model_dump()])

    whole = results()
    monkeypatch.setattr(batches, "BATCH_ROWS", 2000)
    monkeypatch.setattr(tables, "BATCH_CELLS", 9000)
    assert results() == pytest.approx(whole)


def test_the_audit_and_evaluate_repeat_alerts_by_one_rule(scores):
    everyone = api.audit(scores, spec=terms(threshold=0.2)).layer_results.layer_3_group_fairness.groups[0]
    assert 1 - everyone.fnr == pytest.approx(api.evaluate(scores, threshold=0.2).caught)
    assert 1 - everyone.fnr < api.evaluate(scores.drop("alert"), threshold=0.2).caught


def test_each_resample_draws_all_the_patients_with_replacement():
    weights = resamples(600, 0)
    assert (weights[:, 0] == 1).all()
    assert (weights.sum(axis=0) == 600).all()
    assert (weights[:, 1:] == 0).mean() == pytest.approx(np.exp(-1), abs=0.003)


@pytest.mark.parametrize("order", [np.sort, lambda values: np.resize([0, 1], len(values))])
def test_blocks_give_the_width_that_patients_would_in_any_order_of_ids(order):
    patients = 20 * BLOCKS
    septic = order(np.random.default_rng(0).integers(2, size=patients))
    found = estimates({"it": ratio(septic, np.ones(patients), np.arange(patients), patients)}, patients, 0)
    assert found["it_high"] - found["it_low"] == pytest.approx(2 * 1.96 * 0.5 / patients**0.5, rel=0.1)


def test_resamples_of_binned_scores_follow_exact_ones():
    random = np.random.default_rng(0)
    owners = np.repeat(np.arange(1000), 10)
    label = (random.random(1000) < 0.2)[owners]
    score = label + random.normal(size=1000)[owners] + random.normal(size=len(owners))
    weights, exact = resamples(1000, 0)[:, :40], []
    for drawn in weights[owners].T:
        false, true, _ = roc_curve(label, score, sample_weight=drawn, drop_intermediate=False)
        areas = (of(label, score, sample_weight=drawn) for of in (roc_auc_score, average_precision_score))
        exact.append([*areas, 1 - false[true >= 0.8].min(), true[false <= 0.2].max()])
    ours = np.column_stack([of(weights) for of in curve_figures(score, label, owners, 1000).values()])
    assert ours[0] == pytest.approx(exact[0])
    assert ((ours - exact).std(axis=0) < 0.2 * np.std(exact, axis=0)).all()
