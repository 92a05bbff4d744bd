import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

from tocsin import api
from tocsin.evaluation.batches import BATCH_ROWS, batches
from tocsin.evaluation.burden import walk_to_onset
from tocsin.evaluation.ranking import curve_figures
from tocsin.evaluation.score_table import read_scores
from tocsin.evaluation.utility import hourly_utility


def stay(name, risks, onset=None, **columns):
    hours = range(1, len(risks) + 1)
    table = pl.DataFrame({"stay_id": name, "hour": hours, "risk": np.array(risks, float), **columns})
    return table.with_columns(onset_hour=pl.lit(onset, pl.Int64))


def test_utility_gives_the_official_values():
    since_onset, label = np.arange(20) - 16.0, np.arange(20) >= 10
    alarm, silence = hourly_utility(since_onset, alarm=True), hourly_utility(since_onset, alarm=False)
    totals = silence.sum(), alarm.sum(), np.where(label, alarm, silence).sum(), np.maximum(alarm, silence).sum()
    assert totals == pytest.approx((-10, 7.3, 5, 7.5))

    table = pl.DataFrame({"stay_id": "s", "risk": 0.5, "label": label, "status": np.where(label, "high", "low")})
    evaluation = api.evaluate(table)
    assert evaluation.utility == pytest.approx((5 + 10) / (7.5 + 10))
    assert any("6 hours after label" in note for note in evaluation.notes)


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans(), st.integers(0, 3)), max_size=40))
def test_weighted_areas_agree_with_scikit_learn(rows):
    score, label, weight = map(np.array, zip(*rows, (3, True, 1), (3, False, 1), strict=True))
    figures = curve_figures(score * 1.0, label, np.arange(len(score)), len(score))
    auroc, auprc = (figures[name](weight[:, None])[0] for name in ("auroc", "auprc"))
    assert auroc == pytest.approx(roc_auc_score(label, score, sample_weight=weight))
    assert auprc == pytest.approx(average_precision_score(label, score, sample_weight=weight))


@given(st.lists(st.integers(0, 3), min_size=1, max_size=60), st.none() | st.integers(8, 70))
def test_burden_counts_as_a_walk_through_the_stay_would(risks, onset):
    walk = walk_to_onset(read_scores(stay("s", risks, onset), 6).hours)
    swept = walk.count(np.array([1.0, 2, 3]))
    false_alerts, caught = swept.false_alerts.T, swept.stays_caught.T
    for at, threshold in enumerate([1, 2, 3]):
        alerts = []
        for hour, risk in enumerate(risks, 1):
            if risk >= threshold and hour < (onset or 99) and not (alerts and hour <= alerts[-1] + 6):
                alerts.append(hour)
        true = [hour for hour in alerts if onset and hour >= onset - 12]
        assert (false_alerts[0, at], caught[0, at]) == (len(alerts) - len(true), bool(true))


def test_only_scores_before_onset_catch_a_stay():
    septic = stay("s", [0.1] * 20 + [0.4] + [0.1] * 3 + [0.9] * 10, onset=25)
    evaluation = api.evaluate(pl.concat([septic, stay("c", [0.1] * 23 + [0.5])]))
    assert evaluation.septic_stays == 1
    assert evaluation.burden == pytest.approx(1 / 2 * 100)  # One false alert in two days.
    assert [row["caught"] for row in evaluation.curves["burden"] if row["threshold"] > 0.4] == [0]


def test_hours_long_after_onset_do_not_count():
    tables = [pl.concat([stay("s", [0.1] * 9 + [0.9] * 10 + [late] * 20, 16), stay("c", [0.5] * 9)]) for late in (0, 1)]
    assert [api.evaluate(table).auroc for table in tables] == [1, 1]


