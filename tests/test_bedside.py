import polars as pl
import pytest
from charts import START, at, long_table

from tocsin import api

# Both sides of every edge in the published tables, as value: points.
EDGES = {
    ("news2", "Resp"): {8: 3, 8.5: 1, 9: 1, 11: 1, 12: 0, 20: 0, 20.5: 2, 21: 2, 24: 2, 25: 3},
    ("news2", "SpO2"): {91: 3, 92: 2, 93: 2, 94: 1, 95: 1, 96: 0},
    ("news2", "SBP"): {90: 3, 91: 2, 100: 2, 101: 1, 110: 1, 111: 0, 219: 0, 220: 3},
    ("news2", "HR"): {40: 3, 41: 1, 50: 1, 51: 0, 90: 0, 91: 1, 110: 1, 111: 2, 130: 2, 131: 3},
    ("news2", "Temp"): {35: 3, 35.1: 1, 36: 1, 36.1: 0, 38: 0, 38.05: 1, 38.1: 1, 39: 1, 39.1: 2},
    ("news2", "Temp (F)"): {100.4: 0, 100.6: 1, 96.8: 1, 95: 3},
    ("news2", "GCS"): {15: 0, 14: 3},
    ("news2", "AVPU"): {"A": 0, "c": 3, "Voice": 3},
    ("news2", "FiO2"): {0.21: 0, 21: 0, 0.3: 2, 40: 2},
    ("news2", "O2 flow"): {0: 0, 2: 2},
    ("news2", "Supplemental oxygen"): {"Air": 0, "yes": 2},
    ("mews", "SBP"): {70: 3, 71: 2, 80: 2, 81: 1, 100: 1, 101: 0, 199: 0, 200: 2},
    ("mews", "HR"): {40: 2, 41: 1, 50: 1, 51: 0, 100: 0, 101: 1, 110: 1, 111: 2, 129: 2, 130: 3},
    ("mews", "Resp"): {8: 2, 9: 0, 14: 0, 15: 1, 20: 1, 21: 2, 29: 2, 30: 3},
    ("mews", "Temp"): {34.9: 2, 35: 0, 38.4: 0, 38.45: 0, 38.5: 2},
    ("mews", "GCS"): {15: 0, 14: 0, 13: 1, 10: 1, 9: 2, 4: 2, 3: 3},
    ("mews", "AVPU"): {"A": 0, "V": 1, "P": 2, "U": 3},
    ("qsofa", "Resp"): {21: 0, 22: 1},
    ("qsofa", "SBP"): {100: 1, 101: 0},
    ("qsofa", "GCS"): {15: 0, 14: 1},
    ("sirs", "Temp"): {35.9: 1, 36: 0, 38: 0, 38.1: 1},
    ("sirs", "HR"): {90: 0, 91: 1},
    ("sirs", "Resp"): {20: 0, 21: 1},
    ("sirs", "PaCO2"): {31: 1, 32: 0},
    ("sirs", "WBC"): {3.9: 1, 4: 0, 12: 0, 12.1: 1},
    ("sirs", "Bands"): {10: 0, 11: 1},
}


def one_reading_each(**columns):
    table = pl.DataFrame(columns, strict=False).with_row_index("patient_id", 10)
    return table.with_columns(time=START)


@pytest.mark.parametrize(("score", "column"), EDGES)
def test_bands(score, column):
    edges = EDGES[score, column]
    assert api.export(one_reading_each(**{column: list(edges)}))[score].to_list() == list(edges.values())


def test_the_second_spo2_scale():
    spo2 = [83, 84, 86, 88, 92, 97, 92, 93, 95, 97]
    table = one_reading_each(SpO2=spo2, on_oxygen=[0] * 6 + [1] * 4, spo2_scale=[2] * 10)
    assert api.export(table)["news2"].to_list() == [3, 2, 1, 0, 0, 0, 2, 3, 4, 5]


def test_a_part_with_two_inputs_counts_once():
    assert api.export(one_reading_each(Resp=[30], PaCO2=[25], WBC=[20], Bands=[30]))["sirs"].item() == 2


def test_gcs_needs_all_its_parts_and_the_newest_assessment_wins():
    rows = [(0, "GCS eye", 3), (1.5, "GCS verbal", 4), (1.5, "GCS motor", 5), (3, "GCS", 15)]
    assert api.export(long_table(rows)).select("mews", pl.col("mews_missing").str.contains("consciousness")).rows() == [
        (0, True),
        (1, False),
        (0, False),
    ]


def test_a_missing_part_scores_nothing_and_is_named():
    (row,) = api.export(one_reading_each(Resp=[24])).select("qsofa", "qsofa_missing").rows()
    assert row == (1, "systolic pressure, consciousness")


def test_news2_as_a_model_escalates_on_a_single_three_and_snoozes():
    scores = api.score(long_table([(hour, "HR", 135 if hour > 1 else 80) for hour in range(11)]), model="news2")
    assert scores["risk"].to_list() == [0] + [3] * 9
    assert scores["status"].to_list() == ["low"] + ["high"] * 9
    assert scores.filter("alert")["time"].to_list() == [at(2), at(9)]
    assert scores["reason"][1].startswith("NEWS2 3: heart rate +3; not charted: respiratory rate")


def test_a_transfer_keeps_the_snooze():
    rows = [(hour, "HR", 140, "ed" if hour < 2 else "icu") for hour in range(11)]
    table = long_table(rows, ("variable", "value", "stay_id")).with_columns(encounter_id=pl.lit("e"))
    assert api.score(table, model="news2").filter("alert").select("stay_id", "time").rows() == [
        ("ed", at(1)),
        ("icu", at(8)),
    ]
