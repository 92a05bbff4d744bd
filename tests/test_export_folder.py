"""An export of several tables, as the files of a folder or the sheets of a workbook."""

import csv
import io
import random
from datetime import datetime, time

import polars as pl
import pytest
import xlsxwriter
from charts import EXPORT, at
from polars.testing import assert_frame_equal

from tocsin import api
from tocsin.cohort import Shard
from tocsin.sources import ReadSettings, read_source

# Patient 007 is admitted twice. No two tables go by the same ids, and no name says what it holds.
TABLES = {
    "a": f"""MRN,CSN,Admit Time,Discharge Time,Discharge Disposition,Comfort Care Time,Patient Class,Weight
007,e1,{at(0)},{at(30)},Home,,Inpatient,80
007,e2,{at(40)},{at(50)},Expired,{at(48)},ICU,78
008,e3,{at(1)},,,,Emergency,60
""",
    "b": "MRN,Age,Gender\n007,71,F\n008,45,M\n",
    "c": f"""CSN,Time,HR,Norepinephrine (mcg/kg/min)
e1,{at(1)},80,
e2,{at(41)},120,0.1
e2,{at(42)},125,0.2
e2,{at(43)},125,0
e3,{at(2)},90,
""",
    "d": f"""MRN,Collection Time,Test,Result,Units
007,{at(29)},Lactate,1.5,mmol/L
007,{at(39)},Lactate,4,mmol/L
007,{at(900)},Lactate,1,mmol/L
008,{at(5)},Creatinine,88.4,umol/L
""",
    "e": f"""CSN,Medication,Route,Dose,Admin Time,MAR Action,Prophylactic
e2,Zosyn 4.5 g in 100 mL,IVPB,4.5 g,{at(42)},Given,N
e2,Vancomycin,IV,1 g,{at(43)},Not Given,N
e1,Cefazolin,IV,2 g,{at(3)},Given,Y
e1,Paracetamol,PO,1 g,{at(3)},Given,N
""",
    "f": f"""MRN,Collected,Specimen,Result,Status
007,{at(41)},Blood,Gram negative rods,Final
007,{at(2)},Urine,No growth,Final
008,{at(3)},Blood,,Cancelled
""",
    "g": "CSN,Code\ne2,A41.9; R65.21\ne1,E11.9\n",
}
VITALS = f"patient_id,time,HR\np,{at(0)},80\np,{at(9)},90\n"


@pytest.fixture
def folder(write):
    def folder(**tables):
        paths = [write(content, f"export/{name}.csv") for name, content in tables.items()]
        return paths[0].parent

    return folder


def read(path):
    cohort = read_source(path, ReadSettings())
    shards = [vars(load()) for load in cohort.loaders]
    return cohort.provenance, Shard(**{table: pl.concat(shard[table] for shard in shards) for table in shards[0]})


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as workbook:
        for name, content in sheets.items():
            sheet = workbook.add_worksheet(name)
            sheet.write(0, 0, "Report for ward 5")
            rows = csv.reader(io.StringIO(content)) if isinstance(content, str) else content
            for number, row in enumerate(rows, 2):
                sheet.write_row(number, 1, map(typed, row))
    return path


def typed(cell):
    for parse in (float, datetime.fromisoformat):
        try:
            return cell if cell.startswith("00") else parse(cell)
        except ValueError, AttributeError:
            pass
    return cell


def test_tables_are_told_by_their_columns_and_joined_by_any_id(folder, write):
    write("Ask Jo, ext. 5,\nabout patient_id, time, HR\n", "export/README.txt")
    write('To do\n"check, the\n', "export/notes.txt")
    path = folder(**TABLES)
    provenance, shard = read(path)
    assert shard.stays.select(
        "stay_id", "patient_id", "last_hour", "setting", "age", "sex", "disposition", "discharged_at", "comfort_care_at"
    ).rows() == [
        ("e1", "007", 30, "ward", 71, "female", "discharged", at(30), None),
        ("e2", "007", 10, "icu", 71, "female", "died", at(50), at(48)),
        ("e3", "008", 5, "ed", 45, "male", None, None, None),
    ]
    assert shard.events.filter("placed_by_time").select("admission_id", "value").sort(pl.all()).rows() == [
        ("e1", 1.5),
        ("e2", 4),
        ("e3", 1),
    ]
    assert shard.drugs.select(
        "admission_id", "ingredient", "start", "stop", "dose", "dose_unit", "prophylactic"
    ).rows() == [
        ("e1", "cefazolin", at(3), None, 2, "g", True),
        ("e2", "norepinephrine", at(41), at(42), 0.1, "mcg/kg/min", False),
        ("e2", "piperacillin", at(42), None, 4.5, "g", False),
        ("e2", "norepinephrine", at(42), at(43), 0.2, "mcg/kg/min", False),
    ]
    assert set(shard.drugs["route"]) == {"intravenous"}
    assert shard.cultures.select("admission_id", "time", "specimen", "positive", "cancelled").sort(pl.all()).rows() == [
        ("e1", at(2), "other", False, False),
        ("e2", at(41), "blood", True, False),
        ("e3", at(3), "blood", False, True),
    ]
    assert sorted(shard.diagnoses.rows()) == [
        ("e1", "icd10", "E119"),
        ("e2", "icd10", "A419"),
        ("e2", "icd10", "R6521"),
    ]
    assert set(shard.dropped.rows()) == {
        ("README.txt", "file not used", 1),
        ("notes.txt", "file not used", 1),
        ("Weight", "column not used", 3),
        ("measurements", "cannot be given to an admission", 1),
        ("drugs", 'status is "Not Given"', 1),
        ("Paracetamol", "not a known antimicrobial or vasoactive drug", 1),
    }
    assert provenance.missing == {}
    assert str(path.parent) not in str(provenance)