def test_indeterminate_hours_raise_nothing_and_stay_in_the_denominator():
    septic = stay("s", [0] * 23 + [1], 25, status="low")
    control = stay("c", [1] * 24, status=["indeterminate"] * 23 + ["high"])
    assert api.evaluate(pl.concat([septic, control])).burden == pytest.approx(50)


def test_a_stay_positive_from_its_first_row_is_kept_for_auroc_only():
    evaluation = api.evaluate(pl.DataFrame({"stay_id": ["a", "b", "c"], "risk": [9, 2, 3], "label": [1, 0, 0]}))
    assert (evaluation.auroc, evaluation.known_onsets, evaluation.burden) == (1, 0, None)
    assert evaluation.not_estimable["utility"] == "there is no status column"
    assert evaluation.not_estimable["observed_over_expected"] == "risk is not a probability"


def test_one_class_is_not_estimable():
    evaluation = api.evaluate(stay("c", [0.1, 0.2], status="low", alert=False))
    assert {"auroc", "auprc", "utility", "burden", "caught"} <= evaluation.not_estimable.keys()
    assert evaluation.auroc is None


def test_training_stays_are_left_out_or_declared():
    seen = pl.concat([stay("a", [0, 1, 1], 8), stay("b", [0, 0, 0])]).with_columns(seen_in_training=True)
    new = pl.concat([stay("c", [1, 0, 0], 8), stay("d", [1, 1, 1])]).with_columns(seen_in_training=False)
    assert "trained on every one" in api.evaluate(seen).notes[0]
    mixed = api.evaluate(pl.concat([seen, new]))
    assert (mixed.stays, mixed.auroc) == (2, 0)


def test_intervals_resample_patients_and_not_hours():
    random = np.random.default_rng(0)
    label = random.random(300) < 0.3
    once = pl.DataFrame({"stay_id": range(300), "risk": random.normal(label), "label": label})
    repeated = pl.concat([once] * 5)
    low, high = api.evaluate(once).intervals["auroc"]
    assert 0.08 < high - low < 0.16
    assert api.evaluate(repeated).intervals["auroc"] == pytest.approx((low, high))


def test_another_makers_scores(composer_scores):
    assert api.evaluate(composer_scores).auroc == pytest.approx(0.814, abs=0.001)


def test_the_baselines_on_the_whole_challenge_data(whole_challenge_scores):
    found = api.evaluate(whole_challenge_scores).baselines
    early_burdens = {name: figures["early_burden"] for name, figures in found.items()}
    assert early_burdens == pytest.approx(
        {"news2": 196, "random": 194, "elapsed_time": 278, "blind_timer": 157}, rel=0.05
    )
    assert (found["elapsed_time"]["auroc"], found["elapsed_time"]["early_auroc"]) == pytest.approx(
        (0.640, 0.459), abs=0.001
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("stay_id,label\na,1\n", "no risk column"),
        ("stay_id,risk\na,1\n", "no outcome"),
        ("stay_id,risk,label\na,high,1\n", '"high" is not a number'),
        ("stay_id,risk,label\na,,1\n", "risk is missing"),
        ("stay_id,risk,label\na,0.1,2\n", '"2" is not 0 or 1'),
        ("stay_id,risk,label\na,0.1,\n", "no stay has a known outcome"),
        ("stay_id,hour,risk,label\na,1,0.1,0\na,1,0.2,0\n", "an hour appears twice"),
        ("stay_id,risk,onset_hour\na,0.1,9\na,0.2,12\n", "onset_hour differs"),
    ],
)
def test_a_bad_score_table_is_refused(write, content, cause):
    with pytest.raises(api.InputError, match=rf"scores\.csv.*{cause}"):
        api.evaluate(write(content, "scores.csv"))


def test_a_batch_never_splits_a_stay_however_many_rows_it_has():
    rows = pl.DataFrame({"stay": np.repeat([0, 1, 2], [BATCH_ROWS - 10, 100_000, 5])})
    assert [part["stay"].unique().to_list() for part in batches(rows)] == [[0, 1], [2]]
