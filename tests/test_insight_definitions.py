from dataclasses import replace
from datetime import datetime

import polars as pl
import pytest
from admissions import admission, labels
from charts import at

from tocsin.clinical.sepsis.definition import load_definition
from tocsin.cohort import Shard
from tocsin.cohort.tables import LABELS
from tocsin.errors import InputError
from tocsin.sources import ReadSettings, read_source

SIRS = [(10, "heart_rate", 110), (10, "resp_rate", 24)]
LOW = [(20, "sbp", 85), (20.5, "sbp", 80)]


def onset(name, values, codes, **changes):
    return labels(name, admission(values, codes), **changes)[0]["onset"]


@pytest.mark.parametrize(
    ("variable", "normal", "abnormal"),
    [
        ("temperature", 38, 38.1),
        ("temperature", 36, 35.9),
        ("resp_rate", 20, 21),
        ("paco2", 32, 31),
        ("wbc", 12, 12.1),
        ("wbc", 4, 3.9),
    ],
)
def test_each_sirs_limit(variable, normal, abnormal):
    values = [(8, "heart_rate", 91), (8, variable, normal), (10, "heart_rate", 90), (10, variable, abnormal)]
    assert onset("sepsis2", [*values, (12, "heart_rate", 91), (12.5, variable, abnormal)], ["995.91"]) == at(12.5)


@pytest.mark.parametrize(
    "values",
    [
        [(10, "heart_rate", 110), (11, "resp_rate", 24)],
        [(10, "paco2", 25), (10, "resp_rate", 24)],
        [(10, "heart_rate", 110), (10, "bands", 30)],
        [(10, "heart_rate", 110), (10.5, "heart_rate", 120)],
    ],
)
def test_a_code_without_two_criteria_together_is_unknown(values):
    [label] = labels("sepsis2", admission(values, ["A41.9"]))
    assert (label["septic"], label["onset"], label["code"]) == (None, None, "A419")
    assert "never meets" in label["note"]


def test_the_code_decides_and_the_evidence_is_quoted():
    [case] = labels("sepsis2", admission(SIRS, ["A40.0", "I10"]))
    assert (case["septic"], case["code"], case["criteria"]) == (True, "A400", "heart rate 110, respiratory rate 24")
    [control] = labels("sepsis2", admission(SIRS, ["I10"]))
    assert (control["septic"], control["note"]) == (False, None)
    [severe] = labels("sepsis2", admission(SIRS, ["995.92"]))
    assert severe["septic"] is False
    assert "99592" in severe["note"]


def test_an_admission_not_yet_coded_is_no_control():
    assert labels("sepsis2", admission(SIRS))[0]["septic"] is None
    assert labels("sepsis2", admission(SIRS), uncoded_admissions="not septic")[0]["septic"] is False


def test_each_stay_of_an_admission():
    found = labels("sepsis2", admission(SIRS, ["A419"], stays=[(0, 3), (5.9, 30), (600, 700)]))
    assert [(row["septic"], row["present_on_admission"]) for row in found] == [
        (False, False),
        (True, False),
        (True, True),
    ]
    assert "after this stay" in found[0]["note"]
    assert labels("sepsis2", admission(SIRS, ["A419"], stays=[(6, 30)]))[0]["present_on_admission"] is True


def test_a_retracted_value_does_not_count():
    shard = admission(SIRS, ["A419"])
    events = shard.events.with_columns(source_id=pl.lit("x"))
    retraction = events.head(1).with_columns(value=pl.lit(None, pl.Float64), known_at=at(30))
    assert labels("sepsis2", replace(shard, events=pl.concat([events, retraction])))[0]["septic"] is None


@pytest.mark.parametrize(
    ("variable", "normal", "abnormal", "organ"),
    [
        ("lactate", 2, 2.1, "lactate"),
        ("sbp", 90, 89, "cardiovascular"),
        ("creatinine", 2, 2.1, "renal"),
        ("bilirubin", 2, 2.1, "liver"),
        ("platelets", 100, 99, "coagulation"),
        ("inr", 1.5, 1.6, "coagulation"),
    ],
)
def test_each_organ_limit(variable, normal, abnormal, organ):
    values = [*SIRS, (5, variable, abnormal), (10, variable, normal), (10.5, variable, abnormal)]
    [label] = labels("severe-sepsis", admission(values, ["R65.20"]))
    assert (label["onset"], label["organs"]) == (at(10.5), organ)


