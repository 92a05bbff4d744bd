import json
import shutil
from datetime import datetime

import meds
import polars as pl
import pyarrow.parquet as pq
import pytest
from charts import EXPORT, at

from tocsin import api
from tocsin.cohort.versions import final
from tocsin.errors import InputError
from tocsin.sources import ReadSettings, read_source
from tocsin.sources.meds import files as meds_files
from tocsin.sources.meds.export import write_meds

PULSE = (1, 0, "LOINC/8867-4", 80)


def tables(path, **settings):
    shards = [load() for load in read_source(path, ReadSettings(**settings)).loaders]
    return {name: pl.concat(vars(shard)[name] for shard in shards).sort(pl.all()) for name in vars(shards[0])}


def assert_same(one, other, but=()):
    assert [name for name in one if name not in but and not one[name].equals(other[name])] == []


@pytest.fixture
def data_set(tmp_path):
    """Rows are (subject, hour, code, number), and may end with a dictionary of further columns."""

    def make(rows, parents=None, change=lambda frame: frame):
        records = [
            {"subject_id": subject, "time": None if hour is None else at(hour), "code": code, "numeric_value": number}
            | dict(*more)
            for subject, hour, code, number, *more in rows
        ]
        frame = pl.DataFrame(records, infer_schema_length=None).cast({"numeric_value": pl.Float32})
        for name in ("data/train", "metadata"):
            (tmp_path / "set" / name).mkdir(parents=True, exist_ok=True)
        change(frame).write_parquet(tmp_path / "set/data/train/0.parquet")
        if parents:
            codes = pl.DataFrame(parents, ["code", "description", "parent_codes"], orient="row")
            codes.write_parquet(tmp_path / "set/metadata/codes.parquet")
        return tmp_path / "set"

    return make


@pytest.fixture(scope="module")
def mimic(data):
    return read_source(data("mimic-iv-demo"), ReadSettings())


@pytest.fixture(scope="module")
def exported(mimic, tmp_path_factory):
    folder = tmp_path_factory.mktemp("meds") / "export"
    write_meds(mimic, folder)
    return folder


def test_the_demo_gives_what_mimic_iv_gives_for_the_same_patients(data, mimic):
    ours = tables(data("mimic-iv-meds-demo"))
    theirs = tables(mimic.only(ours["stays"]["patient_id"]))
    assert ours["stays"].height == 27
    # One death is recorded 22 hours after its discharge.
    assert ours["stays"].drop("discharged_at").equals(theirs["stays"].drop("discharged_at"))
    assert ours["diagnoses"].equals(theirs["diagnoses"])

    # MEDS keeps 32 bits, and one of each set of identical rows.
    one, other = (
        side["events"].select("admission_id", "variable", "time", pl.col("value").round(2)).unique().sort(pl.all())
        for side in (ours, theirs)
    )
    assert one.height > 21_000
    assert one.join(other, on=one.columns, how="anti", nulls_equal=True).is_empty()
    # MEDS drops the comments, where one result is written.
    assert other.join(one, on=one.columns, how="anti", nulls_equal=True).select("variable", "value").rows() == [
        ("bilirubin", 0.2)
    ]
    one, other = (
        side["drugs"]
        .filter(~pl.col("is_order"))
        .select("admission_id", "ingredient", "start", "stop", pl.col("dose").round(3))
        for side in (ours, theirs)
    )
    assert one.height > 30
    assert one.equals(other)
    course = ["admission_id", "ingredient", "start", "stop", "route"]
    antibiotics = theirs["drugs"].filter(pl.col("drug_class") == "antibacterial")
    assert antibiotics.join(ours["drugs"], on=course, how="anti", nulls_equal=True).height == 2


def test_the_demo_says_that_it_has_no_cultures(data):
    assert list(read_source(data("mimic-iv-meds-demo"), ReadSettings()).provenance.missing) == ["cultures"]


def test_shards_files_and_order_of_rows_change_nothing(data, tmp_path, monkeypatch):
    demo = data("mimic-iv-meds-demo")
    whole = tables(demo)
    rows = pl.read_parquet(demo / "data/*/*.parquet").sample(fraction=1, shuffle=True, seed=0)
    (tmp_path / "data").mkdir()
    for number, part in enumerate(rows.iter_slices(60_000)):
        part.write_parquet(tmp_path / f"data/{number}.parquet")
    monkeypatch.setattr(meds_files, "_ROWS_PER_SHARD", 40_000)
    assert len(read_source(tmp_path, ReadSettings()).loaders) == 3
    assert_same(whole, tables(tmp_path), but=["dropped"])


