import subprocess
import sys
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import polars as pl
import pytest
from charts import EXPORT

from tocsin import api
from tocsin.cohort.grid import build_grid
from tocsin.evaluation.ranking import auroc
from tocsin.models import load_model
from tocsin.models.composer.cohort import RULES
from tocsin.models.composer.design import FFNN, PAPERS
from tocsin.models.composer.fitting import Hours, fit_for
from tocsin.models.composer.inputs import AGES, BASELINES, COVARIATES, INPUTS, MEASURED, SLOPES, VALUES, chart_inputs
from tocsin.models.composer.scaling import fit_scaling
from tocsin.models.eligibility import screen
from tocsin.simulation import simulate_export
from tocsin.simulation.health_system import simulate_health_system
from tocsin.sources import ReadSettings, read_source


def grid_of(chart, lab_delay=0):
    return build_grid(read_source(chart, ReadSettings(lab_delay=lab_delay)).loaders[0]())


@pytest.fixture(scope="module")
def real_inputs(challenge_cohort):
    return chart_inputs(build_grid(challenge_cohort.loaders[0]()), elapsed_time=False)


def test_there_are_108_inputs_and_they_are_what_the_paper_says():
    chart = pl.DataFrame(
        {
            "id": "p",
            "hour": [1.0, 20, 76.2, 76.5, 76.9, 80],
            "HR": [200, 60, 70, 100, 72, None],
            "WBC": [5, None, None, None, None, None],
            "Temp": 37,
        }
    )
    inputs = chart_inputs(grid_of(chart), elapsed_time=True)[:, -1]
    assert INPUTS == 108

    def of(name):
        return [inputs[block][MEASURED.index(name)] for block in (VALUES, SLOPES, BASELINES, AGES)]

    assert of("heart_rate") == pytest.approx([72, 12 / 57, 66, 3])
    np.testing.assert_equal(of("wbc"), [np.nan, 0, np.nan, 72])
    assert inputs[INPUTS - 1] == 80


def test_scaling_standardises_and_keeps_the_order(real_inputs):
    scaling = fit_scaling(real_inputs)
    scaled, heart_rate = scaling.apply(real_inputs), MEASURED.index("heart_rate")
    assert (scaled[heart_rate].mean(), scaled[heart_rate].std()) == pytest.approx((0, 1), abs=0.03)
    for row in range(INPUTS):
        filled = np.nan_to_num(real_inputs[row], nan=scaling.fill[row])
        np.testing.assert_allclose(scaled[row], np.interp(filled, scaling.knots[row], scaling.scaled[row]), atol=1e-5)
        assert (np.diff(scaling.scaled[row]) >= 0).all()
    # Hospital A has no EtCO2, so a value met later can have no say.
    assert not scaling.scaled[MEASURED.index("etco2")].any()


def test_the_weighted_layer_is_equation_1():
    random = np.random.default_rng(0)
    network = load_model("composer").scorer.network._replace(alpha=random.normal(size=68))
    inputs, ages = random.normal(size=(5, INPUTS)), random.integers(73, size=(5, 34)).astype(float)
    weights = 2 * (1 - 1 / (1 + np.exp(-(network.alpha**2) * np.tile(ages, 2) / 24)))
    np.testing.assert_allclose(
        network.weigh(inputs, ages), np.hstack([inputs[:, :68] * weights, inputs[:, 68:]]), atol=1e-12
    )


def test_relevance_is_the_gradient_that_jax_finds_times_the_input(real_inputs):
    scorer, inputs = load_model("composer").scorer, np.ascontiguousarray(real_inputs[:, ::200])
    network, scaled = scorer.network, jnp.asarray(scorer.scaling.apply(inputs).T)
    gradient = jax.grad(lambda x: network.margins(network.encode(network.weigh(x, jnp.asarray(inputs[AGES].T)))).sum())(
        scaled
    )
    each = np.asarray(gradient * scaled)
    expected = np.hstack([each[:, :102].reshape(-1, 3, 34).sum(axis=1), each[:, 102:]])
    np.testing.assert_allclose(network.relevance(scorer.weighted(inputs)), expected, atol=1e-5)
    assert expected.min() < -0.1 < 0.1 < expected.max()


def test_relevance_finds_a_planted_cause():
    """Here sepsis changes nothing but glucose."""

    def planted(seed):
        export = simulate_export(400, seed=seed).filter(pl.col("sepsis_onset").is_null())
        onset = pl.when(pl.col("patient_id").str.contains("[05]$")).then(pl.col("time").max().over("patient_id"))
        is_near = (onset - pl.col("time") <= pl.duration(hours=6)).fill_null(False)
        glucose = pl.Series(np.random.default_rng(seed).normal(110, 15, export.height)) + 90 * is_near
        return export.with_columns(sepsis_onset=onset, Glucose=glucose.round())

    model, unseen = api.train(planted(1), model="composer"), planted(2)
    scores = api.score(unseen, model=model)
    relevance = model.relevance(model.inputs(grid_of(unseen, None)))[:, scores["label"].to_numpy() == 1].mean(axis=1)
    ranked = [[*MEASURED, *COVARIATES][at] for at in np.argsort(-relevance)]
    assert ranked[0] == "glucose"
    assert relevance.max() > 5 * np.sort(relevance)[-2]
    assert scores.filter("alert", label=1)["reason"].str.starts_with("glucose").mean() > 0.9


