from statistics import median

import numpy as np
import polars as pl
import pytest
from charts import at, long_table
from hypothesis import given
from hypothesis import strategies as st

from tocsin import api
from tocsin.cohort import Shard
from tocsin.cohort.grid import build_grid
from tocsin.cohort.tables import EVENTS, STAYS, conform
from tocsin.models.boosted.features import ROW, compute_features

VERSIONED = ("variable", "value", "known_at", "source_id", "status")


def hourly(rows, variable, columns=("variable", "value"), **options):
    return api.export(long_table(rows, columns), **options)[variable].to_list()


def test_hour_one_includes_time_zero_and_each_hour_includes_its_end():
    assert hourly([(0, "HR", 60), (1, "HR", 61), (1.01, "HR", 62), (2.5, "HR", 63)], "heart_rate") == [61, 62, 63]
    assert hourly([(0, "HR", 60)], "heart_rate") == [60]


def test_a_result_is_unseen_until_it_is_stored():
    rows = [(0, "HR", 80, at(0)), (2, "Lactate", 4, at(3.5)), (5, "HR", 80, at(5))]
    assert hourly(rows, "lactate", ("variable", "value", "known_at")) == [None, None, None, 4, 4]


def test_laboratory_results_are_delayed_unless_told_otherwise():
    rows = [(0, "HR", 80), (1.75, "Lactate", 4), (3, "HR", 80)]
    assert hourly(rows, "lactate") == [None, None, 4]
    assert hourly(rows, "lactate", lab_delay=0) == [None, 4, 4]


def test_a_late_result_does_not_replace_a_newer_one():
    rows = [(0, "Lactate", 5, at(3)), (2, "Lactate", 2, at(2)), (4, "HR", 80, at(4))]
    assert hourly(rows, "lactate", ("variable", "value", "known_at")) == [None, 2, 2, 2]


def test_corrections_and_retractions_count_from_then_on():
    rows = [
        (0, "Lactate", 1.0, at(0), "a", "final"),
        (2, "Lactate", 9.0, at(2), "b", "final"),
        (2, "Lactate", 1.4, at(4), "b", "corrected"),
        (2, "Lactate", None, at(6), "b", "entered-in-error"),
        (7, "HR", 80.0, at(7), "c", "final"),
    ]
    assert hourly(rows, "lactate", VERSIONED) == [1, 9, 9, 1.4, 1.4, 1, 1]
    assert api.export(long_table(rows, VERSIONED), "events")["value"].to_list() == [1, 80]


def test_carried_values_expire_and_urine_is_summed():
    rows = [(0, "HR", 80), (0, "WBC", 9), (0.2, "Urine", 30), (0.7, "Urine", 45), (80, "Temp", 37)]
    assert hourly(rows, "heart_rate").count(80) == 24
    assert hourly(rows, "wbc").count(9) == 72
    assert hourly(rows, "urine_output")[:2] == [75, None]


def test_a_stay_sees_what_came_before_it_in_the_admission():
    rows = [(0, "Lactate", 3, "ed"), (1, "HR", 90, "ed"), (5, "HR", 100, "icu"), (7, "HR", 110, "icu")]
    table = long_table(rows, ("variable", "value", "stay_id")).with_columns(encounter_id=pl.lit("e"))
    assert api.export(table).select("stay_id", "hour", "heart_rate", "lactate").rows() == [
        ("ed", 1, 90, 3),
        ("icu", 1, 100, 3),
        ("icu", 2, 110, 3),
    ]
    assert api.export(table, "events")["stay_id"].to_list() == ["ed", "ed", "icu", "icu"]


QUARTERS = st.integers(-20, 60).map(lambda quarters: quarters / 4)
VERSIONS = st.lists(
    st.tuples(QUARTERS, st.integers(0, 30), st.none() | st.integers(50, 60), st.sampled_from([None, "a", "b", "c"])),
    max_size=25,
)


@given(VERSIONS)
def test_the_grid_shows_what_a_replay_of_the_chart_shows(versions):
    # The odd seconds keep two versions from arriving at the same instant.
    rows = [(time, time + late / 4 + n / 3600, value, id) for n, (time, late, value, id) in enumerate(versions)]
    events = pl.DataFrame(
        [("a", "heart_rate", at(time), at(known), value, id) for time, known, value, id in rows],
        {name: EVENTS[name] for name in list(EVENTS)[:6]},
        orient="row",
    )
    stays = pl.DataFrame({"stay_id": "s", "admission_id": "a", "time_zero": at(0), "first_hour": 1, "last_hour": 24})
    grid = build_grid(Shard(conform(stays, STAYS), conform(events, EVENTS)))
    latest, means = grid.latest("heart_rate", 72)[0], compute_features(grid)[ROW["heart_rate.mean"]]

    for hour in range(1, 25):
        chart = {}
        for n, (time, known, value, id) in sorted(enumerate(rows), key=lambda row: row[1][1]):
            if known <= hour:
                chart[id or n] = (time, value)
        shown = [(time, value) for time, value in chart.values() if value is not None]
        by_hour = {}
        for time, value in shown:
            by_hour.setdefault(np.ceil(time) + (time == 0), []).append(value)
        expected = (max(shown)[1], np.mean([median(v) for v in by_hour.values()])) if shown else (np.nan, np.nan)
        assert (latest[hour - 1], means[hour - 1]) == pytest.approx(expected, nan_ok=True)