def test_the_export_is_valid_meds(exported):
    rows = pq.read_table(exported / "data/0.parquet")
    meds.DataSchema.validate(rows)
    codes, splits = (
        pq.read_table(exported / name) for name in (meds.code_metadata_filepath, meds.subject_splits_filepath)
    )
    meds.CodeMetadataSchema.validate(codes)
    meds.SubjectSplitSchema.validate(splits)
    meds.DatasetMetadataSchema.validate(json.loads((exported / meds.dataset_metadata_filepath).read_text()))
    order = pl.from_arrow(rows.select(["subject_id", "time"]))
    assert order.equals(order.sort("subject_id", "time"))
    assert set(codes["code"].to_pylist()) == set(rows["code"].to_pylist())
    assert splits.num_rows == 100
    assert 10014729 in splits["subject_id"].to_pylist()


def test_the_export_reads_back_the_same(mimic, exported):
    assert_same(tables(mimic), tables(exported))
    assert read_source(exported, ReadSettings()).provenance == mimic.provenance


def test_the_standard_columns_alone_hold_the_stays_and_final_values(mimic, exported, tmp_path):
    plain = shutil.copytree(exported, tmp_path / "plain")
    pl.read_parquet(plain / "data/0.parquet").drop("^tocsin_.*$").write_parquet(plain / "data/0.parquet")
    with pytest.raises(InputError, match=r"remove metadata/export\.json"):
        tables(plain)
    (plain / "metadata/export.json").unlink()
    ours, theirs = tables(plain), tables(mimic)
    stay = ["stay_id", "admission_id", "time_zero", "ended_at", "sex", "disposition"]
    assert ours["stays"].select(stay).equals(theirs["stays"].select(stay))
    one, other = (final(side["events"]).sort("admission_id", "variable", "time", "value") for side in (ours, theirs))
    assert one.select("admission_id", "variable", "time").equals(other.select("admission_id", "variable", "time"))
    assert (one["value"] - other["value"]).abs().max() < 0.001
    assert ours["diagnoses"].equals(theirs["diagnoses"])


def test_ids_zones_labels_and_scores_survive(write, tmp_path):
    header, *lines = EXPORT.replace("008", "7").splitlines()
    onsets = [line + (",2026-03-15 16:30" if line[0] == "7" else ",") for line in lines]
    cohort = read_source(write("\n".join([header + ",sepsis_onset", *onsets])), ReadSettings(timezone="Europe/Paris"))
    write_meds(cohort, tmp_path / "out")
    assert tables(cohort)["labels"]["septic"].to_list() == [False, True]
    assert_same(tables(cohort), tables(tmp_path / "out"))
    assert pl.read_parquet(tmp_path / "out/data/0.parquet")["subject_id"].n_unique() == 2
    assert api.score(tmp_path / "out").equals(api.score(cohort))


def test_an_export_replaces_only_an_export(write, tmp_path):
    cohort = read_source(write(EXPORT), ReadSettings())
    for _ in range(2):
        write_meds(cohort, tmp_path / "out")
    mine = write("mine", "out/data/notes.txt")
    with pytest.raises(InputError, match=r"holds data/notes\.txt"):
        write_meds(cohort, tmp_path / "out")
    assert mine.read_text() == "mine"