@pytest.mark.parametrize(
    ("values", "codes", "counts"),
    [
        ([("creatinine", 3)], ["N18.4"], False),
        ([("bilirubin", 3)], ["571.5"], False),
        ([("pao2", 95), ("fio2", 0.5)], ["J18.9"], True),
        ([("pao2", 110), ("fio2", 0.5)], ["J18.9", "N17.9"], False),
        ([("pao2", 110), ("fio2", 0.5)], ["N17.9"], True),
        ([("pao2", 95), ("fio2", 0.5)], [], False),
    ],
)
def test_organ_criteria_that_depend_on_other_diagnoses(values, codes, counts):
    found = onset("severe-sepsis", [*SIRS, *[(10, *value) for value in values]], ["995.92", *codes])
    assert found == (at(10) if counts else None)


def test_oliguria():
    def found(urine, more=((6, "fluid_intake", 1200),)):
        values = [*SIRS, (0, "weight", 80), *more, *[(hour, "urine_output", volume) for hour, volume in urine]]
        return labels("severe-sepsis", admission(values, ["995.92"]))[0]["criteria"]

    little = [(8, 500), (9, 30), (10, 34)]
    assert "urine 0.4 mL/kg/h for 2 h" in found(little)
    assert found([(8, 500), (9, 40), (10, 40)]) is None
    assert found([(9, 10), (10, 10)]) is None
    assert found([(0, 100), (10, 10)]) is None
    assert found(little, more=[]) is None
    assert found(little, more=[(6, "fluid_intake", 1200), (9, "irrigant_in", 1), (9, "irrigant_out", 1)]) is None


@pytest.mark.parametrize(
    ("values", "hour"),
    [
        ([*LOW, (22, "fluid_intake", 1200)], 20),
        ([*LOW, (9, "fluid_intake", 600), (12, "fluid_intake", 600)], 12),
        ([*LOW, (22, "fluid_intake", 1000), (40, "weight", 50)], 20),
        ([*LOW, (22, "fluid_intake", 1000), (40, "weight", 51)], None),
        ([*LOW, (9, "fluid_intake", 600), (34, "fluid_intake", 600)], None),
        ([*LOW, (20.25, "sbp", 90), (22, "fluid_intake", 1200)], None),
        ([(20, "sbp", 85), (20.4, "sbp", 80), (22, "fluid_intake", 1200)], None),
        ([(20, "sbp", 85), (26, "sbp", 80), (22, "fluid_intake", 1200)], None),
    ],
)
def test_septic_shock(values, hour):
    assert onset("septic-shock", values, ["785.52"]) == (hour and at(hour))


def test_a_users_variant(write):
    shard = admission([*LOW, (9, "fluid_intake", 1500)], ["R65.21"])
    variant = load_definition(write("based_on: septic-shock\nonset_at: later", "ours.yaml"))
    assert variant.label(shard)["onset"].item() == at(20)


@pytest.mark.parametrize(
    ("line", "message"),
    [("lactate_above: 4", "lactate_above"), ("codes: {icd9: [995.90]}", "valid string"), ("condition: flu", "one of")],
)
def test_faulty_variants_are_refused(write, line, message):
    with pytest.raises(InputError, match=message):
        load_definition(write(f"based_on: sepsis2\n{line}", "ours.yaml"))


@pytest.fixture(scope="module")
def demo(data):
    return read_source(data("mimic-iv-demo"), ReadSettings()).loaders[0]()


@pytest.mark.parametrize(
    ("name", "septic", "on_admission", "unknown"),
    [("sepsis2", 16, 13, 0), ("severe-sepsis", 19, 12, 1), ("septic-shock", 10, 5, 5), ("cdc-ase", 52, 46, 0)],
)
def test_the_mimic_demo_in_any_order_of_rows(demo, name, septic, on_admission, unknown):
    definition = load_definition(name)
    found = definition.label(demo)
    counts = found["septic"].sum(), found["present_on_admission"].sum(), found["septic"].null_count()
    assert (found.height, *counts) == (140, septic, on_admission, unknown)
    shuffled = Shard(**{table: rows.sample(fraction=1, shuffle=True, seed=1) for table, rows in vars(demo).items()})
    assert definition.label(shuffled).sort("stay_id").equals(found.sort("stay_id"))
    assert definition.label(Shard(demo.stays.clear(), demo.events.clear())).schema == found.schema
    assert found.columns[: len(LABELS)] == list(LABELS)


def test_a_real_case_of_severe_sepsis(demo):
    label = load_definition("severe-sepsis").label(demo).row(by_predicate=pl.col("stay_id") == "35128235", named=True)
    assert (label["onset"], label["organs"]) == (datetime(2129, 4, 6, 19, 49), "respiration")
