import gzip
import io
import re
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest
from charts import EXPORT, at, long_table
from polars.testing import assert_frame_equal

from tocsin import api
from tocsin.dictionary import VARIABLES, plain, unit_named, variable_named

HEADER, *ROWS = EXPORT.splitlines()


def events(data, **options):
    return api.export(data, "events", **options)


def values(write, column, *cells):
    rows = "".join(f'p,{at(hour)},"{cell}"\n' for hour, cell in enumerate(cells))
    return events(write(f"id,time,{column}\n{rows}"))["value"].to_list()


def dates(replacement):
    return re.sub(r"2026-03-(\d\d)", replacement, EXPORT)


UNTIDY = {
    "windows line ends": EXPORT.replace("\n", "\r\n"),
    "old mac line ends": EXPORT.replace("\n", "\r"),
    "no last line end": EXPORT.rstrip(),
    "byte-order mark": EXPORT.encode("utf-8-sig"),
    "utf-16": EXPORT.replace(",", "\t").encode("utf-16"),
    "windows-1252": EXPORT.replace("Temp", "Temp (°C)").encode("cp1252"),
    "gzip": gzip.compress(EXPORT.encode()),
    "decimal commas": EXPORT.replace(",", ";").replace(".", ","),
    "bars": EXPORT.replace(",", "|"),
    "spaces": EXPORT.replace(",", ", "),
    "title": "Observations, ward 5,,,,,,,,\n\n" + EXPORT,
    "blank rows": EXPORT.replace("\n008", "\n\n  \n,,,,,,,,,\n008", 1) + "\n\n",
    "upper case": EXPORT.upper(),
    "shuffled and repeated": "\n".join([HEADER, *reversed(ROWS), ROWS[0]]),
    "row of units": "\n".join([HEADER, ",,bpm,/min,°C,mmHg,mmHg,%,10^9/L,mmol/L", *ROWS]),
    "words for blanks": EXPORT.replace(",,", ",NA,"),
    "everyday names": "\n".join(["MRN,Charttime,Pulse,RR,8310-5,Systolic,BP dia,O2 Sat,WCC,lactic_acid", *ROWS]),
    "pressure in one cell": re.sub(r"(?m)^((?:[^,]*,){5}\d+),", r"\1/", EXPORT).replace("SBP,DBP", "BP"),
    "date and time apart": EXPORT.replace("time", "date,time").replace(" ", ","),
    "day first": dates(r"\1/03/2026"),
    "month first": dates(r"3/\1/26"),
    "month by name": dates(r"\1-Mar-2026"),
    "twelve-hour clock": re.sub(
        r" (\d\d)(:\d\d)", lambda m: f" {(int(m[1]) - 1) % 12 + 1}{m[2]} {'AP'[int(m[1]) >= 12]}M", EXPORT
    ),
}


@pytest.mark.parametrize("form", UNTIDY)
def test_an_untidy_file_gives_the_same_events(write, form):
    clean = events(write(EXPORT, "clean.csv"))
    assert clean.height == 40
    assert set(clean["stay_id"]) == {"007", "008"}
    assert_frame_equal(events(write(UNTIDY[form])), clean)


def test_every_shape_gives_the_same_scores(write, tmp_path):
    expected = api.score(write(EXPORT))
    wide = pl.read_csv(io.StringIO(EXPORT), schema_overrides={"patient_id": pl.String}, try_parse_dates=True)
    long = wide.unpivot(index=["patient_id", "time"]).drop_nulls()
    wide.with_columns(pl.col(pl.Float64).cast(pl.Float32)).write_parquet(tmp_path / "wide.parquet")
    long.write_csv(tmp_path / "long.csv")
    in_pandas = pd.read_csv(io.StringIO(EXPORT), dtype={"patient_id": str})
    shapes = [wide, long, long.lazy(), in_pandas, tmp_path / "wide.parquet", tmp_path / "long.csv", events(wide)]
    for shape in shapes:
        assert_frame_equal(api.score(shape), expected)


@pytest.mark.parametrize(
    ("column", "cells", "expected"),
    [
        ("Temp (F)", ["98.6", "104"], [37, 40]),
        ("temp_f", ["98.6"], [37]),
        ("Temp", ["98.6", "37.5", "38 °C"], [37, 37.5, 38]),
        ("Temp (C)", ["98.9", "37"], [37]),
        ("Creatinine (µmol/L)", ["88.4"], [1]),
        ("Glucose [mmol/l]", ["5"], [90.08]),
        ("FiO2", ["40", "0.5", "60%"], [0.4, 0.5, 0.6]),
        ("Troponin I", ["<0.01", "0.4 H"], [0.01, 0.4]),
        ("Platelets", ["1,050", "99.5", "1 200"], [1050, 99.5, 1200]),
        ("Lactate", ["9"], [9]),
        ("BP", ["120/80", "90/", "refused"], [120, 80, 90]),
    ],
)
def test_values_come_out_in_the_dictionarys_units(write, column, cells, expected):
    assert values(write, column, *cells) == pytest.approx(expected)


