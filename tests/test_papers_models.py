"""What COMPOSER and InSight both promise to a user of the commands."""

import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from charts import at, steady_patient

from tocsin import api
from tocsin.audit.model_label import label_of
from tocsin.models import load_model, save_model
from tocsin.simulation import simulate_export
from tocsin.sources import ReadSettings, read_source

both = pytest.mark.parametrize("model", ["composer", "insight"])


@both
@pytest.mark.parametrize("vital", ["HR", "Resp", "Temp", "SBP", "DBP", "SpO2"])
def test_a_stay_that_lacks_a_vital_sign_is_still_scored(model, vital):
    scores = api.score(steady_patient(30).drop(vital), model=model)
    assert scores.height == 30
    assert scores["risk"].is_between(0, 1, closed="none").sum() == 30


@both
@pytest.mark.parametrize("charting", [{}, {"vitals_every": 4}])
def test_the_bundled_model_is_quiet_until_the_patient_is_ill(model, charting):
    ill = ((pl.col("time") - at(76)).dt.total_hours() / 6).clip(0, 1)
    changes = {"HR": 45, "Temp": 2.2, "SBP": -32, "DBP": -25, "Resp": 10}
    chart = steady_patient(96, **charting).with_columns(pl.col(name) + ill * change for name, change in changes.items())
    first = api.score(chart, model=model).filter("alert").row(0, named=True)
    assert 77 <= first["hour"] <= 84
    assert any(sign in first["reason"] for sign in ("temperature", "heart rate"))


@both
def test_a_model_trained_on_real_stays_works_on_others(model, request, challenge_archives):
    trained = request.getfixturevalue(f"trained_{model}")
    cohort = read_source(challenge_archives, ReadSettings())
    found = api.evaluate(api.score(replace(cohort, loaders=cohort.loaders[::8]), model=trained))
    assert found.stays > 2000
    # The upper limit is what a leak would break.
    assert 0.6 < found.auroc < 0.82
    assert 0.68 < found.caught < 0.92


@both
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda export: export.filter(pl.col("sepsis_onset").is_not_null()), "and 0 without sepsis"),
        (lambda export: export.with_columns(sepsis_onset=pl.lit(None, pl.Datetime)), "0 whose sepsis starts"),
        (lambda export: export.drop("Resp", "Temp"), "No training stay has any respiratory rate or any temperature"),
        (lambda export: export.with_columns(age=9), "cohort rules"),
    ],
)
def test_data_that_cannot_be_learned_from_is_refused(model, change, cause):
    with pytest.raises(api.InputError, match=cause):
        api.train(change(simulate_export(250)), model=model)


@pytest.mark.parametrize(("model", "inputs", "auroc"), [("composer", 107, 0.79), ("insight", 30, 0.695)])
def test_the_cards_label_has_the_inputs_and_the_cross_validated_auroc(model, inputs, auroc):
    label = label_of(load_model(model))
    assert len(label.features) == inputs
    assert label.cv_auroc_range[0] < label.cv_auroc_mean == pytest.approx(auroc, abs=0.015)


def test_too_few_septic_stays_for_a_trust_set(tocsin, tmp_path):
    simulate_export(120).write_csv(tmp_path / "few.csv")
    done = tocsin("train", "few.csv", "--model", "composer", "-o", "model")
    assert done.returncode == 2
    assert "Too few septic stays for a trust set" in done.stderr
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "other.csv"}, "--target is for --model composer or insight, not boosted"),
        ({"model": "insight", "search": 5}, "--search is for --model composer or ffnn"),
        ({"model": "composer", "preset": "challenge"}, "--preset is for --model boosted"),
        ({"model": "composer", "search": -1}, "--search must be"),
    ],
)
def test_an_option_that_the_model_would_ignore_is_refused(options, message):
    with pytest.raises(api.InputError, match=message):
        api.train("export.csv", **options)


@pytest.mark.parametrize(("model", "file"), [("composer", "network.safetensors"), ("insight", "trees.txt")])
def test_a_damaged_folder_is_refused(tmp_path, model, file):
    save_model(load_model(model), tmp_path / "model")
    (tmp_path / "model" / file).write_bytes((tmp_path / "model" / file).read_bytes()[:-1])
    with pytest.raises(api.InputError, match=f"{file}: the file is damaged"):
        load_model(tmp_path / "model")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_training_leaves_the_earlier_model(challenge_archives, tmp_path, how):
    save_model(load_model("composer"), tmp_path / "model")
    command = [
        sys.executable,
        "-m",
        "tocsin",
        "train",
        challenge_archives,
        "--model",
        "composer",
        "--seed",
        "1",
        "-o",
        tmp_path / "model",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as training:
        time.sleep(3)
        training.send_signal(how)
        assert "Traceback" not in training.stderr.read()
    assert training.returncode != 0
    assert load_model(tmp_path / "model").model_id == load_model("composer").model_id
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_so_does_an_interrupt_in_the_middle_of_saving(tmp_path, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    save_model(load_model("insight"), tmp_path / "model")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", interrupt)  # The manifest, which follows the other files.
        with pytest.raises(KeyboardInterrupt):
            save_model(load_model("composer"), tmp_path / "model")
    assert load_model(tmp_path / "model").model_id == load_model("insight").model_id


def test_an_onset_that_the_source_does_not_know_stays_unknown_at_a_shorter_horizon(challenge_cohort):
    known = [api.score(challenge_cohort, model="sirs", horizon=hours)["onset_known"] for hours in (6, 2)]
    assert known[0].equals(known[1])
    assert not known[1].all()