def test_loinc_codes_parents_units_and_text(data_set):
    rows = [
        (1, 0, "LOINC/8310-5", 38.1),
        (1, 1, "LAB//77//umol/L", 176.8),
        (1, 2, "LOINC/14631-6", 17.1),
        (1, 3, "LOINC/8310-5", 100.4, {"unit": "degF"}),
        (1, 4, "LOINC/10839-9", None, {"text_value": "<0.01"}),
        (1, 5, "AVPU", None, {"text_value": "Pain"}),
        (1, 6, "LOINC/2524-7", 3, {"unit": "furlongs"}),
        (1, 7, "LAB//21600", 5),
        (1, 8, "D1", 1, {"route": "PO"}),
        (1, 9, "MEDICATION//Cefepime//Not Given", None),
        (1, 2, "LOINC/600-7", None),
        (1, 9, "ICD10CM/A41.9", None),
    ]
    folder = data_set(rows, [("LAB//77//umol/L", "", ["LOINC/2160-0"]), ("D1", "Levofloxacin 500 MG", ["RxNorm/1"])])
    found = tables(folder, lab_delay=30)
    assert found["events"].sort("time").select("variable", "value", "known_at").rows() == [
        ("temperature", 38.1, at(0)),
        ("creatinine", 2, at(1.5)),
        ("bilirubin", 1, at(2.5)),
        ("temperature", 38, at(3)),
        ("troponin_i", 0.01, at(4.5)),
        ("acvpu", 7, at(5)),
        ("lactate", None, at(6.5)),
    ]
    assert found["stays"].select("stay_id", "time_zero").rows() == [("1", at(0))]
    assert found["drugs"].select("ingredient", "route").rows() == [("levofloxacin", "enteral")]
    assert (found["cultures"]["specimen"].item(), found["diagnoses"]["code"].item()) == ("blood", "A419")
    assert found["dropped"].rows() == [("LAB", "code not in the dictionary", 1), ("drugs", "not given", 1)]


def test_admissions_without_ids(data_set):
    codes = {0: "HOSPITAL_ADMISSION", 100: "HOSPITAL_ADMISSION", 110: "ICU_ADMISSION//MICU", 120: "ICU_DISCHARGE"}
    rows = [(1, hour, code, None) for hour, code in codes.items()]
    rows += [
        (1, 50, "HOSPITAL_DISCHARGE//HOME", None),
        (1, 130, "HOSPITAL_DISCHARGE", None),
        (1, 130, "MEDS_DEATH", None),
    ]
    rows += [(1, None, "GENDER//F", None), (1, -24 * 365 * 40, "MEDS_BIRTH", None)]
    found = tables(data_set([*rows, *((1, hour, "LOINC/8867-4", hour) for hour in (40, 60, 105))]))
    assert found["stays"].select("stay_id", "time_zero", "ended_at", "disposition", "sex", "age").rows() == [
        ("1-a1", at(0), at(50), "discharged", "female", 39),
        ("1-s1", at(110), at(120), "died", "female", 39),
    ]
    assert found["events"].select("admission_id", "value").rows() == [("1-a1", 40), ("1-a2", 105)]


def test_a_shard_whose_subjects_have_no_stay(data_set, monkeypatch):
    monkeypatch.setattr(meds_files, "_ROWS_PER_SHARD", 1)
    assert api.score(data_set([PULSE, (2, None, "GENDER//F", None)]))["stay_id"].to_list() == ["1"]


def test_a_single_file_with_zoned_times(data_set):
    zoned = pl.col("time").dt.cast_time_unit("ns").dt.replace_time_zone("Europe/Paris")
    file = data_set([PULSE], change=lambda frame: frame.with_columns(zoned)) / "data/train/0.parquet"
    assert read_source(file, ReadSettings()).provenance.clock == "utc"
    assert tables(file)["events"]["time"].item() == datetime(2026, 3, 14, 7)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(1, 0, "X", 1)], "none of its codes is a measurement"),
        ([PULSE, (None, 0, "X", 1)], "no subject_id"),
        ([("a", *PULSE[1:])], "whole numbers in subject_id"),
        ([(1, hour, "LOINC/2160-0", 90) for hour in range(3)], "states no unit"),
        ([(subject, *PULSE[1:], {"visit_id": 1}) for subject in (1, 2)], "belongs to several subjects"),
    ],
)
def test_faulty_data_is_refused(data_set, rows, message):
    with pytest.raises(InputError, match=message):
        tables(data_set(rows))


def test_damaged_files_and_idle_settings_are_refused(data_set):
    folder = data_set([PULSE])
    with pytest.raises(InputError, match="--timezone does not apply"):
        tables(folder, timezone="UTC")
    for name in ("metadata/dataset.json", "data/train/1.parquet"):
        (folder / name).write_text("cut off")
        with pytest.raises(InputError, match=f"{name}: .*damaged"):
            tables(folder)
