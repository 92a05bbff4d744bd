"""Each promise is measured: a threshold is set on many small samples, and judged on the population they came from."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

from tocsin.alerting import ONCE_A_SHIFT
from tocsin.errors import InputError
from tocsin.evaluation.burden import walk_to_onset
from tocsin.models.guarantees import Counts, Guarantee, check_enough_for, guaranteed_threshold, least_sensitivity

PATIENTS, DRAWS = 12_000, 400
THRESHOLDS = np.linspace(-3, 5, 65)


class Population:
    """Counts have a row for each threshold and a column for each patient."""

    def __init__(self):
        random = np.random.default_rng(0)
        lengths = random.lognormal(3.5, 0.8, PATIENTS).clip(14, 600).astype(int)
        stay = np.repeat(np.arange(PATIENTS), lengths)
        hour = np.concatenate([np.arange(1, length + 1) for length in lengths])
        onset = np.where(random.random(PATIENTS) < 0.25, lengths - 3, np.nan)[stay]
        # Long stays are sicker, so a few patients raise most of the alerts.
        level = (random.normal(size=PATIENTS) + np.log(lengths / 33) / 2)[stay] + random.normal(0, 0.4, len(stay))
        risk = level + 1.5 * (hour > onset - 9)
        hours = pl.DataFrame(
            {
                "stay": stay,
                "patient": stay,
                "hour": hour,
                "onset_hour": onset,
                "risk": risk,
                "calibrated": np.exp(risk),
            },
            nan_to_null=True,
        ).with_columns(onset_known=True, abstain=random.random(len(stay)) < 0.03)
        whole = walk_to_onset(hours.with_columns(onset_hour=pl.lit(None, pl.Float64)))
        before_onset = walk_to_onset(hours)
        early, every = (
            walk.count(THRESHOLDS, ONCE_A_SHIFT, pl.col("patient"), PATIENTS) for walk in (before_onset, whole)
        )
        self.septic, self.hours = before_onset.septic.astype(float), lengths.astype(float)
        self.caught, self.alerts = early.stays_caught.astype(float), every.false_alerts.astype(float)
        self.sensitivity, self.rate = self.figures(np.arange(PATIENTS))

    def figures(self, drawn):
        caught, alerts = (each[:, drawn].sum(axis=1) for each in (self.caught, self.alerts))
        return caught / self.septic[drawn].sum(), 2400 * alerts / self.hours[drawn].sum()

    def choose(self, guarantee, drawn, stays_each=1):
        def count(at):
            counts = self.septic, self.caught[at], self.hours, self.alerts[at]
            return Counts(*(each[drawn] * stays_each for each in counts))

        return guaranteed_threshold(guarantee, range(len(THRESHOLDS)), count)


@pytest.fixture(scope="module")
def population():
    return Population()


def samples(size, draws=DRAWS):
    return np.random.default_rng(size).integers(PATIENTS, size=(draws, size))


def is_within_chance(failures, confidence):
    return binomtest(int(failures.sum()), len(failures), 1 - confidence, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize(("size", "confidence"), [(200, 0.9), (1000, 0.95)])
def test_sensitivity_holds_where_the_plain_threshold_does_not(population, size, confidence):
    guarantee = Guarantee(sensitivity=0.8, confidence=confidence)
    achieved = population.sensitivity[[population.choose(guarantee, drawn) for drawn in samples(size)]]
    plain = population.sensitivity[[np.flatnonzero(population.figures(drawn)[0] >= 0.8)[-1] for drawn in samples(size)]]
    assert is_within_chance(achieved < 0.8, confidence)
    assert not is_within_chance(plain < 0.8, confidence)
    # Alerting on everyone would hold it too.
    assert achieved.mean() < 0.8 + 2 / np.sqrt(size)


@pytest.mark.parametrize(("size", "budget", "confidence"), [(100, 60, 0.9), (300, 10, 0.95), (1000, 40, 0.9)])
def test_a_budget_holds_where_the_plain_threshold_does_not(population, size, budget, confidence):
    guarantee = Guarantee(alerts_per_100_days=budget, confidence=confidence)
    achieved = population.rate[[population.choose(guarantee, drawn) for drawn in samples(size)]]
    plain = population.rate[[np.flatnonzero(population.figures(drawn)[1] <= budget)[0] for drawn in samples(size)]]
    assert is_within_chance(achieved > budget, confidence)
    assert not is_within_chance(plain > budget, confidence)
    assert achieved.mean() > budget * (0.75 if size == 1000 else 0.25)


def test_both_hold_together_or_are_said_to_conflict(population):
    guarantee = Guarantee(sensitivity=0.8, alerts_per_100_days=150)
    chosen = [population.choose(guarantee, drawn) for drawn in samples(1000, 100)]
    assert is_within_chance((population.sensitivity[chosen] < 0.8) | (population.rate[chosen] > 150), 0.9)
    with pytest.raises(InputError, match=r"conflict.*needs a budget of about \d\d\d?,.*sensitivity of about 0\.[1-5]"):
        population.choose(Guarantee(sensitivity=0.8, alerts_per_100_days=20), samples(1000)[0])


def test_more_stays_of_the_same_patients_add_no_confidence(population):
    guarantee = Guarantee(sensitivity=0.8, alerts_per_100_days=170)
    for drawn in samples(600, 10):
        assert population.choose(guarantee, drawn, stays_each=5) == population.choose(guarantee, drawn)


def caught_of(septic, caught):
    return Counts(np.ones(septic), np.arange(septic) < caught, np.full(septic, 24), np.zeros(septic))


def test_the_bound_is_clopper_and_pearsons():
    exact = binomtest(45, 50, alternative="greater").proportion_ci(0.9).low
    assert least_sensitivity(caught_of(50, 45), 0.1) == pytest.approx(exact)


def test_a_lucky_threshold_beyond_a_failed_one_is_not_taken(population):
    assert any((stricter > looser).any() for looser, stricter in pairwise(population.caught))
    curve = [100, 95, 70, 95, 10]
    assert guaranteed_threshold(Guarantee(sensitivity=0.8), range(5), lambda at: caught_of(100, curve[at])) == 1


def test_too_few_patients_are_told_how_many_it_takes():
    guarantee = Guarantee(sensitivity=0.8)
    with pytest.raises(InputError, match=r"takes 11 to set it on, and there are 10\. That is about 44"):
        check_enough_for(guarantee, np.ones(10), np.full(10, 24), 1 / 4)
    check_enough_for(guarantee, np.ones(11), np.full(11, 24), 1 / 4)
    assert guaranteed_threshold(guarantee, [0], lambda _: caught_of(11, 11)) == 0
    with pytest.raises(InputError, match=r"catches 18 of the 20.*takes about 3\d of them"):
        guaranteed_threshold(guarantee, [0], lambda _: caught_of(20, 18))
    with pytest.raises(InputError, match=r"catches 70 of the 100.*indeterminate"):
        guaranteed_threshold(guarantee, [0], lambda _: caught_of(100, 70))
    with pytest.raises(InputError, match="takes 400 to set it on, and there are 100"):
        check_enough_for(Guarantee(alerts_per_100_days=5), np.zeros(100), np.full(100, 24), 1)


def test_a_budget_under_what_always_alerts_is_refused():
    always = Counts(np.zeros(100), np.zeros(100), np.full(100, 24), np.arange(100) % 2)
    with pytest.raises(InputError, match=r"lowest budget that these patients support is 5\d"):
        guaranteed_threshold(Guarantee(alerts_per_100_days=30), [0, 1], lambda _: always)