def test_the_domain_classifier_hides_the_hospital_and_keeps_the_sepsis():
    """Six inputs show sepsis, and the last reads high at the target."""
    random = np.random.default_rng(0)

    def hospital(offset):
        septic, inputs = random.random(4000) < 0.1, np.zeros((4000, INPUTS), np.float32)
        inputs[:, :6] = random.normal(size=(4000, 6)) + 1.5 * septic[:, None] + [0, 0, 0, 0, 0, offset]
        return Hours(inputs, np.zeros((4000, 34), np.float32), septic)

    source, target = hospital(0), hospital(3)

    def telling_apart(network):
        encoded = [network.encode(network.weigh(each.inputs, each.ages)) for each in (source, target)]
        assert auroc(network.margins(encoded[1]), target.septic) > 0.85
        both, is_target = np.vstack(encoded), np.arange(8000) >= 4000
        return auroc(network.margins(both), is_target)

    plain, adapted = (telling_apart(fit_for(15, source, PAPERS, seen, seed=0)) for seen in (None, target))
    assert adapted < 0.6 < 0.68 < plain


def test_a_target_needs_no_outcomes_and_is_not_counted_as_seen():
    source, target = simulate_export(250, seed=1), simulate_export(60, seed=2).drop("sepsis_onset")
    model = api.train(source, model="composer", target=target)
    assert model.facts.details["target_hours"] > 1000
    assert not api.score(target, model=model)["seen_in_training"].any()
    with pytest.raises(api.InputError, match="a target needs at least 100"):
        api.train(source, model="composer", target=target.head(20))


def test_the_plain_network_has_no_weighting_and_no_gate():
    export = simulate_export(150)
    model = api.train(export, model="ffnn")
    assert model.model_id.startswith("ffnn-")
    assert not model.scorer.network.alpha.any()
    assert "indeterminate" not in api.score(export, model=replace(model, check=None))["status"]
    assert api.train(export.sample(fraction=1, shuffle=True, seed=1), model="ffnn").model_id == model.model_id


def test_a_search_tries_other_settings():
    from tocsin.models.composer.search import search_design

    best = search_design(lambda design: abs(np.log(design.l1 / 3e-5)), PAPERS, trials=30, seed=0)
    assert 1.5e-5 < best.l1 < 6e-5
    assert search_design(lambda design: design != PAPERS, PAPERS, trials=8, seed=0) == PAPERS
    searched = api.train(simulate_export(120), model="ffnn", search=4)
    assert searched.facts.details["design"] != vars(FFNN)
    assert searched.scorer.network.encoder.bias.shape == (searched.facts.details["design"]["encoder_units"],)


def test_each_care_setting_gets_its_own_threshold():
    export = simulate_health_system(700).export
    model = api.train(export, model="composer")
    thresholds = model.facts.setting_thresholds
    assert thresholds.keys() == {"ed", "icu"}
    assert thresholds["ed"] != thresholds["icu"]
    scores = api.score(export, model=model).filter(pl.col("status") != "indeterminate")
    assert (scores["status"] == "high").equals(scores["risk"] >= scores["setting"].replace_strict(thresholds))
    other = replace(model, facts=model.facts.model_copy(update={"setting_thresholds": thresholds | {"ed": 0.5}}))
    assert other.model_id != model.model_id


def test_the_cohort_rules():
    def stay(name, hours=30, first_pressure=0, **facts):
        hour = pl.int_range(hours + 1, eager=True)
        chart = pl.DataFrame({"id": name, "hour": hour, "HR": 80}).with_columns(
            SBP=pl.when(pl.col("hour") >= first_pressure).then(120)
        )
        return chart.with_columns(
            **{key: pl.lit(value) for key, value in {"age": 50, "setting": "icu", "onset (h)": None, **facts}.items()}
        )

    stays = [
        *(
            stay("adult"),
            stay("child", age=17),
            stay("septic at 3", **{"onset (h)": 3}),
            stay("septic at 3 in the ED", setting="ed", **{"onset (h)": 3}),
        ),
        *(
            stay("pressure at 4", first_pressure=4),
            stay("pressure at 5", first_pressure=5),
            stay("long", 505),
            stay("brief", 3),
        ),
        stay("pressure at 3 in the ED", first_pressure=3, setting="ed"),
    ]
    screened = screen([read_source(pl.concat(stays, how="vertical_relaxed"), ReadSettings())], RULES)
    assert set(screened.filter(pl.col("fails").is_null())["stay_id"]) == {
        "adult",
        "septic at 3 in the ED",
        "pressure at 4",
    }


def test_the_bundled_model_is_not_told_the_hour(trained_composer):
    for model in (load_model("composer"), trained_composer):
        assert not model.scorer.scaling.scaled[INPUTS - 1].any()
        assert model.scorer.network.encoder.weights.shape == (108, 40)
        assert model.scorer.network.predictor.weights.shape == (40, 25)
        assert np.ptp(model.scorer.network.alpha) > 0.1


def test_scoring_loads_no_training_library(write):
    job = f"import sys, tocsin.api; tocsin.api.score({str(write(EXPORT))!r}, model='composer')"
    check = "; sys.exit(bool({'jax', 'optax', 'optuna', 'lightgbm', 'sklearn', 'matplotlib'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", job + check], check=False).returncode == 0
