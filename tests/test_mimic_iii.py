from datetime import datetime, timedelta

import polars as pl
import pytest
from demos import copy_of, dropped, read_whole, table

from tocsin import api
from tocsin.errors import InputError


@pytest.fixture(scope="module")
def folder(data):
    return data("mimic-iii-demo")


@pytest.fixture(scope="module")
def demo(folder):
    return read_whole(folder)[1]


def count(shard, variable):
    return shard.events.filter(pl.col("variable") == variable).height


def test_a_stay_has_its_times_outcome_and_demographics(demo):
    assert (demo.stays.height, demo.stays["patient_id"].n_unique()) == (136, 100)
    columns = ["time_zero", "last_hour", "discharged_at", "disposition", "sex", "age", "unit", "race", "insurance"]
    assert demo.stays.filter(stay_id="206504").select(columns).row(0) == (
        *(datetime(2164, 10, 23, 21, 10, 15), 40, datetime(2164, 11, 1, 17, 15), "discharged"),
        *("female", 70, "MICU", "BLACK/AFRICAN AMERICAN", "Medicare"),
    )
    assert demo.stays.filter(disposition="died")["admission_id"].n_unique() == 40
    assert "99591" in demo.diagnoses.filter(admission_id="142345", system="icd9")["code"]


def test_shifted_birth_dates_give_a_top_coded_age(demo, folder):
    shifted = table(folder, "patients").filter(pl.col("dob") < "2000")["subject_id"]
    oldest = demo.stays.filter("age_top_coded")
    assert set(oldest["patient_id"]) == set(shifted)
    assert oldest["age"].min() == demo.stays["age"].max() == 90


def test_both_charting_systems_are_read_less_their_errors(demo, folder):
    chart = table(folder, "chartevents").drop_nulls("valuenum").remove(error="1")
    carevue, metavision = (chart.filter(itemid=item).height for item in ("211", "220045"))
    assert min(carevue, metavision) > 7000
    assert count(demo, "heart_rate") == carevue + metavision
    assert dropped(demo, "chartevents", "error") == 648
    assert demo.events.filter(pl.col("variable") == "temperature")["value"].max() == pytest.approx(41.1, abs=0.05)


def test_a_tube_is_no_verbal_score(demo):
    assert (count(demo, "intubated"), count(demo, "gcs")) == (2002, 0)
    assert demo.events.filter(pl.col("variable") == "gcs_verbal", value=1).height == 83 + 170


def test_a_platelet_count_below_the_range_is_kept(demo):
    assert demo.events.filter(pl.col("variable") == "platelets")["rejected"].count() == 0


def test_carevue_rates_become_intervals(demo):
    day = pl.col("start").dt.date() == datetime(2127, 3, 19)
    given = demo.drugs.filter(day, ingredient="norepinephrine", is_order=False).sort("start")
    assert given.select(pl.col("start", "stop", "known_at").dt.strftime("%R"), pl.col("dose").round(2)).rows() == [
        ("16:15", "16:30", "16:36", 0.04),
        ("16:30", "16:45", "16:36", 0.08),
    ]
    assert set(given["dose_unit"]) == {"mcg/kg/min"}


def test_a_rewritten_infusion_did_not_run(demo):
    admission = demo.stays.filter(stay_id="210989")["admission_id"].item()
    given = demo.drugs.filter(admission_id=admission, ingredient="dopamine", is_order=False)
    assert (given["stop"] - given["start"]).dt.total_minutes().sum() == 35


def test_a_prescription_is_known_only_once_its_day_is_over(demo):
    orders = demo.drugs.filter("is_order")
    assert set((orders["known_at"] - orders["start"]).dt.total_hours()) == {24}
    assert orders.filter(drug_class="antibacterial", route="intravenous").height == 509


def test_timed_doses_are_read_where_nothing_was_prescribed(demo):
    admission = demo.stays.filter(stay_id="219307")["admission_id"].item()
    assert set(demo.drugs.filter(admission_id=admission, drug_class="antibacterial")["is_order"]) == {False}


def test_a_culture_is_one_row_whatever_grew(demo):
    taken = demo.cultures.filter(admission_id="142345", time=datetime(2164, 10, 23, 15, 30))
    assert taken.select("specimen", "positive", "date_only").rows() == [("blood", True, False)]


def test_with_no_admission_named_a_culture_reaches_back_four_days_and_a_result_one(folder, tmp_path):
    arrival = datetime(2164, 10, 23, 16, 43)  # At the emergency department, for admission 142345.
    times = [arrival - timedelta(hours=hours) for hours in (97, 95, 25, 23)]

    def loose(name, **row):
        one = table(folder, name).filter(hadm_id="142345", **row).head(1).drop("charttime")
        return one.with_columns(hadm_id=None).join(pl.DataFrame({"charttime": times}), how="cross")

    rows = {"microbiologyevents": loose("microbiologyevents"), "labevents": loose("labevents", itemid="50912")}
    shard = read_whole(copy_of(folder, tmp_path, chartevents=None, **rows))[1]
    assert sorted(shard.cultures["time"]) == times[1:]
    assert shard.events.filter(pl.col("variable") == "creatinine")["time"].to_list() == times[3:]


def test_the_full_release_s_capitals_and_another_row_order_change_nothing(demo, folder, tmp_path):
    for file in folder.glob("*.csv.gz"):
        name = file.name.removesuffix(".csv.gz")
        rows = table(folder, name).reverse().rename(str.upper)
        rows.write_csv(tmp_path / f"{name.upper()}.csv", quote_style="non_numeric")
    again = read_whole(tmp_path)[1]
    for name in ("stays", "events", "drugs", "cultures", "diagnoses"):
        assert getattr(again, name).sort(pl.all()).equals(getattr(demo, name).sort(pl.all())), name


def test_a_missing_table_is_named(folder, tmp_path):
    copy_of(folder, tmp_path, microbiologyevents=None, chartevents=None)
    assert api.inspect(tmp_path).provenance.missing == {"cultures": "microbiologyevents", "vital signs": "chartevents"}
    with pytest.raises(InputError, match="microbiologyevents is missing"):
        api.label(tmp_path)


def test_there_are_no_stays_without_icustays(folder, tmp_path):
    with pytest.raises(InputError, match="icustays table is missing"):
        api.inspect(copy_of(folder, tmp_path, icustays=None))


def test_a_cut_off_file_is_refused(folder, tmp_path):
    copy_of(folder, tmp_path, labevents=(folder / "labevents.csv.gz").read_bytes()[:400_000])
    with pytest.raises(InputError, match=r"labevents\.csv\.gz.*cut off"):
        api.inspect(tmp_path)


def test_a_setting_that_would_do_nothing_is_refused(folder):
    with pytest.raises(InputError, match="--timezone does not apply"):
        api.inspect(folder, timezone="UTC")