def test_units_in_a_column_apply_row_by_row():
    rows = [(0, "Creatinine", 177, "umol/L"), (1, "Creatinine", 2.0, "mg/dL"), (2, "Creatinine", 3, "furlongs")]
    table = long_table(rows, ("variable", "value", "unit"))
    assert events(table)["value"].to_list() == pytest.approx([2, 2], abs=0.01)
    assert 'unknown unit "furlongs"' in api.inspect(table).changes["reason"]


def test_an_impossible_value_is_kept_from_the_model_and_counted(write, caplog):
    damaged = write(EXPORT.replace(",92,19,37.4", ",920,abc,99.32").replace("Lactate", "Lactate (CSF)"))
    blank = write(EXPORT.replace(",92,19,", ",,,").replace("Lactate", "Notes"), "blank.csv")
    assert_frame_equal(api.score(damaged), api.score(blank))
    assert "1 of heart_rate (impossible" in caplog.text
    assert set(api.inspect(damaged).changes.select("what", "action", "count", "example").rows()) == {
        ("heart_rate", "rejected", 1, "920"),
        ("resp_rate", "rejected", 1, "abc"),
        ("temperature", "converted", 1, None),
        ("Lactate (CSF)", "dropped", 3, None),
    }


def test_zones(write):
    zoned = write("id,time,HR\np,2026-03-14T12:00:00+03:00,80\np,2026-03-14 10:00-0030,81\n")
    assert events(zoned)["time"].to_list() == [datetime(2026, 3, 14, *hm, tzinfo=UTC) for hm in [(9, 0), (10, 30)]]
    over_spring = write("id,time,HR\np,2026-03-08 00:00,80\np,2026-03-08 05:00,81\n")
    assert api.score(over_spring).height == 5
    assert api.score(over_spring, timezone="America/New_York").height == 4


def test_offsets_keep_their_hours(write):
    scores = api.score(write("id,ICULOS,HR,SepsisLabel\np,5,80,0\np,6,80,1\np,7,80,1\n"))
    assert scores.select("hour", "label", "onset_hour").rows() == [(5, 0, 12), (6, 1, 12), (7, 1, 12)]
    assert "time" not in scores.columns


def test_demographics_reach_the_scores(write):
    path = write('id,time,HR,Age,Gender,Ward\np,2026-03-14 08:00,80,"> 89",F,5A\nq,2026-03-14 08:00,80,430,m,\n')
    assert api.score(path).select("age", "sex", "unit").rows() == [(90, "female", "5A"), (None, "male", None)]
    assert api.inspect(path).changes.select("what", "count").rows() == [("age", 1)]


REFUSED = {
    "": "the file is empty",
    HEADER: "no rows",
    EXPORT[:-12]: "line 7: the file is cut off in mid-row",
    EXPORT.replace(",37.4", ",37,4"): "line 3: the row has more fields",
    EXPORT + '009,"2026': "never closed",
    EXPORT.replace("patient_id", "who"): "no id column",
    EXPORT.replace("time", "when"): "no time column",
    EXPORT.replace("Resp", "HR"): '"HR" twice',
    EXPORT.replace("2026-03-14 10:00", "yesterday"): 'column "time": "yesterday" is not a time',
    EXPORT.replace("2026-03-14 10:00", "2062-03-14 10:00"): 'stay "007" runs from',
    EXPORT.replace(" 10:00", " 10:00Z"): "some times have a zone",
    re.sub(r" \d\d:\d\d", "", EXPORT): "no time of day",
    dates("03/04/2026"): "--date-order",
    re.sub(r"(?m)^00\d", "", EXPORT).replace("\n,", "\n007,", 1): "most rows .* have no id",
    "id,time,HR\np,0,80\np,15,82\n": "unit is not stated",
    "id,time,Creat\np,2026-03-14 08:00,44\np,2026-03-14 09:00,610\n": r'column "Creat": .*44 to 610.*umol/L',
    "id,time,Lactate (g/L)\np,2026-03-14 08:00,2\n": "not a unit of lactate",
    "id;time;Platelets\np;2026-03-14 08:00;1,050\n": "decimals or thousands",
    "id,time,Shoe size\np,2026-03-14 08:00,44\n": "no column is a known measurement",
    "mrn,csn,time,HR\na,1,2026-03-14 08:00,80\nb,1,2026-03-14 08:00,80\n": "more than one patient",
    "id,time,variable,value,result_id\np,2026-03-14 08:00,HR,80,r\np,2026-03-14 08:00,HR,90,r\n": "which came later",
}


@pytest.mark.parametrize("content", REFUSED, ids=list(REFUSED.values()))
def test_a_refusal_names_the_file_and_the_cause(write, content):
    with pytest.raises(api.InputError, match=rf"export\.csv.*{REFUSED[content]}"):
        api.inspect(write(content))


def test_the_order_of_an_ambiguous_date_can_be_given(write):
    path = write(dates("03/04/2026"))
    assert events(path, date_order="day-first")["time"][0].month == 4
    assert events(path, date_order="month-first")["time"][0].month == 3


def test_the_dictionary_is_consistent():
    for variable in VARIABLES.values():
        assert all(
            variable_named(name) is variable
            for name in (variable.name, variable.label, *variable.names, *variable.loinc)
        )
        assert variable.words or all(unit_named(unit) == unit for unit in variable.units)
    assert plain("Heart_Rate ") == "heartrate"
