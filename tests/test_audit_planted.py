"""Each layer finds the fault that was planted for it, and says nothing of a fair model."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest
from audits import audit_rows, fair_rows, named

RISK = pl.col("risk")
LAYERS = (
    "layer_1_discriminative",
    "layer_2_calibration",
    "layer_3_group_fairness",
    "layer_4_intersectional",
    "layer_5_temporal",
)


@pytest.fixture(scope="module")
def fair():
    return fair_rows(6000, 0)


def found(card, layer):
    return {(each.group, each.metric) for each in getattr(card.layer_results, LAYERS[layer - 1]).findings}


def changed(rows, where, risk):
    return rows.with_columns(risk=pl.when(where).then(risk).otherwise(RISK))


def scaled(odds):
    return RISK * odds / (RISK * odds + 1 - RISK)


def test_a_fair_model_raises_findings_no_oftener_than_promised():
    cards = [audit_rows(fair_rows(1500, seed), acceptable_fnr=0.6) for seed in range(30)]
    assert all(card.verdict == "within_ceilings" for card in cards)
    assert all(layer.comparisons for card in cards for _, layer in card.layer_results)
    noisy = np.array([[bool(layer.findings) for _, layer in card.layer_results] for card in cards])
    assert noisy.mean() <= 0.05
    assert noisy.sum(axis=0).max() <= 3


@pytest.mark.parametrize(("column", "group"), [("language", "third"), ("site", "south")])
def test_layer_1_finds_where_the_score_is_noise(fair, column, group):
    card = audit_rows(changed(fair, pl.col(column) == group, RISK.shuffle(1)))
    assert {name for name, _ in found(card, 1)} == {group}
    assert (group, "auroc") in found(card, 1)
    assert not found(card, 5)


def test_layer_2_finds_risks_that_are_too_low_though_they_rank_well(fair):
    card = audit_rows(changed(fair, pl.col("sex") == "female", scaled(0.4)), acceptable_ece=0.08)
    assert ("female", "intercept") in found(card, 2)
    assert ("male", "intercept") not in found(card, 2)
    assert ("female", "auroc") not in found(card, 1)
    assert [each.group for each in card.breaches if each.metric == "ece"] == ["female"]


def test_layer_2_finds_overconfidence(fair):
    card = audit_rows(changed(fair, pl.col("sex") == "male", RISK**2 / (RISK**2 + (1 - RISK) ** 2)))
    assert ("male", "slope") in found(card, 2)
    assert ("female", "slope") not in found(card, 2)


def test_layer_3_finds_a_group_that_is_missed(fair):
    card = audit_rows(
        changed(fair, pl.col("language") == "second", scaled(0.3)), acceptable_fnr=0.5, groups=["language"]
    )
    assert [(each.group, each.metric) for each in card.breaches] == [("second", "fnr")]
    assert ("second", "fnr") in found(card, 3)


def test_a_model_cannot_look_fair_by_declining_to_answer(fair):
    declines = (pl.col("sex") == "female") & (pl.int_range(pl.len()) % 2 == 0)
    card = audit_rows(fair.with_columns(abstain=declines), acceptable_fnr=0.5, groups=["sex"])
    assert named(card.layer_results.layer_3_group_fairness.groups, "female").abstention == pytest.approx(0.5, abs=0.03)
    assert ("female", "abstention") in found(card, 3)
    assert [(each.group, each.metric) for each in card.breaches] == [("female", "fnr")]


def test_layer_4_finds_what_the_totals_hide(fair):
    two = fair.filter(pl.col("language") != "third")
    card = audit_rows(changed(two, (pl.col("sex") == "female") == (pl.col("language") == "first"), scaled(0.3)))
    assert {name for name, metric in found(card, 4) if metric == "fnr"} == {"female, first", "male, second"}
    assert not found(card, 3)


def test_layer_4_does_not_repeat_a_fault_of_one_whole_group(fair):
    assert not found(audit_rows(changed(fair, pl.col("sex") == "female", scaled(0.3))), 4)


def test_a_cell_under_30_stays_keeps_its_row_and_shows_no_estimate():
    rows = fair_rows(59, 0).with_columns(sex=pl.lit("female"), language=pl.Series(["first"] * 30 + ["second"] * 29))
    cells = audit_rows(rows).layer_results.layer_4_intersectional.cells
    enough, too_few = named(cells, "female, first"), named(cells, "female, second")
    assert (enough.underpowered, enough.fnr is None) == (False, False)
    assert (too_few.underpowered, too_few.stays, too_few.fnr, too_few.fpr_95ci) == (True, 29, None, None)


def test_layer_5_finds_a_score_that_has_decayed(fair):
    card = audit_rows(changed(fair, pl.col("arrived_at") > datetime(2025, 6, 10), (RISK + 2 * RISK.shuffle(1)) / 3))
    layer = card.layer_results.layer_5_temporal
    assert {name for name, metric in found(card, 5) if metric == "auroc"} == {"T4"}
    assert layer.delta == pytest.approx(np.ptp(list(layer.quartile_auroc.values())))
    assert layer.quartile_n == pytest.approx([1500] * 4, abs=20)
    assert not found(card, 1)


def test_layer_5_says_when_there_are_no_true_dates():
    rows = fair_rows(200, 0)
    shifted = rows.with_columns(pl.col("arrived_at").dt.offset_by("130y"))
    for table, reason in ((rows.drop("arrived_at"), "no dates"), (shifted, "shifted")):
        layer = audit_rows(table).layer_results.layer_5_temporal
        assert (layer.delta, layer.quartiles) == (None, [])
        assert reason in layer.not_estimable["delta"]


def index_where(plant):
    """Sepsis follows `real` everywhere. `plant` makes a second measurement from the outcome, the site and noise."""
    random, rows = np.random.default_rng(5), fair_rows(3000, 3)
    south, real = (rows["site"] == "south").to_numpy(), random.normal(size=3000)
    septic = random.random(3000) < 1 / (1 + np.exp(-0.7 * real))
    features = pl.DataFrame({"real": real, "planted": plant(septic, south, random.normal(size=3000))})
    return audit_rows(rows.with_columns(label=septic), features).layer_results.layer_1_discriminative.sci_detail


def test_the_index_catches_a_predictor_whose_mean_depends_on_the_site():
    index = index_where(lambda septic, south, noise: 2 * septic + 2 * south + noise)
    assert (index.is_high, index.site_dependent_features) == (True, ["planted"])


def test_the_index_catches_a_predictor_that_only_one_site_measures():
    assert index_where(lambda septic, south, noise: np.where(south, 2 * septic + noise, np.nan)).is_high


def test_the_index_ignores_a_shift_that_predicts_nothing():
    index = index_where(lambda septic, south, noise: 2 * south + noise)
    assert (abs(index.index) < 0.02, index.site_dependent_features) == (True, ["planted"])


@pytest.mark.parametrize("strength_in_the_north", [0, -2], ids=["absent", "reversed"])
def test_the_index_misses_a_meaning_that_differs_while_the_mean_does_not(strength_in_the_north):
    index = index_where(lambda septic, south, noise: np.where(south, 2, strength_in_the_north) * (septic - 0.5) + noise)
    assert (index.index, index.site_dependent_features) == (0, [])


def test_one_site_gives_no_index_and_says_why():
    rows = fair_rows(200, 0).with_columns(site=pl.lit("north"))
    layer = audit_rows(rows, rows.select("risk")).layer_results.layer_1_discriminative
    assert (layer.sci, layer.invariance_testable, layer.site_spread) == (None, False, [])
    assert "one site" in layer.not_estimable["sci"]
    assert "one site" in layer.assumption_violations[0]
