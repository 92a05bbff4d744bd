import polars as pl
import pytest
from patients import admission, course, dose, every

from tocsin import api


def sofa(readings=(), drugs=(), hours=30):
    return api.export(admission(readings, drugs, hours=hours))


def gas(pao2, ventilated):
    return [(1, "fio2", 1.0), (1, "ventilated", ventilated), (1.5, "pao2", pao2)]


def infusion(name, rate=None, unit="mcg/kg/min"):
    return course(1, 3, name, dose=rate, dose_unit=unit)


BANDS = {
    ("coagulation", "platelets"): {150: 0, 149: 1, 100: 1, 99: 2, 50: 2, 49: 3, 20: 3, 19: 4},
    ("liver", "bilirubin"): {1.1: 0, 1.2: 1, 1.95: 1, 2: 2, 5.9: 2, 6: 3, 11.9: 3, 12: 4},
    ("cardiovascular", "map"): {70: 0, 69: 1},
    ("cns", "gcs"): {15: 0, 14: 1, 13: 1, 12: 2, 10: 2, 9: 3, 6: 3, 5: 4},
    ("renal", "creatinine"): {1.1: 0, 1.2: 1, 2: 2, 3.4: 2, 3.5: 3, 4.9: 3, 5: 4},
}


@pytest.mark.parametrize(("organ", "variable"), BANDS)
def test_bands(organ, variable):
    edges = BANDS[organ, variable]
    table = sofa([(hour, variable, value) for hour, value in enumerate(edges, 1)], hours=len(edges))
    assert table[f"sofa_{organ}"].to_list() == table["sofa"].to_list() == list(edges.values())


@pytest.mark.parametrize(
    ("pao2", "ventilated", "points"), [(400, 1, 0), (399, 0, 1), (250, 1, 2), (150, 1, 3), (99, 1, 4), (68, 0, 2)]
)
def test_respiration(pao2, ventilated, points):
    assert sofa(gas(pao2, ventilated))["sofa_respiration"][2] == points


@pytest.mark.parametrize(
    ("drug", "points"),
    [
        (infusion("Dobutamine", 3), 2),
        (infusion("Dopamine", 5), 2),
        (infusion("Dopamine", 5.1), 3),
        (infusion("Dopamine", 16), 4),
        (infusion("Levophed", 0.11), 4),
        (infusion("Epinephrine", 5, None), 3),
        (infusion("Epinephrine", 8, "mcg/min"), 3),
        (infusion("Epinephrine", 9, "mcg/min"), 4),
        (infusion("Noradrenaline", 0.6, "mg/h"), 4),
        (infusion("Norepinephrine", 20, "mL/h"), 3),
        (infusion("Norepinephrine", 0), 0),
        (dose(1, "Epinephrine", dose=1, dose_unit="mg"), 0),
        (course(1, 3, "Lidocaine 1%/Epinephrine", route=None), 0),
    ],
)
def test_vasoactive_drugs(drug, points):
    assert sofa([(0, "weight", 80), (0, "map", 80)], [drug])["sofa_cardiovascular"][2] == points


def test_the_worst_value_counts_for_24_hours():
    table = sofa([(2, "map", 60), (2.5, "map", 90), *every(1, 3, 30, "map", 90)])
    assert table["sofa_cardiovascular"].to_list() == [None] + [1] * 24 + [0] * 5


def test_mean_pressure_is_estimated_where_it_is_not_charted():
    assert sofa([(1, "sbp", 90), (1, "dbp", 50)])["sofa"][0] == 1
    assert sofa([(1, "sbp", 90), (1, "dbp", 50), (1, "map", 72)])["sofa"][0] == 0


@pytest.mark.parametrize(
    "verbal", [[(1, "intubated", 1)], [(1, "ventilated", 1), (1, "gcs_verbal", 1)], [(0, "ventilated", 1)]]
)
def test_an_intubated_patient_is_unassessable_and_never_a_silent_15(verbal):
    row = sofa([(1, "gcs_eye", 1), (1, "gcs_motor", 1), *verbal]).row(1, named=True)
    assert (row["sofa_cns"], row["sofa_unassessable"]) == (None, "cns")
    assert "cns" in row["sofa_missing"]


def test_urine_needs_a_day_of_charting_and_irrigation_is_not_oliguria():
    assert sofa(every(1, 1, 30, "urine_output", 15))["sofa_renal"].to_list() == [None] * 22 + [3] * 8
    assert sofa([(21, "urine_output", 50), (23, "urine_output", 150)])["sofa_renal"].count() == 0
    assert sofa(every(4, 4, 30, "urine_output", 20))["sofa_renal"][-1] == 4
    irrigated = sofa([*every(1, 1, 30, "urine_output", 30), (12, "irrigant_in", 3000), (12, "irrigant_out", 2100)])
    assert (irrigated["sofa"].max(), irrigated["sofa_unassessable"][-1]) == (0, "renal")


def test_hourly_sofa_sees_a_result_only_once_it_is_known():
    table = sofa([(1, "platelets", 40, 3.5)], hours=6)
    assert table["sofa"].to_list() == [0, 0, 0, 3, 3, 3]
    assert table.filter(pl.col("hour") == 4)["sofa_missing"].item() == "respiration, liver, cardiovascular, cns, renal"


def test_values_are_paired_by_when_they_were_measured():
    late_gas = [(1, "fio2", 0.21), (1, "ventilated", 1), (2, "pao2", 90, 3), (2.5, "fio2", 1.0)]
    assert sofa(late_gas, hours=4)["sofa_respiration"].to_list() == [None, None, 0, 0]
    parts = [(2, "gcs_eye", 2, 2.1), (2, "gcs_verbal", 2, 2.2), (2, "gcs_motor", 4, 3.3)]
    assert sofa(parts, hours=4)["sofa_cns"].to_list() == [None, None, None, 3]
