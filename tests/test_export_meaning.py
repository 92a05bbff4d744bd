"""Columns beside the values change what the values mean: their status, unit, specimen and times."""

from datetime import datetime

import polars as pl
import pytest
from charts import at

from tocsin import api

VERSIONS = "stay_id,time,known_at,variable,value,status\n"


def events(path, *columns, **options):
    return api.export(path, "events", **options).select(columns or ("variable", "value")).rows()


def changes(path):
    return set(api.inspect(path).changes.select("what", "reason", "count").rows())


def test_results_on_a_stays_last_row_are_scored(write):
    path = write(f"id,time,HR,Lactate\np,{at(0)},80,\np,{at(4)},95,8\n")
    assert api.export(path)["lactate"].to_list() == [None] * 4 + [8]
    assert changes(path) == set()


def test_a_stay_waits_for_its_own_results_but_not_past_the_next_stay(write):
    rows = [("a", 0), ("a", 2), ("b", 30), ("b", 32), ("c", 32.5)]
    path = write("csn,stay_id,time,Lactate\n" + "".join(f"e,{stay},{at(hour)},2\n" for stay, hour in rows))
    hours = api.export(path, lab_delay=120).group_by("stay_id").len().sort("stay_id")
    assert hours.rows() == [("a", 4), ("b", 3), ("c", 2)]


@pytest.mark.parametrize("status", ["entered-in-error", "Canceled by lab", "invalid", "W"])
@pytest.mark.parametrize("value", ["9", ""])
def test_a_retraction_with_no_id_takes_effect_when_it_is_made(write, status, value):
    rows = f"p,{at(0)},{at(1)},Lactate,9,final\np,{at(0)},{at(3)},Lactate,{value},{status}\np,{at(4)},,HR,80,\n"
    path = write(VERSIONS + rows)
    assert api.export(path)["lactate"].to_list() == [9, 9, None, None]
    assert events(path) == [("heart_rate", 80)]


def test_a_retraction_spares_the_value_that_replaces_it(write):
    rows = [f"p,{at(0)},,HR,{rest}\n" for rest in ("180,final", "180,entered in error", "80,final")]
    assert events(write(VERSIONS + "".join(rows))) == [("heart_rate", 80)]
    assert events(write(VERSIONS + "".join(rows[1:]))) == [("heart_rate", 80)]


def test_a_retraction_that_has_no_time_of_its_own_is_the_last_word(write):
    rows = f"p,{at(0)},{at(5)},Lactate,9,final\np,{at(0)},,Lactate,9,cancelled\n"
    assert events(write(VERSIONS + rows)) == []


def test_status_in_a_wide_table(write):
    rows = [(0, 80, "D"), (1, 180, "entered-in-error"), (2, 170, "final"), (2, "", "deleted")]
    path = write("id,time,HR,status\n" + "".join(f"p,{at(hour)},{rate},{status}\n" for hour, rate, status in rows))
    assert events(path) == [("heart_rate", 80)]


@pytest.mark.parametrize(("status", "expected"), [("final", [80, 90]), ("corrected", [90])])
def test_an_id_shared_across_times_is_a_correction_only_if_the_status_says_so(write, status, expected):
    rows = f"p,{at(0)},{at(0)},HR,80,final,e1\np,{at(1)},{at(1)},HR,90,{status},e1\n"
    assert [value for _, value in events(write(VERSIONS.replace("\n", ",event_id\n") + rows))] == expected


@pytest.mark.parametrize("column", ["Lactate_unit", "Lactate Units", "uom lactate", "unit", "units"])
def test_a_column_of_units_in_a_wide_table_is_used(write, column):
    path = write(f"id,time,Lactate,{column}\np,{at(0)},9.008,mg/dL\np,{at(1)},3,mmol/L\n")
    assert events(path) == [("lactate", 1), ("lactate", 3)]


def test_a_unit_column_may_hold_the_care_unit(write):
    scores = api.score(write(f"id,time,unit,variable,value\np,{at(0)},MICU,HR,130\nq,{at(0)},4 West,HR,80\n"))
    assert scores["unit"].to_list() == ["MICU", "4 West"]
    assert changes(write(f"id,time,unit,variable,value\np,{at(0)},cmH2O,MAP,60\n")) == {
        ("map", 'unknown unit "cmH2O"', 1)
    }


def test_only_blood_counts(write):
    rows = ["WBC,Urine,50", "Lactate,CSF,7", "pO2,Venous,40", "pO2,Arterial,90", "Lactate,Venous blood,2", "HR,,80"]
    path = write("id,time,test,specimen,result\n" + "".join(f"p,{at(0)},{row}\n" for row in rows))
    assert set(events(path)) == {("pao2", 90), ("lactate", 2), ("heart_rate", 80)}
    assert changes(path) == {
        ("wbc", 'specimen is "Urine"', 1),
        ("lactate", 'specimen is "CSF"', 1),
        ("pao2", 'specimen is "Venous"', 1),
    }


