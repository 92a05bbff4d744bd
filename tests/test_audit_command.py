"""`tocsin audit` from files to card, on hourly tables and plain ones."""

from hashlib import sha256

import polars as pl
import pytest
import yaml
from audits import TODAY, fair_rows, named, reference_rows, terms

from tocsin import api
from tocsin.audit.card import load_card
from tocsin.models import load_model

LENIENT = {"acceptable_fnr": 1, "acceptable_fpr": 1}


def hourly(**stays):
    """Thirty hours for each stay, from its onset hour and the hours in which its risk is high."""
    rows = [
        (name, hour, 0.9 if hour in high else 0.1, onset, "female")
        for name, (onset, high) in stays.items()
        for hour in range(1, 31)
    ]
    return pl.DataFrame(rows, ["stay_id", "hour", "risk", "onset_hour", "sex"], orient="row", infer_schema_length=None)


def counts(card):
    overall = card.layer_results.layer_3_group_fairness.groups[0]
    return overall.tp, overall.fn, overall.fp, overall.tn


@pytest.fixture(scope="module")
def scores(challenge_cohort):
    return api.score(challenge_cohort).drop("seen_in_training")


def test_exit_statuses(tocsin, tmp_path, write):
    reference_rows().write_csv(tmp_path / "scores.csv")
    assert tocsin("audit", "--init", "spec.yaml").returncode == 0

    def audit():
        return tocsin("audit", "scores.csv", "--spec", "spec.yaml", "-o", "card")

    blank = audit()
    assert (blank.returncode, (tmp_path / "card").exists()) == (2, False)
    assert "use_case: must be filled in" in blank.stderr
    for changes, status, opening in (
        ({}, 1, "BREACH"),
        (LENIENT | {"groups": ["sex", "race"]}, 1, "INCOMPLETE"),
        (LENIENT, 0, "WITHIN"),
    ):
        write(yaml.safe_dump(terms(**changes)), "spec.yaml")
        done = audit()
        assert (done.returncode, done.stdout.startswith(opening)) == (status, True), done.stderr
    assert {file.name for file in (tmp_path / "card").iterdir()} == {
        "card.json",
        "card.md",
        "card.html",
        "card.schema.json",
    }
    assert (
        load_card(tmp_path / "card").dataset.file_sha256 == sha256((tmp_path / "scores.csv").read_bytes()).hexdigest()
    )


def test_a_stay_is_caught_only_by_an_alert_in_time():
    table = hourly(
        earliest=(25, [13]), latest=(25, [24]), too_early=(25, [12]), too_late=(25, [25]), silenced=(25, [12, 13, 18]),
        from_the_start=(3, [1]), alarmed=(None, [30]), quiet=(None, []),
    )  # fmt: skip
    card = api.audit(table, spec=terms())
    assert counts(card) == (2, 3, 1, 1)
    assert [step.stays for step in card.dataset.flow][-2:] == [8, 7]
    assert card.impossibility_analysis.threshold_search.best.worst_fnr == pytest.approx(3 / 5)
    # Hours 19 to 28 are positive in five stays, and 1 to 6 in one.
    assert counts(api.audit(table, spec=terms(), unit="hour")) == (3, 53, 6, 144)


def test_a_septic_stay_with_no_score_before_onset_is_missed(tmp_path):
    card = api.audit(hourly(gap=(60, [30]), caught=(25, [20]), quiet=(None, [])), tmp_path / "card", spec=terms())
    assert (counts(card), card.layer_results.layer_1_discriminative.auroc_overall) == ((1, 1, 0, 1), 0.5)


def test_the_tables_own_alerts_and_indeterminate_hours():
    table = hourly(first=(25, [20]), second=(25, [20]), third=(None, [4]))
    status = (
        pl.when(stay_id="second")
        .then(pl.lit("indeterminate"))
        .when(risk=0.9)
        .then(pl.lit("high"))
        .otherwise(pl.lit("low"))
    )
    table = table.with_columns(status=status)
    card = api.audit(table, spec=terms(threshold=None))
    assert (counts(card), card.operating_threshold, card.equivalent_thresholds) == ((1, 1, 1, 0), 0.9, (0.1, 0.9))
    assert counts(api.audit(table, spec=terms(threshold=0.5))) == (1, 1, 1, 0)
    assert counts(api.audit(table.with_columns(alert=False), spec=terms(threshold=None))) == (0, 2, 0, 1)


