import lightgbm
import numpy as np
import polars as pl
import pytest
from charts import steady_patient

from tocsin import api
from tocsin.cohort.grid import build_grid
from tocsin.models import load_model
from tocsin.models.insight.features import PARTS, ROW, compute_features
from tocsin.models.insight.transfer import choose_target_weight
from tocsin.simulation import simulate_export
from tocsin.sources import ReadSettings, read_source


def test_the_30_features_are_hourly_means_held_forward():
    chart = pl.DataFrame(
        {"id": "p", "hour": [1.0, 3.2, 3.5, 3.9, 5], "HR": [60, 70, 70, 100, 95], "Temp": [None, 37, None, None, None]}
    )
    features = compute_features(build_grid(read_source(chart, ReadSettings()).loaders[0]()))

    def of(vital, hour):
        return [features[ROW[f"{vital}.{part}"], hour - 1] for part in PARTS]

    assert len(ROW) == 30
    assert of("heart_rate", 5) == [95, 80, 60, 15, 20]
    assert of("heart_rate", 1) == [60, 60, 60, 0, 0]
    assert of("temperature", 5) == [37, 37, 37, 0, 0]
    assert np.isnan(of("temperature", 3)).all()


def test_the_trees_keep_to_the_papers_limits(trained_insight):
    for model in (load_model("insight"), trained_insight):
        trees = lightgbm.Booster(model_str=model.trees).dump_model()["tree_info"]
        assert max(tree["num_leaves"] for tree in trees) == 7
        assert 10 < len(trees) <= 1000
    assert trained_insight.horizon_hours == 2


def test_it_reads_only_the_six_vital_signs():
    export = simulate_export(20)
    bare = export.drop("WBC", "Creatinine", "Platelets", "Lactate", "age", "sex")
    assert api.score(bare, model="insight")["risk"].equals(api.score(export, model="insight")["risk"])


def test_nothing_after_onset_reaches_the_trees():
    export = simulate_export(200)
    altered = export.with_columns(HR=pl.when(pl.col("time") > pl.col("sepsis_onset")).then(150).otherwise("HR"))
    assert api.train(altered, model="insight").trees == api.train(export, model="insight").trees


def test_transfer_learning_follows_the_target():
    """At the target, thermometers read 1.2 degrees high and pulses 20 high."""

    def at_target(stays, seed):
        export = simulate_export(stays, seed=seed)
        return export.with_columns(pl.col("Temp") + 1.2, pl.col("HR") + 20, patient_id="t" + pl.col("patient_id"))

    source, unseen = simulate_export(400, seed=1), at_target(400, 3)
    plain, moved = (api.train(source, model="insight", target=target) for target in (None, at_target(150, 2)))
    before, after = (api.evaluate(api.score(unseen, model=model)) for model in (plain, moved))
    assert after.false_alerts_per_100_days < before.false_alerts_per_100_days / 3
    assert after.caught > 0.65
    assert 0.7 < after.observed_over_expected < 1.4
    with pytest.raises(api.InputError, match="Too few stays of the target"):
        api.train(source, model="insight", target=at_target(20, 2))


def test_a_target_that_contradicts_the_source_gets_more_weight_than_one_like_it():
    random = np.random.default_rng(0)

    def hours(count, sign):
        features = random.normal(size=(count, 30)).astype(np.float32)
        return features, random.random(count) < 1 / (1 + np.exp(-2 * sign * features[:, 0]))

    def weight(sign):
        both = [np.concatenate(parts) for parts in zip(hours(3000, 1), hours(200, sign), strict=True)]
        return choose_target_weight(tuple(both), np.arange(3200) >= 3000, hours(2000, sign), seed=0)

    assert weight(1) < weight(-1) == 30


@pytest.fixture(scope="module")
def trained_without_gaps():
    return api.train(simulate_export(400, seed=1), model="insight")


@pytest.mark.parametrize("vital", ["Temp", "Resp", "SpO2", "DBP", "SBP", "HR"])
def test_shock_is_high_whichever_sign_is_missing(trained_without_gaps, vital):
    shock = steady_patient(8).with_columns(HR=140, Resp=34, Temp=39.5, SBP=70, DBP=35, SpO2=88).drop(vital)
    for model in (trained_without_gaps, "insight"):
        assert set(api.score(shock, model=model)["status"]) == {"high"}


def test_with_half_the_signs_missing_it_says_which():
    scores = api.score(steady_patient(8).drop("Temp", "Resp", "SpO2"), model="insight")
    assert scores["status", "reason"].unique().rows() == [
        ("indeterminate", "too few vital signs to judge by; chart respiratory rate, SpO2, temperature")
    ]
