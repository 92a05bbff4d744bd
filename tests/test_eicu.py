from datetime import datetime, timedelta

import polars as pl
import pytest
from demos import copy_of, dropped, read_whole, table

from tocsin import api
from tocsin.cohort.versions import final
from tocsin.errors import InputError
from tocsin.sources.eicu.layout import TABLES

STAY = 141764  # The second of its admission, 2,258 minutes after a hospital admission at 23:36.
ARRIVAL = datetime(2000, 1, 3, 13, 14)


@pytest.fixture(scope="module")
def folder(data):
    return data("eicu-demo")


@pytest.fixture(scope="module")
def demo(folder):
    return read_whole(folder)[1]


@pytest.fixture
def made_up(folder, tmp_path):
    """Reads one real stay with these rows of one table, given as the columns that the reader takes."""

    def read(name, columns, rows):
        table(folder, "patient").filter(patientunitstayid=str(STAY)).write_csv(tmp_path / "patient.csv")
        frame = pl.DataFrame(rows, columns.split(), orient="row").with_columns(patientunitstayid=STAY)
        blank = {column: None for column in TABLES[name] if column not in frame}
        frame.with_columns(**blank).write_csv(tmp_path / f"{name}.csv")
        return read_whole(tmp_path)[1]

    return read


def minutes(*columns):
    return (pl.col(*columns) - ARRIVAL).dt.total_minutes()


def test_a_stay_has_its_site_outcome_and_demographics(demo, folder):
    assert demo.stays.select(pl.col("stay_id", "patient_id", "site").n_unique()).row(0) == (2520, 1841, 186)
    columns = ["time_zero", "last_hour", "discharged_at", "site", "setting", "sex", "age", "disposition"]
    assert demo.stays.filter(stay_id=str(STAY)).select(columns).row(0) == (
        *(ARRIVAL, 6, ARRIVAL + timedelta(minutes=366)),
        *("59", "ward", "female", 87, "discharged"),
    )
    assert demo.stays.filter(disposition="died").height == 212
    assert demo.stays.filter("age_top_coded", age=90).height == table(folder, "patient").filter(age="> 89").height > 0


def test_the_stays_of_an_admission_share_one_clock(demo, folder):
    assert demo.stays.group_by("admission_id").agg(pl.col("discharged_at").n_unique())["discharged_at"].max() == 1
    listed = demo.stays.join(table(folder, "patient"), left_on="stay_id", right_on="patientunitstayid")
    assert (listed["time_zero"].dt.strftime("%R") == listed["unitadmittime24"].str.head(5)).all()


def test_monitor_temperatures_are_read_in_either_scale(demo):
    temperatures = demo.events.filter(pl.col("variable") == "temperature")
    assert temperatures["converted"].count() == 3175
    assert temperatures.drop_nulls("converted")["value"].median() == pytest.approx(37.3, abs=0.5)


def test_ventilation_agrees_with_the_apache_record(demo, folder):
    on = demo.events.filter(pl.col("variable") == "ventilated", value=1).join(demo.stays, on="admission_id")
    first_day = on.filter((pl.col("time") - pl.col("time_zero")).dt.total_hours().is_between(-14, 24))
    is_found = pl.col("patientunitstayid").is_in(first_day["stay_id"].implode())
    found = table(folder, "apachePredVar").group_by("oobintubday1").agg(is_found.sum(), pl.len())
    assert sorted(found.rows()) == [("0", 37, 1754), ("1", 442, 451)]


def test_cultures_are_one_row_for_each_specimen(demo, folder):
    specimens = table(folder, "microLab").unique(["patientunitstayid", "culturetakenoffset", "culturesite"])
    assert demo.cultures.height == specimens.height
    assert demo.cultures.filter(specimen="blood").height == specimens.filter(culturesite="Blood, Venipuncture").height
    assert set(demo.cultures["positive"]) == {True, False}


def test_a_revised_result_replaces_the_first_from_when_it_was_entered(made_up):
    columns = "labname labresultoffset labresultrevisedoffset labresult labresulttext labmeasurenamesystem"
    rows = [("lactate", 10, 90, 1.4, "1.4", "mmol/L"), ("lactate", 10, 40, 4.0, "4", "mmol/L")]
    events = made_up("lab", columns, [*rows, ("platelets x 1000", 20, 5, None, "<5", "K/mcL")]).events
    assert events.height == 3
    assert sorted(final(events).select(minutes("time", "known_at"), "value").rows()) == [(10, 90, 1.4), (20, 20, 5)]


