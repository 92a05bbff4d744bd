"""Score tables as other makers export them."""

from datetime import timedelta

import polars as pl
import pytest
from charts import at, long_table

from tocsin import api
from tocsin.evaluation.score_table import ScoreOptions, read_scores
from tocsin.simulation import simulate_export
from tocsin.sources import ReadSettings, read_source

FIGURES = ["auroc", "early_auroc", "burden", "snoozed_auroc", "stays", "septic_stays", "hours"]


@pytest.fixture(scope="module")
def export():
    return simulate_export(120)


@pytest.fixture(scope="module")
def ours(export):
    return api.score(export)


@pytest.fixture(scope="module")
def expected(ours):
    return figures(api.evaluate(ours.drop("status", "alert")))


@pytest.fixture(scope="module")
def vendors(ours):
    """The same scores as points out of 1,000, every 20 minutes, shuffled, and with no outcome."""
    rows = [
        ours.select(
            CSN="stay_id",
            SCORE_DTTM=pl.col("time") - timedelta(minutes=early),
            ESM_SCORE=pl.col("risk") * 1000 - early / 100,
        )
        for early in (0, 20, 40)
    ]
    return pl.concat(rows).sample(fraction=1, shuffle=True, seed=0).with_row_index("ID")


def figures(evaluation):
    return {name: getattr(evaluation, name) for name in FIGURES}


def test_with_the_cohort_it_is_judged_as_our_own_table_is(vendors, export, ours, expected):
    found = api.evaluate(vendors, cohort=export)
    assert figures(found) == pytest.approx(expected)
    assert found.baselines["news2"] == api.evaluate(ours).baselines["news2"]
    assert found.not_estimable["observed_over_expected"] == "risk is not a probability"
    assert '"ESM_SCORE" as risk' in found.notes[0]
    assert 0.8 <= found.caught < 0.9


def test_outcomes_from_a_label_file_and_times_as_a_spreadsheet_writes_them(tocsin, vendors, export, expected, tmp_path):
    stays = export.group_by(CSN="patient_id").agg(pl.min("time").alias("Arrival time"), pl.first("sepsis_onset"))
    stays.select(stay_id="CSN", onset="sepsis_onset").write_csv(tmp_path / "labels.csv")
    table = vendors.drop("ID").join(stays.drop("sepsis_onset"), on="CSN").rename({"ESM_SCORE": "Wert"})
    table.write_csv(tmp_path / "vendor.csv", separator=";", decimal_comma=True, datetime_format="%d.%m.%Y %H:%M")
    done = tocsin("evaluate", "vendor.csv", "--labels", "labels.csv", "--column", "risk=Wert", "--json", "figures.json")
    assert done.returncode == 0, done.stderr
    found = api.evaluate(tmp_path / "vendor.csv", labels=tmp_path / "labels.csv", columns={"risk": "Wert"})
    assert figures(found) == pytest.approx(expected)
    assert f'"auroc": {found.auroc}' in (tmp_path / "figures.json").read_text()


def test_a_vendors_table_beside_ours_shares_every_hour(vendors, ours):
    found = api.evaluate(ours, against={"vendor": vendors})
    assert found.comparisons["vendor"].hours == ours.height
    assert found.differences["vendor"]["auroc"]["difference_high"] == pytest.approx(0, abs=1e-9)


def test_a_vendor_that_knows_only_the_admission(data):
    demo = data("mimic-iv-demo")
    cohort = read_source(demo, ReadSettings())
    admissions = pl.concat(cohort.map(lambda shard: shard.stays["stay_id", "admission_id"], ""))
    ours = api.score(demo, model="news2", definition="sepsis3-antibiotics")
    theirs = ours.join(admissions, on="stay_id").select(hadm_id="admission_id", scored_at="time", score="risk")
    found, expected = api.evaluate(theirs, cohort=demo, definition="sepsis3-antibiotics"), api.evaluate(ours)
    assert (found.stays, found.septic_stays, found.patients) == (
        expected.stays,
        expected.septic_stays,
        expected.patients,
    )
    assert found.auroc == pytest.approx(expected.auroc, abs=0.005)
    assert found.lead_time.to["antibiotic"].stays > 5