def test_real_scores_with_their_model_and_cohort(scores, challenge_cohort, tmp_path):
    spec, model = terms(threshold=None, groups=["sex"], **LENIENT), load_model()
    card = api.audit(scores, tmp_path / "card", spec=spec, model="boosted", cohort=challenge_cohort)
    layers = card.layer_results
    assert (card.model_id, card.operating_threshold) == (model.model_id, model.policy.threshold)
    assert card.objections(model.model_id, model.policy.threshold, TODAY) == []
    assert -0.1 < layers.layer_1_discriminative.sci < 1
    assert "no dates" in layers.layer_5_temporal.interpretation
    assert "heart_rate.value" in card.model.features

    in_time = pl.col("hour").is_between(pl.col("onset_hour") - 12, pl.col("onset_hour"), "left")
    caught = scores.filter("onset_known").group_by("stay_id").agg((pl.col("alert") & in_time).any())["alert"]
    assert counts(card)[:2] == (caught.sum(), (~caught).sum())
    written = "".join(
        file.read_text(encoding="utf-8") for file in (tmp_path / "card").iterdir() if file.suffix != ".html"
    )
    assert not any(stay in written for stay in scores["stay_id"].unique())
    with pytest.raises(api.InputError, match="but --model is news2"):
        api.audit(scores, spec=spec, model="news2")


def test_before_any_model_exists(scores, challenge_cohort, tmp_path):
    before = api.audit(None, tmp_path / "card", spec=terms(), cohort=challenge_cohort)
    from_table = api.audit(scores.select("stay_id", "hour", "onset_hour", "sex", "age"), spec=terms())
    after = api.audit(scores, spec=terms())
    assert (before.verdict, from_table.verdict, before.layer_results) == ("no_model", "no_model", None)
    assert [card.impossibility_analysis.frontier_computed_pre_training for card in (before, after)] == [True, False]
    assert len({card.impossibility_analysis.lowest_common_ppv for card in (before, from_table, after)}) == 1
    assert before.objections("any", 0.5, TODAY)
    assert "NO SCORE WAS AUDITED" in (tmp_path / "card" / "card.md").read_text(encoding="utf-8")


def test_a_score_under_an_unknown_name_is_not_taken_for_no_score():
    table = reference_rows().with_row_index("stay_id").rename({"risk": "index_v2"})
    with pytest.raises(api.InputError, match="index_v2"):
        api.audit(table, spec=terms())
    assert api.audit(table, spec=terms(), columns=["risk=index_v2"]).verdict == "breach"
    assert api.audit(table, spec=terms(), columns=["risk="]).verdict == "no_model"


def test_a_card_is_tied_to_a_model_only_if_the_table_is():
    rows = reference_rows().with_row_index("stay_id")
    for table in (rows, rows.with_columns(model_id=pl.format("fold-{}", pl.col("stay_id") % 2))):
        card = api.audit(table, spec=terms(), model="news2")
        assert (card.model_id, card.model.model_id) == (None, "news2")
        assert any("tied to no one model" in limit for limit in card.limits)


def test_scores_of_training_stays_open_the_card(tmp_path):
    api.audit(reference_rows().with_columns(seen_in_training=True), tmp_path / "card", spec=terms())
    assert "## Conclusions\n\n> The model was trained on" in (tmp_path / "card" / "card.md").read_text(encoding="utf-8")


def test_the_digest_follows_the_data_and_not_the_order_of_rows():
    rows = reference_rows().with_row_index("stay_id")
    tables = (
        rows,
        rows.reverse(),
        rows.with_columns(pl.col("sex").reverse()),
        rows.with_columns(pl.col("risk") * 0.99),
    )
    first, reordered, *changed = (api.audit(table, spec=terms()) for table in tables)
    assert first == reordered
    assert len({card.dataset.audited_sha256 for card in (first, *changed)}) == 3


def test_patients_and_not_stays_are_resampled():
    rows = fair_rows(300, 0).select("risk", "label", "sex").with_row_index("patient_id")
    repeated = pl.concat([rows] * 9).with_row_index("stay_id")
    once, nine_times = (
        named(api.audit(table, spec=terms()).layer_results.layer_1_discriminative.groups, "All")
        for table in (rows, repeated)
    )
    assert nine_times.auroc_95ci == pytest.approx(once.auroc_95ci, abs=0.005)


@pytest.mark.parametrize(
    ("stays", "levels", "options", "message"),
    [
        (400, 51, {}, "51 different values"),
        (20, 20, {}, "could single out patients"),
        (5, 5, {"columns": {"patient_id": "code"}}, "identifies patients"),
    ],
)
def test_groups_that_could_identify_are_refused(stays, levels, options, message):
    rows = (
        fair_rows(stays, 0)
        .select("risk", "label")
        .with_row_index("stay_id")
        .with_columns(code=pl.col("stay_id") % levels)
    )
    with pytest.raises(api.InputError, match=message):
        api.audit(rows, spec=terms(groups=["code"]), **options)


def test_other_files_are_never_overwritten(tmp_path, write):
    notes = write("minutes", "card/minutes.txt")
    with pytest.raises(api.InputError, match="left alone"):
        api.audit(reference_rows(), tmp_path / "card", spec=terms())
    with pytest.raises(api.InputError, match="exists already"):
        api.init_specification(notes)
    assert notes.read_text() == "minutes"