def test_sheets_and_shuffled_rows_give_the_same_cohort(folder, tmp_path):
    expected = read(folder(**TABLES))[1]
    shuffled = {}
    for name, content in TABLES.items():
        header, *rows = content.splitlines()
        shuffled[name] = "\n".join([header, *random.Random(0).sample(rows, len(rows))])
    for path in (write_workbook(tmp_path / "all.xlsx", **TABLES, Notes="Ask Jo"), folder(**shuffled)):
        shard = read(path)[1]
        for table in ("stays", "events", "drugs", "cultures", "diagnoses"):
            assert_frame_equal(getattr(shard, table), getattr(expected, table), check_row_order=False)


def test_a_folder_read_in_pieces_gives_the_same_cohort(folder, request):
    path = folder(**TABLES)
    provenance, expected = read(path)
    request.getfixturevalue("in_pieces")
    assert read(path)[0] == provenance
    for table, rows in vars(read(path)[1]).items():
        assert_frame_equal(rows, getattr(expected, table), check_row_order=False)


def test_an_id_that_pandas_wrote_as_a_float_is_the_same_id(folder):
    shard = read(folder(a=VITALS.replace("p,", "1001,"), b="patient_id,age\n1001.0,50\n"))[1]
    assert shard.stays.select("stay_id", "age").rows() == [("1001", 50)]


def test_a_workbook_scores_as_its_csv_does(write, tmp_path):
    assert_frame_equal(api.score(write_workbook(tmp_path / "one.xlsx", Sheet1=EXPORT)), api.score(write(EXPORT)))


def test_a_workbooks_date_and_time_cells(tmp_path):
    day = datetime(2026, 3, 14)
    rows = [("id", "date", "time", "HR"), (12, day, time(0), 80), (12, day, time(8, 20), 81)]
    events = api.export(write_workbook(tmp_path / "one.xlsx", Sheet1=rows), "events")
    assert events.select("stay_id", "time").rows() == [("12", day), ("12", day.replace(hour=8, minute=20))]
    with pytest.raises(api.InputError, match=r'sheet "Labs".*no time of day'):
        api.inspect(write_workbook(tmp_path / "days.xlsx", Labs=[("id", "time", "HR"), (12, day, 80)]))


def test_a_workbook_that_is_damaged_or_too_large_is_refused(write, tmp_path):
    whole = write_workbook(tmp_path / "one.xlsx", Sheet1=EXPORT).read_bytes()
    with pytest.raises(api.InputError, match=r"cut\.xlsx: cannot be read as a workbook"):
        api.inspect(write(whole[:-200], "cut.xlsx"))
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("AZ1000000", "x")
    with pytest.raises(api.InputError, match="reaches cell AZ1000000"):
        api.inspect(tmp_path / "stray.xlsx")


def test_icu_stays_take_what_is_said_of_their_admission(folder):
    stays = f"hadm_id,stay_id,intime,outtime\nh,s1,{at(0)},{at(5)}\nh,s2,{at(20)},{at(22)}\n"
    admissions = f"subject_id,hadm_id,admittime,dischtime,hospital_expire_flag\np,h,{at(-5)},{at(90)},1\n"
    labs = f"subject_id,charttime,Lactate\np,{at(10)},3\n"
    shard = read(folder(a=stays, b=admissions, c=labs, d=f"stay_id,time,HR\ns2,{at(21)},80\n"))[1]
    assert shard.stays.select("stay_id", "patient_id", "last_hour", "discharged_at", "disposition").rows() == [
        ("s1", "p", 5, at(90), "died"),
        ("s2", "p", 2, at(90), "died"),
    ]
    assert shard.events["admission_id"].to_list() == ["h", "h"]


