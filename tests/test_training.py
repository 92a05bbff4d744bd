import json

import lightgbm
import numpy as np
import polars as pl
import pytest
from charts import EXPORT

from tocsin import api
from tocsin.cohort.grid import build_grid
from tocsin.cohort.hours import FIXED_ORIGIN
from tocsin.cohort.splits import assign_folds
from tocsin.models import Recipe, development, load_model, save_model
from tocsin.models.boosted.features import ROW, compute_features
from tocsin.models.development import develop_on
from tocsin.models.forest import parse_forest
from tocsin.simulation import simulate_export
from tocsin.sources import ReadSettings, read_source


@pytest.fixture(scope="module")
def real_features(challenge_cohort):
    return compute_features(build_grid(challenge_cohort.loaders[0]()))


def test_past_the_most_hours_training_draws_whole_patients_and_says_so(challenge_cohort, monkeypatch, caplog):
    monkeypatch.setattr(development, "MOST_HOURS", 40_000)
    stays = development.develop_on([challenge_cohort], Recipe()).stays
    assert 39_500 < (stays["last_hour"] - stays["first_hour"] + 1).sum() <= 40_000
    assert stays["septic"].mean() == pytest.approx(0.07, abs=0.02)
    assert f"learns from {stays.height:,} of the 2,002 stays" in caplog.text


def test_a_feature_with_more_thresholds_than_a_byte_can_rank():
    values = np.random.default_rng(0).normal(size=(4000, 1)).astype(np.float32)
    table = lightgbm.Dataset(values, np.sin(values[:, 0] * 300), feature_name=["x"], params={"max_bin": 2000})
    booster = lightgbm.train({"min_data_in_leaf": 2, "learning_rate": 1, "verbosity": -1}, table, 60)
    forest = parse_forest(booster.model_to_string(), {"x": 0})
    assert len(forest.marks) > 1
    np.testing.assert_allclose(forest.margins(values.T), booster.predict(values), atol=1e-12)


def test_our_forest_gives_what_lightgbm_gives(real_features):
    text = load_model().trees
    booster, forest = lightgbm.Booster(model_str=text), parse_forest(text, ROW)
    blanked = np.where(np.random.default_rng(0).random(real_features.shape) < 0.2, np.nan, real_features)
    for features in (real_features, blanked):
        expected = booster.predict(features[[ROW[name] for name in booster.feature_name()]].T, raw_score=True)
        np.testing.assert_allclose(forest.margins(features), expected, atol=1e-12)
        rest = forest.margins(features) - forest.contributions(features).sum(axis=0)
        assert np.ptp(rest) < 1e-5


def test_features_are_what_their_names_say():
    chart = pl.DataFrame(
        {"id": "p", "hour": [1, 30, 50, 55, 58], "HR": [200, 60, 70, 100, 90], "WBC": [1, 2, 6, 9, None]}
    )
    (shard,) = read_source(chart, ReadSettings(lab_delay=0)).map(lambda shard: shard, "")
    features = compute_features(build_grid(shard))[:, -1]
    expected = {
        "heart_rate": {"value": 90, "age": 0, "change": -10, "mean": 80, "pace": 4 / 29, "above_mean": 10}
        | {"mean_6h": 95, "min_6h": 90, "max_6h": 100, "change_6h": -10}
        | {"mean_24h": 260 / 3, "min_24h": 70, "max_24h": 100, "spread_24h": np.std([70, 100, 90])},
        "wbc": {"value": 9, "age": 3, "change": 3, "mean": 17 / 3, "count": 3},
    }
    for variable, summaries in expected.items():
        assert {name: features[ROW[f"{variable}.{name}"]] for name in summaries} == pytest.approx(summaries)


def test_only_the_challenge_preset_sees_elapsed_time(trained, trained_for_challenge):
    assert ROW["hour"] in trained_for_challenge.forest.feature
    assert ROW["hour"] not in trained.forest.feature
    assert 50 <= trained.facts.last_training_hour <= 60


def test_training_keeps_every_hour_where_records_are_not_cut_short():
    assert develop_on([read_source(simulate_export(300), ReadSettings())], Recipe()).last_comparable_hour() is None


def test_the_same_seed_gives_the_same_model_whatever_the_order_of_rows():
    export = simulate_export(150)
    model = api.train(export)
    assert api.train(export.sample(fraction=1, shuffle=True, seed=1)).model_id == model.model_id
    assert api.train(export, seed=1).model_id != model.model_id
    assert str(model.facts.sources[0].first_date).startswith("2026-01")


