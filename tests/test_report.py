import re
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, roc_auc_score

from tocsin import api
from tocsin.alerting.pauses import PAUSES
from tocsin.alerting.policy import Signals
from tocsin.cohort.grid import build_grid
from tocsin.evaluation.ranking import auroc_statistic
from tocsin.evaluation.resampling import intervals
from tocsin.models import load_model
from tocsin.simulation import simulate_export

HOSTILE = '<img src=x onerror="alert(1)"> $\\frac$ </script>'


@pytest.fixture(scope="module")
def scores(challenge_cohort):
    return api.score(challenge_cohort).drop("seen_in_training")


@pytest.fixture(scope="module")
def report(scores, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    return api.evaluate(scores, path, against={"blurred": blurred(scores)}, beds=30), path


def blurred(scores):
    noise = np.exp(np.random.default_rng(0).normal(0, 1.5, scores.height))
    return scores.select("stay_id", "hour", risk=pl.col("risk") * noise)


def realerted(scores, policy, shard):
    grid = build_grid(shard)
    rows = grid.frame().join(scores, on=["stay_id", "hour"], maintain_order="left")
    signals = Signals(rows["risk"].to_numpy(), rows["news2"].to_numpy(), (rows["status"] == "indeterminate").to_numpy())
    return rows.with_columns(policy.apply(grid, signals, PAUSES.to_frame()).hours["status", "alert"])


def test_conclusions_come_first_and_quote_the_figures(report, open_page):
    evaluation, path = report
    page = open_page(path)
    assert page.locator("h2").first.inner_text() == "Conclusions"
    text = page.locator("#section-1").inner_text()
    low, high = evaluation.intervals["burden"]
    assert f"{evaluation.burden:.0f} ({low:.0f} to {high:.0f}) false alerts" in text
    assert f"30 beds would get {evaluation.alerts_per_100_days * 0.3:.1f} (" in text
    assert re.search(r"Beside blurred, it .* has a higher AUROC", text)
    assert page.locator("figure").count() == 4
    assert page.inner_text("body").count("not a cleared medical device") == 1


def test_the_chooser_answers_for_any_threshold_and_unit(report, scores, challenge_cohort, open_page):
    evaluation, path = report
    page = open_page(path)

    def shown(name):
        return page.locator(f"[data-figure={name}]").inner_text()

    assert shown("caught") == f"{evaluation.caught:.0%}"
    assert shown("alerts_per_100_days") == f"{evaluation.alerts_per_100_days * 0.3:.1f}"
    page.get_by_label("Beds").fill("100")
    page.get_by_role("slider").fill("25")
    # The policy is run afresh, as `score` would run it at that threshold.
    policy = replace(load_model().policy, threshold=evaluation.details.workload[25]["threshold"])
    other = api.evaluate(pl.concat(challenge_cohort.map(partial(realerted, scores, policy), "")))
    assert other.caught < evaluation.caught
    given = api.evaluate(scores, threshold=policy.threshold)
    assert (given.caught, given.alerts_per_100_days) == (other.caught, other.alerts_per_100_days)
    assert "That is the default model's rule" in page.locator("#section-3").inner_text()
    assert [shown(name) for name in ("caught", "alerts_per_100_days", "alerts_per_stay_caught")] == [
        f"{other.caught:.0%}",
        f"{other.alerts_per_100_days:.1f}",
        f"{other.alerts_per_stay_caught:.0f}",
    ]


def test_in_print_a_table_stands_in_for_the_chooser(report, open_page):
    page = open_page(report[1])
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4, less its margins.
    assert page.locator(".chooser").is_hidden()
    assert page.locator("#section-3 tbody tr").count() >= 6
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_it_holds_no_identifier_unless_asked(report, scores, tmp_path):
    evaluation, path = report
    assert "p00" not in evaluation.model_dump_json()
    assert not any(stay in path.read_text() for stay in scores["stay_id"].unique().gather_every(7))
    small = api.score(simulate_export(60))
    named = api.evaluate(small, tmp_path / "named.html", show_ids=True).details.examples
    assert all(small.filter(stay_id=each.stay_id)["risk"].to_list() == each.risk for each in named)


def test_the_examples_are_of_their_kind(report):
    examples = report[0].details.examples
    assert [each.kind for each in examples] == ["caught"] * 2 + ["missed"] * 2 + ["false"] * 2
    for each in examples:
        alerts = [hour for hour, alert in zip(each.hour, each.alert, strict=True) if alert]
        if each.kind == "false":
            assert alerts
            assert each.onset_hour is None
        else:
            assert any(each.onset_hour - 12 <= hour < each.onset_hour for hour in alerts) == (each.kind == "caught")


def test_the_details_agree_with_scikit_learn(report, scores):
    details = report[0].details
    rows = scores.filter((pl.col("hour") <= pl.col("onset_hour") + 3).fill_null(True))
    label, risk = rows["label"].to_numpy(), rows["risk"].to_numpy()
    assert details.calibration.brier["brier"] == pytest.approx(brier_score_loss(label, risk))
    observed, _ = calibration_curve(label, risk, n_bins=10, strategy="quantile")
    assert [row["observed"] for row in details.calibration.reliability] == pytest.approx(observed, abs=2e-4)

    point = details.calibration.net_benefit[10]
    acts, harm = (
        (risk >= point["threshold"]) & (rows["status"] != "indeterminate").to_numpy(),
        point["threshold"] / (1 - point["threshold"]),
    )
    assert point["score"] == pytest.approx(np.mean(acts * np.where(label, 1, -harm)))

    women = next(row for row in details.subgroups if row["group"] == "female")
    assert women["auroc"] == pytest.approx(roc_auc_score(*rows.filter(sex="female")["label", "risk"]))
    before = rows.filter((pl.col("hour") < pl.col("lactate_hour")).fill_null(True))
    assert details.before_action.figures["auroc"] == pytest.approx(roc_auc_score(*before["label", "risk"]))
    assert details.before_action.figures["caught"] < report[0].caught


def test_a_score_that_only_follows_the_clinicians_is_seen_through(scores, tmp_path):
    follower = scores.select("stay_id", "hour", "onset_hour", culture_hour=pl.col("onset_hour") - 5)
    follower = follower.with_columns(risk=(pl.col("hour") >= pl.col("culture_hour")).fill_null(False) * 5.0)
    found = api.evaluate(follower, tmp_path / "report.html", threshold=1)
    assert (found.caught > 0.99, found.auroc > 0.9) == (True, True)
    assert (found.details.before_action.figures["caught"], found.details.before_action.figures["auroc"]) == (0, 0.5)


def test_a_group_that_is_failed_is_named_and_its_name_stays_text(scores, tmp_path, open_page):
    is_failed = pl.col("stay_id").str.contains("[0-2]$")
    table = scores.drop("status", "alert").with_columns(
        language=pl.when(is_failed)
        .then(pl.lit(HOSTILE))
        .when(pl.col("stay_id").str.contains("[3-7]$"))
        .then(pl.lit("English")),
        insurance=pl.when(pl.col("onset_hour").is_null())
        .then(pl.lit("never septic"))
        .otherwise(pl.lit("always septic")),
        risk=pl.when(is_failed).then(pl.col("risk") / 10).otherwise("risk"),
    )
    api.evaluate(table, tmp_path / "report.html", threshold=0.025)
    page = open_page(tmp_path / "report.html")
    assert f"% for {HOSTILE} against" in page.locator("#section-1").inner_text()
    groups = page.locator("section", has=page.locator("h2", has_text="Groups of patients"))
    assert groups.locator("tbody", has_text="Language").locator("tr", has_text="(not recorded)").count() == 1
    assert "not estimable" in groups.locator("tr", has_text="never septic").inner_text()
    assert "under 5 stays with sepsis" in groups.locator("tr", has_text="never septic").inner_text()
    assert page.locator("img:not([src^='data:'])").count() == 0


@pytest.mark.parametrize(
    "table",
    [
        {"stay_id": ["a", "b", "c"], "risk": [9, 2, 3], "label": [1, 0, 0]},
        {"stay_id": ["a", "a", "b"], "risk": [0.1, 0.2, 0.3], "label": [0, 0, 0]},
        {"stay_id": ["a"] * 3, "hour": [50, 51, 52], "risk": [0.1, 0.2, 0.3], "onset_hour": 5},
        {"stay_id": ["a"] * 20, "risk": [0.5] * 20, "onset_hour": 15},
        {
            "stay_id": ["a"] * 20 + ["b"],
            "risk": [0.5] * 21,
            "onset_hour": [15] * 20 + [None],
            "status": "indeterminate",
        },
        {
            "stay_id": ["a"] * 20 + ["b"],
            "risk": [0.5] * 21,
            "onset_hour": [15] * 20 + [None],
            "status": "low",
            "sex": None,
        },
    ],
)
def test_a_bare_table_still_gets_a_page_that_says_what_is_not_estimable(table, tmp_path, open_page):
    api.evaluate(pl.DataFrame(table), tmp_path / "report.html")
    text = open_page(tmp_path / "report.html").inner_text("body")
    assert "Not estimable: " in text
    assert not {"None", "nan", "nan%"} & set(text.split())


def test_95_percent_intervals_cover_the_truth_on_clustered_hours():
    """Each patient has an outcome and a level of their own, and 6 hours around it."""
    random, covered = np.random.default_rng(0), []
    owners, truth = np.repeat(np.arange(300), 6), 0.7602499  # The normal distribution at 1 / sqrt(2).
    for trial in range(2000):
        septic = random.random(300) < 0.3
        score = (septic + random.normal(0, np.sqrt(0.7), 300))[owners] + random.normal(0, np.sqrt(0.3), len(owners))
        low, high = intervals({"auroc": auroc_statistic(score, septic[owners], owners, 300)}, 300, trial)["auroc"]
        covered.append(low <= truth <= high)
    assert 0.93 <= np.mean(covered) <= 0.97