def test_a_result_is_never_known_too_soon(write):
    rows = f"p,{at(0)},{at(1.5)},1\np,{at(1)},2026-03-14,2\np,{at(2)},{at(-50)},3\n"
    path = write("id,time,result_time,Lactate\n" + rows)
    assert events(path, "known_at") == [(at(1.5),), (datetime(2026, 3, 14, 23, 59, 59),), (at(3),)]
    assert changes(path) == {("times of results", "before the measurement", 1)}


def test_a_stay_whose_rows_all_precede_its_arrival_is_counted(write):
    rows = f"p,{at(0)},{at(9)},80\nq,{at(1)},{at(0)},80\nr,{at(1)},{at(0)},80\n"
    assert changes(write("id,time,arrival_time,HR\n" + rows)) == {
        ("stays' hours", "every row of the stay is before its arrival", 1)
    }


@pytest.mark.parametrize(
    ("header", "cells", "known_at"),
    [
        ("Observation Date,Observation Time,Result Date,Result Time", "2026-03-14,08:00,2026-03-14,10:00", 2),
        ("result_time", "2026-03-14 08:00", 0),
        ("date,time", "2026-03-14,0800", 1),
        ("date,time", "2026-03-14,800", 1),
        ("time", "2026-03-14 0800", 1),
        ("time", "202603140800", 1),
        ("time", "20260314080000", 1),
        ("time", "14-MAR-26 08.00.00.000000 AM", 1),
        ("time", "46095.333333", 1),
    ],
)
def test_ways_to_write_a_time(write, header, cells, known_at):
    path = write(f"patient_id,{header},test,result\np,{cells},Lactate,2\n\n(1 rows affected)\n")
    assert events(path, "time", "known_at") == [(at(0), at(known_at))]


def test_two_digit_years_are_read_where_the_dates_settle_it(write):
    assert events(write("id,time,HR\np,14/03/26 08:00,80\np,15/03/26 08:00,80\n"), "time") == [(at(0),), (at(24),)]
    assert events(write("id,time,HR\np,14-03-26 08:00,80\n"), "time", date_order="day-first") == [(at(0),)]


def test_a_patients_name_is_never_shown(write):
    account = api.inspect(write(f"patient_id,time,name,type,value\n1,{at(0)},Smith,HR,140\n"))
    assert account.coverage["mean"].to_list() == [140]
    assert "Smith" not in str(account.changes.rows()) + str(account.provenance)
    for content in (f"patient_id,time,name,value\n1,{at(0)},Smith,140\n", f"Smith,{at(0)},140\nJones,{at(0)},90\n"):
        with pytest.raises(api.InputError) as refusal:
            api.inspect(write(content))
        assert "Smith" not in str(refusal.value)


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [
        *[(f"WBC ({unit})", 9, ("wbc", 9)) for unit in ("10*3/mm3", "x10(3)/mcL", "Thousand/uL")],
        ("Resp (br/min)", 20, ("resp_rate", 20)),
        ("HR (b/min)", 80, ("heart_rate", 80)),
        ("Blood Pressure Systolic", 90, ("sbp", 90)),
        ("Non Invasive Blood Pressure systolic", 90, ("sbp", 90)),
        ("Arterial Blood Pressure mean", 60, ("map", 60)),
        ("Lactate", 12.5, ("lactate", 12.5)),
        *[("GCS verbal", tube, ("intubated", 1)) for tube in ("T", "1T", "NT")],
    ],
)
def test_everyday_columns(column, cell, expected):
    assert events(pl.DataFrame({"id": "p", "time": at(0), column: cell})) == [expected]


REFUSED = {
    f"id,time,HR,Lactate,unit\np,{at(0)},80,9,mg/dL\n": "not which column they are for",
    "id,hour,minute,HR\np,1,45,80\n": 'beside "minute"',
    "id,day,hour,HR\np,1,8,80\n": 'beside "day"',
    "id,date,time,HR\np,2026-03-14,8,80\n": "time of day or the time since arrival",
    "id,time,HR\np,46095,80\n": "no time of day",
    f"id,time,arrival_time,HR\np,{at(0)},{at(700)},80\n": "after its last row",
    "id,time,HR\np,26-03-15 08:00,80\n": "year could come first",
    "id,time,HR\np,26/03/15 08:00,80\np,26/03/16 08:00,80\n": "year could come first or last",
    f"id,time,HR,onset,label\np,{at(0)},80,,1\n": "disagree",
    f"id,time,HR,onset,label\np,{at(2)},80,{at(1)},0\n": "disagree on whether",
    "id,time,Lactate\n" + "".join(f"p{n},{at(0)},{11 + n}\n" for n in range(5)): "could be mg/dL",
    f"id,time,Bilirubin\np,{at(0)},12\n": "could be umol/L",
}


@pytest.mark.parametrize("content", REFUSED, ids=list(REFUSED.values()))
def test_what_could_be_misread_is_refused(write, content):
    with pytest.raises(api.InputError, match=rf"export\.csv.*{REFUSED[content]}"):
        api.inspect(write(content))
