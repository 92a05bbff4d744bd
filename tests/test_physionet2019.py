import shutil
import zipfile

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tocsin import api

PSV = """\
HR|Temp|FiO2|Age|Gender|HospAdmTime|ICULOS|SepsisLabel
80|NaN|4000|100|0|-2.5|3|0
85|37.2|0.4|100|0|-2.5|4|1
NaN|NaN|NaN|100|0|-2.5|5|1
"""


def test_hours_labels_and_demographics(write):
    scores = api.score(write(PSV, "p1.psv"))
    assert scores.columns[:9] == [
        *("stay_id", "patient_id", "hour", "risk", "status", "alert", "reason"),
        "label",
        "onset_hour",
    ]
    assert scores.select("stay_id", "hour", "label", "onset_hour", "onset_known", "age", "sex").rows() == [
        ("p1", hour, label, 10, True, 90, "female") for hour, label in [(3, 0), (4, 1), (5, 1)]
    ]
    assert api.inspect(write(PSV, "p1.psv")).changes.select("what", "action", "example").rows() == [
        ("fio2", "rejected", "4000")
    ]


def test_a_file_without_labels_is_scored(write):
    unlabelled = "\n".join(line.rpartition("|")[0] for line in PSV.splitlines())
    scores = api.score(write(unlabelled, "p1.psv"))
    assert "label" not in scores.columns
    assert scores["risk"].equals(api.score(write(PSV, "p1.psv"))["risk"])


@pytest.mark.parametrize(
    "content",
    [
        PSV.replace("\n", "\r\n"),
        PSV.replace("\n", "\r"),
        PSV.replace("\n", "\n\n"),
        PSV.replace("NaN", ""),
        PSV.encode("utf-8-sig"),
        "\n".join(PSV.splitlines()[row] for row in (0, 3, 1, 2)),
    ],
)
def test_an_untidy_file_scores_the_same(write, content):
    assert_frame_equal(api.score(write(content, "untidy/p1.psv")), api.score(write(PSV, "p1.psv")))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PSV[:-9], "line 4: the file is cut off in mid-row"),
        (PSV[:-2], "line 4: the file is cut off in mid-row"),
        (PSV.replace("85|", "85|1|"), "line 3: the row is damaged"),
        (PSV.replace("85", "fast"), '"fast" is not a number'),
        (PSV.replace("|5|", "|4|"), "same ICULOS"),
        (PSV.replace("|5|", "|1e9|"), "ICULOS must be"),
        (PSV.replace("5|1\n", "5|0\n"), "back from 1 to 0"),
        (PSV.splitlines()[0], "no rows"),
        ("", "no rows"),
    ],
)
def test_one_bad_file_among_many_is_named(write, content, cause):
    write(PSV, "set/p1.psv")
    write(PSV, "set/p3.psv")
    with pytest.raises(api.InputError, match=rf"p2\.psv.*{cause}"):
        api.score(write(content, "set/p2.psv").parent)


def test_the_same_stay_in_two_folders_is_refused(write, tmp_path):
    write(PSV, "a/p1.psv")
    write(PSV, "b/p1.psv")
    with pytest.raises(api.InputError, match="both stay p1"):
        api.inspect(tmp_path)


def test_archives(tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr("training_setA/p1.psv", PSV)
        archive.writestr("__MACOSX/._p1.psv", "\0")
    assert api.score(tmp_path / "set.zip")["site"].to_list() == ["A"] * 3
    (tmp_path / "set.zip").write_bytes((tmp_path / "set.zip").read_bytes()[:200])
    with pytest.raises(api.InputError, match="damaged or cut off"):
        api.score(tmp_path / "set.zip")


def test_the_whole_data_set_has_its_published_size(whole_challenge_scores):
    septic = pl.col("stay_id").filter(pl.col("label") == 1).n_unique()
    sizes = whole_challenge_scores.group_by("site").agg(pl.n_unique("stay_id"), pl.len(), septic=septic).sort("site")
    assert sizes.rows() == [("A", 16224, 632274, 1417), ("B", 15938, 607419, 926)]


def test_real_files_come_through_unchanged(challenge_folder, challenge_cohort):
    scores, hourly = api.score(challenge_cohort), api.export(challenge_cohort)
    for file in sorted(challenge_folder.rglob("*.psv"))[::50]:
        raw = pl.read_csv(file, separator="|", null_values="NaN", infer_schema_length=None)
        assert scores.filter(stay_id=file.stem).select("hour", "label").rows() == raw["ICULOS", "SepsisLabel"].rows()
        assert hourly.filter(stay_id=file.stem)["heart_rate"].to_list() == raw["HR"].forward_fill(23).to_list()


def test_an_imported_cohort_is_the_same_as_its_source(challenge_folder, challenge_cohort):
    assert_frame_equal(api.score(challenge_cohort), api.score(challenge_folder), check_exact=True)
    assert_frame_equal(api.inspect(challenge_cohort).changes, api.inspect(challenge_folder).changes)
    assert len(challenge_cohort.loaders) > 1


def test_a_damaged_or_newer_cohort_is_refused(write, tmp_path):
    folder = tmp_path / "cohort"
    api.import_cohort(write(PSV, "p1.psv"), folder)
    shutil.copy(folder / "stays/00000.parquet", folder / "events/00000.parquet")
    with pytest.raises(api.InputError, match=r"00000\.parquet: the file is damaged"):
        api.score(folder)
    write('{"format_version": 2}', "cohort/cohort.json")
    with pytest.raises(api.InputError, match="Upgrade tocsin"):
        api.score(folder)
