import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tocsin import api
from tocsin.cohort.grid import build_grid
from tocsin.models import load_model
from tocsin.models.composer.gate import SIGNIFICANCE, Gate, TrustSet
from tocsin.models.composer.inputs import BASELINES, MEASURED, VALUES, chart_inputs
from tocsin.models.composer.model import ADVICE
from tocsin.models.composer.trust import CutOffs, choose_gate


def p_value_as_printed(members, newcomer):
    """Equations 2 to 5, with every cosine worked out."""
    bag = [*members, newcomer]

    def nonconformity(i):
        return sum(
            -bag[i] @ bag[j] / np.linalg.norm(bag[i]) / np.linalg.norm(bag[j]) for j in range(len(bag)) if j != i
        )

    own = nonconformity(len(members))
    return sum(nonconformity(i) >= own for i in range(len(members))) / len(members)


@given(st.integers(1, 30), st.integers(2, 8), st.floats(0, 3), st.integers(0, 1000))
def test_the_fast_form_equals_the_papers_equations(size, width, centre, seed):
    members, newcomers = np.split(np.random.default_rng(seed).normal(centre, 1, (size + 5, width)), [size])
    if size > 1:  # With one member, the two are always exactly as nonconforming.
        assert TrustSet(members).p_values(newcomers).tolist() == [
            p_value_as_printed(members, each) for each in newcomers
        ]


def test_it_does_so_for_the_bundled_encodings():
    gate = load_model("composer").scorer.gate
    members, newcomers = gate.septic.members[:60].astype(float), gate.non_septic.members[:6].astype(float)
    newcomers = np.vstack([newcomers, gate.septic.members[60:72]])
    found = TrustSet(members).p_values(newcomers)
    assert found.tolist() == [p_value_as_printed(members, each) for each in newcomers]
    assert len(set(found)) > 5
    assert len(gate.septic.members) == len(gate.non_septic.members)


def encodings(random, count, centre):
    return random.normal(centre, 1, (count, len(centre))).clip(0)


def test_it_rejects_at_most_5_percent_of_exchangeable_hours_and_more_of_shifted_ones():
    random = np.random.default_rng(0)
    septic, well, shifted = 3 * np.repeat(np.eye(3), 8, axis=1)
    gate = Gate(TrustSet(encodings(random, 2000, septic)), TrustSet(encodings(random, 2000, well)))
    for centre in (septic, well):
        assert 0.035 < 1 - gate.accepts(encodings(random, 10_000, centre)).mean() < 0.065
    rejected = [1 - gate.accepts(encodings(random, 2000, well + far * shifted)).mean() for far in (0.2, 0.4, 1)]
    assert 0.1 < rejected[0] < rejected[1] < rejected[2]
    assert not gate.accepts(np.zeros((1, 24))).any()


def test_trust_sets_leave_out_what_costs_f2():
    """Non-septic hours of a third kind raise false alarms. Keeping them out of the set has them rejected."""
    random = np.random.default_rng(0)
    centres, counts = 3 * np.repeat(np.eye(3), 8, axis=1), [1000, 4000, 1000]
    encoded = np.vstack([encodings(random, count, centre) for count, centre in zip(counts, centres, strict=True)])
    kind = np.repeat([0, 1, 2], counts)
    margins = np.array([2, -2, 2])[kind] + random.normal(0, 0.3, len(kind))
    gate, cut_offs = choose_gate(encoded, margins, np.zeros(len(kind)), kind == 0, 1, seed=0)
    assert cut_offs["non_septic"].cross_entropy < 1
    assert cut_offs["septic"].missingness == CutOffs(1, 1).missingness
    accepted = [gate.accepts(encoded[kind == each]).mean() for each in range(3)]
    assert min(accepted[:2]) > 0.93
    assert accepted[2] < 0.02


def test_on_real_encodings_it_rejects_5_percent_and_more_once_a_sign_is_shifted(challenge_cohort):
    scorer, grid = load_model("composer").scorer, build_grid(challenge_cohort.loaders[0]())
    inputs = chart_inputs(grid, elapsed_time=False)[:, np.random.default_rng(0).permutation(len(grid))[:12_000]]
    cold = inputs.copy()
    for block in (VALUES, BASELINES):
        cold[block][MEASURED.index("temperature")] -= 3
    clean, shifted = (scorer.network.encode(scorer.weighted(np.ascontiguousarray(each))) for each in (inputs, cold))
    trust_set = TrustSet(clean[:2000])
    usual, more = ((trust_set.p_values(each[2000:]) <= SIGNIFICANCE).mean() for each in (clean, shifted))
    assert 0.035 < usual < 0.065
    assert more > 1.2 * usual


def test_each_kind_of_indeterminate_hour_gets_its_own_advice(challenge_cohort):
    model = load_model("composer")
    scores = api.score(challenge_cohort, model=model)
    doubted = scores.filter(pl.col("reason").str.starts_with("unfamiliar"))
    assert set(doubted["reason"]) == set(ADVICE.values())
    assert set(doubted["status"]) == {"indeterminate"}
    assert not doubted["alert"].any()
    assert doubted["reason"].str.contains("high risk").equals(doubted["risk"] >= model.facts.threshold)

    charted = api.export(challenge_cohort, "hourly").select("stay_id", "hour", has=pl.col("lactate").is_not_null())
    has_lactate = (
        doubted.join(charted, on=["stay_id", "hour"])
        .group_by(pl.col("reason").str.contains("missing"))
        .agg(pl.mean("has"))
    )
    assert has_lactate.sort("reason")["has"].to_list() == pytest.approx([0.6, 0.05], abs=0.25)