def test_what_is_absent_is_named_and_not_made_up(folder):
    pressors = f"patient_id,drug,start,stop\np,Levophed,{at(1)},{at(3)}\n"
    operations = f"patient_id,operation,start,end\np,Hip,{at(1)},{at(2)}\n"
    provenance, shard = read(folder(vitals=VITALS, drugs=pressors, cultures="patient_id,time,specimen\n", x=operations))
    assert set(provenance.missing) == {"cultures", "antibiotics", "diagnoses"}
    assert shard.drugs.select("route", "stop", "is_order").rows() == [(None, at(3), False)]
    assert shard.stays.select("last_hour", "ended_at", "discharged_at").rows() == [(9, None, None)]
    assert ("x.csv", "file not used", 1) in shard.dropped.rows()


@pytest.mark.parametrize(
    ("name", "column", "specimen"),
    [("cultures", "time", "other"), ("blood_cultures", "time", "blood"), ("x", "Blood Culture Time", "blood")],
)
def test_cultures_are_of_blood_only_if_something_says_so(folder, name, column, specimen):
    shard = read(folder(vitals=VITALS, **{name: f"patient_id,{column}\np,2026-03-14\n"}))[1]
    assert shard.cultures.select("specimen", "date_only").rows() == [(specimen, True)]


def test_rates_in_a_long_table(write):
    rows = [(0, "HR,80,"), (1, "Levophed,8,mcg/min"), (2, "Dopamine,30,pg/mL"), (9, "Levophed,4,mcg/min")]
    shard = read(write("id,time,variable,value,unit\n" + "".join(f"p,{at(hour)},{row}\n" for hour, row in rows)))[1]
    assert shard.drugs.select("start", "stop", "dose", "dose_unit").rows() == [
        (at(1), at(5), 8, "mcg/min"),
        (at(9), at(13), 4, "mcg/min"),
    ]
    assert shard.dropped.rows() == [("infusion rates", "not a rate", 1)]


def test_a_level_is_no_dose_and_a_numbered_disposition_is_not_guessed(folder):
    levels = f"patient_id,time,name,value,unit\np,{at(1)},Vancomycin,12,ug/mL\n"
    shard = read(folder(vitals=VITALS, x=levels, y="patient_id,disposition\np,20\n"))[1]
    assert shard.drugs.is_empty()
    assert shard.stays["disposition"].to_list() == [None]
    assert ("disposition", "a number, not words", 1) in shard.dropped.rows()


def test_a_dose_does_not_take_its_orders_times(folder):
    doses = f"patient_id,drug,start,stop,admin_time\np,Zosyn,{at(0)},{at(8)},{at(1)}\np,Cipro,{at(2)},{at(8)},\n"
    drugs = read(folder(vitals=VITALS, x=doses))[1].drugs
    assert drugs.select("start", "stop", "is_order").rows() == [(at(1), None, False), (at(2), at(8), True)]


def test_tables_of_offsets(folder):
    tables = {"a": "stay_id,hour,HR\ns,5,90\n", "b": "stay_id,hour,specimen\ns,2,blood\n", "c": "stay_id,age\ns,40\n"}
    shard = read(folder(**tables))[1]
    assert shard.stays.select("first_hour", "last_hour", "age").rows() == [(5, 5, 40)]
    assert shard.cultures["time"].to_list() == [datetime(2000, 1, 1, 2)]


def test_the_version_of_a_code_is_told_from_its_shape(folder):
    shard = read(folder(vitals=VITALS, x="patient_id,diagnosis\np,995.92\np,V58.66\np,sepsis\n"))[1]
    assert sorted(shard.diagnoses.rows()) == [("p", "icd9", "99592"), ("p", "icd9", "V5866")]


REFUSED = {
    f"patient_id,drug,time\nP7,Zosyn,{at(1)}\n": "none of the drugs can be given to a stay",
    f"patient_id,arrival_time\nP7,{at(1)}\n": "none of the listed stays has a measurement",
    "patient_id,drug,when\np,Zosyn,today\n": r"other\.csv: the table of drugs has no time column",
    f"who,time,Lactate\np,{at(1)},2\n": r"other\.csv: the table of measurements has no id column",
    f"patient_id,time,Lactate\np,{at(1)},2\np,{at(2)}": r"other\.csv, line 3: the file is cut off",
    f"patient_id,time,Lactate\np,{at(1)}Z,2\n": "different clocks",
    f"patient_id,admit_time\np,{at(0)}\np,{at(900)}\n": "arrives again at",
}


@pytest.mark.parametrize("content", REFUSED, ids=list(REFUSED.values()))
def test_a_table_that_cannot_be_used_stops_the_folder(folder, content):
    with pytest.raises(api.InputError, match=REFUSED[content]):
        api.inspect(folder(vitals=VITALS, other=content))