def test_nurses_entries(made_up):
    columns = "nursingchartoffset nursingchartentryoffset nursingchartcelltypevallabel nursingchartcelltypevalname"
    rows = [
        *((0, 30, "Glasgow", name, value) for name, value in {"Eyes": "4", "Verbal": "1", "Motor": "6"}.items()),
        (0, 30, "Glasgow", "GCS Total", "11"),
        (60, 60, "Glasgow", "GCS Total", "14"),
        (70, 70, "Best Eye Response", "Value", "3-->(E3) to speech"),
        (70, 70, "Best Verbal Response", "Value", "Trached or intubated"),
        (80, 80, "O2", "O2 L/%", "2"),
        (90, 90, "O2", "O2 L/%", "40"),
    ]
    shard = made_up("nursecharting", f"{columns} nursingchartvalue", rows)
    assert set(shard.events.select(minutes("known_at"), "variable", "value").rows()) == {
        *[(30, "gcs_eye", 4), (30, "gcs_verbal", 1), (30, "gcs_motor", 6), (60, "gcs", 14)],
        *[(70, "gcs_eye", 3), (70, "intubated", 1), (80, "oxygen_flow", 2)],
    }
    assert dropped(shard, "oxygen_flow", "concentration") == 1


def test_intake_and_output_are_told_by_their_labels(made_up):
    paths = {
        "Output (ml)|Urine": "urine_output",
        "Output (ml)|Output (mL)-Urethral Catheter 14 Fr.": "urine_output",
        "Output (ml)|Urine Count": None,
        "Output (ml)|Bladder irrigation": "irrigant_out",
        "Intake (ml)|Generic Intake (ml)|CBI": "irrigant_in",
        "Intake (ml)|Generic Intake (ml)|Gastric Tube Amount of Irrigant": None,
        "Intake (ml)|Generic Intake (ml)|NS IVF": "fluid_intake",
        "Intake (ml)|Generic Intake (ml)|Saline Flush (mL)": None,
        "Intake (ml)|Crystalloids (ml)|propofol": None,
    }
    rows = [(0, f"flowsheet|I&O|{path}", number) for number, path in enumerate(paths)]
    events = made_up("intakeoutput", "intakeoutputoffset cellpath cellvaluenumeric", rows).events
    assert dict(events.select("value", "variable").rows()) == {n: v for n, v in enumerate(paths.values()) if v}


def test_rates_become_intervals_in_the_unit_written(made_up):
    rates = {0: "8", 30: "12", 45: "ERROR", 60: "0", 100: "4"}
    rows = [(offset, "Norepinephrine (mcg/min)", rate) for offset, rate in rates.items()]
    shard = made_up("infusiondrug", "infusionoffset drugname drugrate", [(200, "Dopamine ()", "9"), *rows[::-1]])
    assert shard.drugs.select(minutes("start", "stop"), "dose", "dose_unit").rows() == [
        *[(0, 30, 8, "mcg/min"), (30, 60, 12, "mcg/min"), (100, 220, 4, "mcg/min")],
        (200, 320, 9, None),
    ]
    assert dropped(shard, "infusions", "no rate") == 1


def test_orders(made_up):
    columns = "drugorderoffset drugstartoffset drugstopoffset drugname drughiclseqno drugordercancelled dosage"
    rows = [
        (-50, -60, 0, None, 4042, "No", "1,000 mg"),
        (0, 10, 900, "ZOSYN", 4042, "No", "5 3"),
        (0, 20, 900, "CEFEPIME", None, "Yes", None),
        (0, 30, 900, "VANCOMYCIN CONSULT TO PHARMACY", 4042, "No", None),
        (0, 40, 900, None, 1, "No", None),
    ]
    shard = made_up("medication", columns, rows)
    assert shard.drugs.select("ingredient", minutes("start", "stop", "known_at"), "dose").rows() == [
        ("vancomycin", -60, None, -50, 1000),
        ("piperacillin", 10, 900, 10, None),
    ]
    assert (dropped(shard, "drugs", "cancelled"), dropped(shard, "drugs", "no name")) == (2, 1)


def test_codes_are_sorted_into_their_revisions(made_up):
    codes = made_up("diagnosis", "icd9code", [("038.9, A41.9",), ("E980.2, E87.1, V08",)]).diagnoses
    assert dict(codes.select("code", "system").rows()) == {
        **dict.fromkeys(["0389", "E9802", "V08"], "icd9"),
        **dict.fromkeys(["A419", "E871"], "icd10"),
    }


LARGE = dict.fromkeys(["vitalPeriodic", "vitalAperiodic", "nurseCharting", "respiratoryCharting", "lab"])


def test_a_missing_table_is_named(folder, tmp_path):
    with pytest.raises(InputError, match="microlab is missing"):
        api.label(copy_of(folder, tmp_path, microLab=None, **LARGE))


def test_there_are_no_stays_without_the_patient_table(folder, tmp_path):
    with pytest.raises(InputError, match="patient table is missing"):
        api.inspect(copy_of(folder, tmp_path, patient=None))


def test_a_cut_off_file_is_refused(folder, tmp_path):
    copy_of(folder, tmp_path, **LARGE, medication=(folder / "medication.csv.gz").read_bytes()[:700_000])
    with pytest.raises(InputError, match=r"medication\.csv\.gz.*cut off"):
        api.inspect(tmp_path)
