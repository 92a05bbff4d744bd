"""The committee's specification is refused unless it is whole, current and unambiguous."""

from datetime import timedelta

import pytest
import yaml
from audits import TODAY, terms

from tocsin.audit.specification import TEMPLATE, Sensitivity, Specification, read_specification
from tocsin.errors import InputError

REQUIRED = [name for name, field in Specification.model_fields.items() if field.is_required()]


def refusal(source):
    with pytest.raises(InputError) as refused:
        read_specification(source, TODAY)
    return str(refused.value)


def test_the_template_is_refused_until_every_field_is_filled_in():
    message = refusal(TEMPLATE)
    assert all(f"\n  {name}" in message for name in REQUIRED)
    assert all(f"{name}:" in TEMPLATE.read_text() for name in Specification.model_fields)
    assert set(yaml.safe_load(TEMPLATE.read_text())["stakeholders_represented"][0].values()) == {None}


def test_every_faulty_field_is_named_at_once():
    faults = {
        "use_case": "  ",
        "fairness_criterion": "parity",
        "fairness_rationale": "It is fair.",
        "acceptable_fnr": 15,
        "acceptable_fpr": True,
        "acceptable_ece": float("nan"),
        "acceptible_ece": 0.1,
        "stakeholders_represented": [],
        "validity_horizon": TODAY,
        "groups": ["sex", "Patient ID"],
        "threshold": {"sensitivity": 80},
    }
    given = terms(**faults)
    del given["stakeholders_not_represented"]
    named = [line.split(":")[0].strip() for line in refusal(given).splitlines()[1:]]
    assert sorted(named) == sorted([*faults, "stakeholders_not_represented"])


def test_it_must_outlast_today():
    assert "expired on" in refusal(terms(validity_horizon=TODAY))
    assert read_specification(terms(validity_horizon=TODAY + timedelta(days=1)), TODAY).validity_horizon > TODAY


@pytest.mark.parametrize(
    "rationale", ["Equal care at admission.", "The pharmacy asked.", "Commissioned at Costa ward."]
)
def test_part_of_a_word_states_no_trade_off(rationale):
    assert "what is given up" in refusal(terms(fairness_rationale=rationale))
    explicit = read_specification(
        terms(fairness_rationale=rationale, trade_off="Younger patients are woken more."), TODAY
    )
    assert not explicit.trade_off_language_detected


@pytest.mark.parametrize(
    "rationale", ["A Trade-off: …", "the tradeoffs", "more are missed", "more false\nalarms", "We give up parity"]
)
def test_whole_words_do(rationale):
    assert read_specification(terms(fairness_rationale=rationale), TODAY).trade_off_language_detected


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (5, 5.0),
        ("0.3", 0.3),
        ("status", None),
        ("Youden's J", "youden"),
        ({"sensitivity": "80%"}, Sensitivity(sensitivity=0.8)),
    ],
)
def test_thresholds(written, read):
    threshold = read_specification(terms(threshold=written), TODAY).threshold
    assert (threshold, type(threshold)) == (read, type(read))


@pytest.mark.parametrize("written", [True, float("inf"), "best", [0.3]])
def test_what_is_no_threshold(written):
    assert "threshold: must be a number" in refusal(terms(threshold=written))


def test_percentages_and_spellings_of_groups():
    spec = read_specification(terms(acceptable_fnr="7 %", groups=["Sex", "age", "Age band", "Shift"]), TODAY)
    assert (spec.acceptable_fnr, spec.groups) == (0.07, ["sex", "age_band", "Shift"])


def test_a_key_that_is_set_twice_is_refused(write):
    path = write("acceptable_fnr: 0.01\n" + yaml.safe_dump(terms()), "spec.yaml")
    assert '"acceptable_fnr" is set twice, on lines 1 and 2' in refusal(path)