def test_a_patients_stays_share_a_fold():
    stays = pl.DataFrame(
        {"patient_id": [f"p{n // 2}" for n in range(200)], "septic": [n % 20 == 0 for n in range(200)]}
    )
    folds = assign_folds(stays, 5, seed=0)
    assert folds["patient_id"].is_unique().all()
    assert folds.equals(assign_folds(stays.reverse(), 5, seed=0))
    assert stays.join(folds, on="patient_id").group_by("fold").agg(pl.sum("septic"))["septic"].to_list() == [2] * 5


def test_cross_validation_on_real_stays(challenge_cohort):
    result = api.study("cross-validation", challenge_cohort, folds=3)
    figures = result.evaluation
    assert result.scores.height == api.inspect(challenge_cohort).hours
    assert result.scores.unique(["patient_id", "fold"]).height == figures.patients > 2000
    assert result.scores["model_id"].n_unique() == 3
    assert not result.scores["seen_in_training"].any()
    # The upper limit is what a leak would break.
    assert figures.baselines["news2"]["early_auroc"] + 0.03 < figures.early_auroc < 0.86
    assert 0.7 < figures.caught < 0.9
    assert 0.85 < figures.observed_over_expected < 1.15


def test_too_few_septic_stays_or_no_labels_are_refused(write):
    with pytest.raises(api.InputError, match="Too few stays"):
        api.train(simulate_export(30))
    with pytest.raises(api.InputError, match=r"export\.csv: has no blood cultures.*--labels"):
        api.train(write(EXPORT))
    with pytest.raises(api.InputError, match="more than one source"):
        api.train([simulate_export(30)] * 2)


def test_a_model_folder_holds_no_id(trained, challenge_folder, tmp_path):
    save_model(trained, tmp_path / "model")
    stay = next(challenge_folder.rglob("*.psv")).stem
    assert {file.suffix for file in (tmp_path / "model").iterdir()} == {".json", ".txt", ".parquet"}
    assert stay not in (tmp_path / "model" / "model.json").read_text()
    assert pl.read_parquet(tmp_path / "model" / "training-stays.parquet").schema == {"fingerprint": pl.UInt64}


def rename_kind(manifest):
    manifest.write_text(manifest.read_text().replace('"boosted"', '"transformer"'))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "trees.txt").write_text("tree"), r"trees\.txt: the file is damaged"),
        (lambda folder: (folder / "trees.txt").unlink(), r"trees\.txt: the file is missing"),
        (lambda folder: (folder / "model.json").write_text("{"), r"model\.json: the file is damaged"),
        (lambda folder: (folder / "model.json").write_text('{"format_version": 1}'), "facts: Field required"),
        (lambda folder: (folder / "model.json").write_text(json.dumps({"format_version": 99})), "Upgrade tocsin"),
        (lambda folder: rename_kind(folder / "model.json"), '"transformer" model.*Upgrade tocsin'),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, damage, message):
    save_model(load_model(), tmp_path / "model")
    damage(tmp_path / "model")
    with pytest.raises(api.InputError, match=message):
        load_model(tmp_path / "model")


def test_labels_from_a_file_with_a_horizon_and_a_last_day(tmp_path):
    export = simulate_export(400)
    onsets = export.select(stay_id="patient_id", onset="sepsis_onset").unique()
    onsets.write_csv(tmp_path / "labels.csv")
    export = export.drop("sepsis_onset")
    model = api.train(export, labels=tmp_path / "labels.csv", horizon=4, until="2026-02-28")
    assert str(model.facts.sources[0].last_date) <= "2026-02-28"

    scores = api.score(export, model=model, labels=onsets)
    ended = scores.group_by("stay_id").agg(pl.max("time").dt.date().cast(str), pl.col("seen_in_training").all())
    assert ended["seen_in_training"].to_list() == (ended["time"] <= "2026-02-28").to_list()
    assert scores.filter(label=1).select((pl.col("onset_hour") - pl.col("hour")).max()).item() == 4
    evaluation = api.evaluate(scores)
    assert evaluation.stays == 400 - model.facts.stays
    assert len(evaluation.notes) == 1


def test_training_stays_are_known_in_another_export(trained, challenge_folder):
    events = api.export(challenge_folder / "training_setB", "events")
    events = events.with_columns(stay_id="x" + pl.col("stay_id"), arrival_time=FIXED_ORIGIN)
    assert api.score(events, model=trained)["seen_in_training"].mean() > 0.99
