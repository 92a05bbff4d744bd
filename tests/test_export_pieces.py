"""An export too large to hold is read in pieces, and what only a whole column can settle is still settled by it."""

import gc
import io
import tempfile

import cloudpickle
import polars as pl
import pytest
from charts import EXPORT, at
from polars.testing import assert_frame_equal

from tocsin import api
from tocsin.sources import ReadSettings, read_source, text_files


def column(path, name):
    return api.export(path, "events")[name].to_list()


def test_pieces_give_the_same_events_and_leave_nothing_behind(write, tmp_path, monkeypatch, request):
    expected = api.export(path := write(EXPORT), "events")
    pl.read_csv(io.StringIO(EXPORT), infer_schema=False).write_parquet(tmp_path / "wide.parquet")
    request.getfixturevalue("in_pieces")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert_frame_equal(api.export(tmp_path / "wide.parquet", "events"), expected)

    cohort = read_source(path, ReadSettings())
    copies = cloudpickle.loads(cloudpickle.dumps(cohort.loaders))
    assert [load().events.height for load in copies] == [20, 20]
    assert {folder.stat().st_mode & 0o777 for folder in scratch.iterdir()} == {0o700}
    del cohort
    gc.collect()
    assert not list(scratch.iterdir())


@pytest.mark.usefixtures("in_pieces")
class TestInPieces:
    def test_the_last_row_settles_how_the_first_is_read(self, write):
        path = write("id;date;time;Platelets\np;03/04/2026;8;1,050\nq;14/03/2026;0900;99,5\n")
        assert [f"{time:%F %R}" for time in column(path, "time")] == ["2026-04-03 00:08", "2026-03-14 09:00"]
        assert column(path, "value") == [1.05, 99.5]

    def test_one_patient_does_not_refuse_the_rest(self, write):
        rows = f"p,{at(0)},{at(9)},88\nq,{at(1)},{at(0)},1\nr,{at(1)},{at(0)},1\n"
        assert api.inspect(write("id,time,arrival_time,Creatinine\n" + rows)).stays == 3

    def test_a_quoted_cell_may_span_pieces(self, write):
        path = write(f'id,time,Notes,HR\np,{at(0)},"a,\n\nb ""c""\n",80\n , \np,{at(1)},5\'11",81\n\n(2 rows)\n')
        assert column(path, "value") == [80, 81]

    @pytest.mark.parametrize(
        ("rows", "cause"),
        [
            ("p,03/14/2026 08:00,1\nq,14/03/2026 08:00,1\n", "is not a time"),
            (f"p,{at(0)},1\nq,{at(0)}Z,1\n", "some times have a zone"),
            (f"p,{at(0)},44\nq,{at(0)},610\n", "from 44 to 610"),
            (f"p,{at(0)},1\n\np,{at(1)},1\np,2026", "line 5: the file is cut off"),
            (f"p,{at(0)},1\np,{at(1)},1,\np,1\n", "line 3: the row has more fields"),
        ],
    )
    def test_refusals_go_by_the_whole_file(self, write, rows, cause):
        with pytest.raises(api.InputError, match=cause):
            api.inspect(write("id,time,Creatinine\n" + rows))


def test_an_accent_on_the_last_line_decides_the_encoding(write, monkeypatch):
    monkeypatch.setattr("tocsin.sources.text_files._BLOCK_BYTES", 16)
    for encoding in ("utf-8", "cp1252", "utf-16"):
        assert column(write(f"id,time,HR\np,{at(0)},80\nRenée,{at(0)},80\n".encode(encoding)), "stay_id") == [
            "Renée",
            "p",
        ]


def test_a_short_last_block_does_not_change_the_encoding(write, monkeypatch):
    first = f"id,time,variable,value,unit\np,{at(0)},Creatinine,88.4,µmol/L\n"
    monkeypatch.setattr(text_files, "_BLOCK_BYTES", len(first.encode()))
    assert column(write(first + "Z,2026-01-01 08:00,Lactate,≥15,mmol/L\n"), "value") == [15, 1]


def test_a_blank_id_is_never_filled_with_another_patients(write):
    rows = f"A,7,1,{at(0)},80\nB,,7,{at(0)},150\n,A,9,{at(0)},60\n"
    (shard,) = [
        load()
        for load in read_source(write("patient_id,encounter_id,stay_id,time,HR\n" + rows), ReadSettings()).loaders
    ]
    assert shard.stays["admission_id"].n_unique() == shard.stays["patient_id"].n_unique() == 3
    assert shard.events["admission_id"].n_unique() == 3