def test_an_hour_takes_its_highest_score_and_then_the_last_one_for_a_day():
    moments = {0: 1, 2.2: 9, 2.9: 3, 40: 5}
    table = pl.DataFrame(
        {
            "mrn": "p",
            "time": map(at, moments),
            "score": moments.values(),
            "sepsis_onset": at(30.5),
            "alert": [0, 1, 0, 0],
        }
    )
    hours = read_scores(table).hours
    assert hours["risk"].to_list() == [1, 1, 9] + [3] * 24 + [5]
    assert hours["hour"].to_list() == [*range(1, 28), 40]
    known = read_scores(
        table,
        options=ScoreOptions(
            cohort=read_source(long_table([(0, "HR", 70), (40, "HR", 70)]), ReadSettings()),
            labels=table.select(stay_id="mrn", onset="sepsis_onset"),
        ),
    ).hours
    assert known.filter("abstain")["hour"].to_list() == list(range(28, 40))
    assert hours.filter("alert")["hour"].to_list() == [3]
    assert hours["onset_hour"].unique().to_list() == [31]


@pytest.mark.parametrize(
    "content",
    [
        "stay_id,hour,risk,label\na,1,10%,0\na,2,25 %,1\n",
        "Encounter ID,Minutes,Probability,SepsisLabel\na,60,0.1,N\na,120,0.25,Y\n",
        "stay_id,hour,risk,label\na,0.5,0.1,0\na,1.5,0.25,1\n",
        "CSN,Score date,Time,Sepsis score,Label\na,2026-03-14,08:00,0.1,no\na,2026-03-14,09:30,0.25,yes\n",
    ],
)
def test_other_ways_to_write_the_same_table(write, content):
    assert read_scores(write(content)).hours["hour", "risk", "label"].rows() == [(1, 0.1, False), (2, 0.25, True)]


def test_a_blank_score_is_an_indeterminate_hour(write):
    hours = read_scores(write("stay_id,hour,risk,label\na,1,,0\na,2,7,0\na,3,4,0\n")).hours
    assert hours["risk", "abstain"].rows() == [(4, True), (7, False), (4, False)]


def test_stays_that_the_vendor_never_scored_are_declared(vendors, export):
    found = api.evaluate(vendors.filter(pl.col("CSN") > "S00040"), cohort=export)
    assert found.stays == 80
    assert found.cautions[0].startswith("40 stays have no score at all")
    assert found.flow[:2] == [("in --cohort or --labels", 120), ("with a score", 80)]


def test_groups_come_from_the_table_and_then_the_cohort(vendors, export):
    table = vendors.with_columns(Gender=pl.when(pl.col("CSN") == "S00001").then(pl.lit("X")))
    stays = read_scores(table, options=ScoreOptions(cohort=read_source(export, ReadSettings()))).stays
    assert stays["sex"][0] == "X"
    assert set(stays["sex"][1:]) == {"female", "male"}
    assert stays["age_band"].null_count() == stays["arrived_at"].null_count() == 0


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (
            "csn,time,score_a,score_b,label\na,2026-03-14 08:00,1,2,0\n",
            {},
            'both "score_a" and "score_b" could be risk',
        ),
        ("csn,hour,score,label\na,1,1,0\n", {"columns": ["risk=scor"]}, 'there is no column "scor"'),
        ("csn,hour,score,label\na,1,1,0\n", {"columns": ["danger=score"]}, 'there is no role "danger"'),
        ("csn,hour,score,label\na,1,1,0\n", {"columns": ["score"]}, "takes ROLE=NAME"),
        ("csn,hour,score,label,status\na,1,1,0,final\n", {}, "--column status="),
        ("csn,time,score\na,2026-03-14 08:00,1\n", {}, "no outcome.*--labels or --cohort"),
        ("csn,time,score,label\na,03/04/2026 08:00,1,0\n", {}, "--date-order"),
        ("csn,time,score,label\na,2026-03-14,1,0\na,2026-03-15,1,0\n", {}, "no time of day"),
        ("csn,time,score,label\na,2026-03-14 08:00,1,0\na,,1,0\n", {}, "1 rows have no time"),
        ("csn,time,score,label\na,2026-03-14 08:00,1,0\na,2062-03-14 08:00,1,0\n", {}, "runs for over"),
        ("csn,hour,score,sepsis\na,1,1,0\na,2,1,1\n", {}, "--label-lead 0"),
        ("csn,filed_dttm,seen_dttm,score,label\na,1,1,1,0\n", {}, "could be time"),
        ("csn,time,score,sepsis,sepsis_onset\na,2026-03-14 08:00,1,1,\n", {}, "septic but has no time of onset"),
        ("csn,wann,score\na,x,1\na,y,1\n", {"labels": pl.DataFrame({"stay_id": ["a"]})}, "--column time="),
        ("Konto,score,label\na,1,0\n", {}, "no stay_id column"),
        ("csn,hour,score,label\na,1,1,0\n", {"definition": "sepsis3"}, "--definition is for reading --cohort"),
    ],
)
def test_what_is_ambiguous_or_missing_is_named(write, content, options, cause):
    with pytest.raises(api.InputError, match=cause):
        api.evaluate(write(content), **options)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (pl.col("CSN").str.replace("S0+", ""), "none of its ids"),
        (pl.col("SCORE_DTTM").dt.offset_by("1y"), "no score falls within its stay"),
        (pl.col("SCORE_DTTM").dt.replace_time_zone("UTC"), "another clock"),
    ],
)
def test_a_table_that_does_not_fit_the_cohort_is_refused(vendors, export, change, cause):
    with pytest.raises(api.InputError, match=cause):
        api.evaluate(vendors.with_columns(change), cohort=export)


def test_any_column_that_looks_like_a_time_is_the_clock(vendors, export, expected):
    found = api.evaluate(vendors.rename({"SCORE_DTTM": "FILED_INSTANT"}), cohort=export)
    assert figures(found) == pytest.approx(expected)


def test_times_of_onset_win_over_a_flag_for_the_whole_stay(vendors, export):
    stays = export.group_by(CSN="patient_id").agg(pl.first("sepsis_onset"))
    table = vendors.join(stays, on="CSN")
    assert figures(api.evaluate(table.with_columns(sepsis=pl.col("sepsis_onset").is_not_null()))) == figures(
        api.evaluate(table)
    )


def test_zoned_times_meet_a_cohort_that_has_none(vendors, export, expected):
    cohort = read_source(export, ReadSettings())
    zoned = vendors.with_columns(pl.col("SCORE_DTTM").dt.replace_time_zone("Asia/Tokyo").dt.convert_time_zone("UTC"))
    assert figures(api.evaluate(zoned, cohort=cohort, timezone="Asia/Tokyo")) == pytest.approx(expected)


def test_scoring_every_fourth_hour_does_not_shrink_the_patient_days(ours):
    sparse = ours.select("stay_id", "hour", "risk", "onset_hour", "news2").filter(pl.col("hour") % 4 == 1)
    found, whole = api.evaluate(sparse), api.evaluate(ours)
    assert found.hours > 0.95 * whole.hours
    assert found.baselines["blind_timer"]["burden"] == pytest.approx(whole.baselines["blind_timer"]["burden"], rel=0.1)
    assert found.baselines["news2"]["auroc"] > 0.75


def test_two_visits_under_one_record_number_have_no_patient_days_between_them(vendors, export):
    table = vendors.drop("ID").join(export.group_by(CSN="patient_id").agg(pl.first("sepsis_onset")), on="CSN")
    again = table.filter(CSN="S00002").with_columns(pl.col("SCORE_DTTM").dt.offset_by("120d"))
    assert api.evaluate(pl.concat([table, again])).hours < 1.03 * api.evaluate(table).hours


def test_a_tables_own_alerts_are_its_operating_point(ours):
    found = api.evaluate(ours.drop("status"))
    assert (found.operating_point.threshold, found.caught) == (None, api.evaluate(ours).caught)
    assert found.by_hour["tp"] + found.by_hour["fp"] <= ours["alert"].sum()
    assert found.comparisons["news2"].other_operating_point.is_fitted


def test_hours_and_times_are_not_compared_without_a_common_start(vendors, ours):
    with pytest.raises(api.InputError, match="nothing says when each stay began"):
        api.evaluate(ours.select("stay_id", "hour", "risk", "onset_hour"), against=vendors)
