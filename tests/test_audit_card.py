"""The card as JSON, Markdown and HTML."""

import json
import re
from datetime import timedelta
from pathlib import Path

import jsonschema
import polars as pl
import pytest
from audits import NEXT_YEAR, TODAY, audit_rows, fair_rows, named, reference_rows, terms
from markdown_it import MarkdownIt

from tocsin.audit.card import card_schema, load_card
from tocsin.errors import InputError
from tocsin.reports.card.page import write_card
from tocsin.reports.pages.markdown import as_markdown
from tocsin.reports.pages.parts import Bullets, Cell, Page, RowGroup, Section, Table, Text

PUBLISHED = Path(__file__).parents[1] / "docs" / "card.schema.json"
MARKUP = "<b id=x>a</b> | *b* [c](d) `e` $f$ &amp; _g_ ~~h~~ \\"

# The stratum-eval card's keys, less those that name one of its two groups. It has n_icu_stays and one group_col.
PAPERS_KEYS = {
    "": "stratum_eval_version generated schema_version nsd_status nsd_validity_horizon nsd_expired use_case "
    "fairness_criterion fairness_rationale_excerpt trade_off_language_detected stakeholders_represented "
    "stakeholders_not_represented acceptable_fnr acceptable_fpr operating_threshold threshold_selection_method "
    "validity_horizon sunset_condition monitoring_frequency",
    "dataset": "name version license n_patients n_stays outcome_prevalence_overall train_n test_n",
    "model": "type api hyperparameters features cross_validation cv_auroc_mean cv_auroc_sd cv_auroc_range",
    "layer_1_discriminative": "auroc_overall auroc_overall_95ci invariance_testable assumption_violations sci",
    "layer_2_calibration": "ece_difference calibration_threshold_specified note paper_ref code_ref",
    "layer_3_group_fairness": "group_cols groups nsd_violations action_required",
    "layer_4_intersectional": "group_cols underpowered_threshold_n "
    "all_cells_underpowered cells_suppressed cells_flagged note",
    "layer_5_temporal": "n_quartiles quartile_n quartile_auroc delta interpretation",
    "impossibility_analysis": "base_rate_difference_pp chouldechova_identity_applies "
    "jointly_acceptable_region_non_empty frontier_computed_pre_training nsd_violations_anticipated_pre_training",
    "transparency_artefacts": "stratumcard_format regulatory_export_schema_version",
    "code": "repository license version",
}


@pytest.fixture(scope="module")
def card():
    rows = fair_rows(800, 0).with_columns(pl.col("language").replace({"second": MARKUP, "third": None}))
    return audit_rows(rows, use_case=f"# {MARKUP}\n\n<script>document.title = 'ran'</script>")


@pytest.fixture(scope="module")
def folder(card, tmp_path_factory):
    write_card(card, folder := tmp_path_factory.mktemp("cards") / "card")
    return folder


def rendered(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)


def test_the_published_schema_is_current():
    assert PUBLISHED.read_text(encoding="utf-8") == card_schema(), f"Copy a card's card.schema.json to {PUBLISHED}."


def test_the_json_fits_the_schema_beside_it_and_has_the_papers_fields(folder):
    content, schema = (json.loads((folder / name).read_bytes()) for name in ("card.json", "card.schema.json"))
    validator = jsonschema.Draft202012Validator(schema)
    validator.validate(content)
    assert not validator.is_valid({name: value for name, value in content.items() if name != "breaches"})
    parts = {"": content, **content, **content["layer_results"]}
    assert {part: [key for key in keys.split() if key not in parts[part]] for part, keys in PAPERS_KEYS.items()} == {
        part: [] for part in PAPERS_KEYS
    }


def test_a_card_loads_again_even_when_expired(card, folder, write):
    assert load_card(folder) == card
    text = (folder / "card.json").read_text(encoding="utf-8")
    assert "it expired on 2020-01-01" in load_card(
        write(text.replace(str(NEXT_YEAR), "2020-01-01"), "old.json")
    ).objections("any", 0.5, TODAY)
    for damaged in (text[:900], text.replace('"schema_version": "1.0"', '"schema_version": "2.0"')):
        with pytest.raises(InputError, match="is not a card"):
            load_card(write(damaged, "damaged.json"))


def test_a_card_covers_one_model_at_one_threshold_until_it_expires():
    rows = reference_rows().with_columns(model_id=pl.lit("example-1"))
    passed = audit_rows(rows, acceptable_fnr=0.5)
    assert passed.objections("example-1", 0.5, NEXT_YEAR - timedelta(days=1)) == []
    assert passed.objections("example-2", 0.6, NEXT_YEAR) == [
        f"it expired on {NEXT_YEAR}",
        "it is for example-1, not example-2",
        "its threshold is not 0.6",
    ]
    assert audit_rows(rows).objections("example-1", 0.5, TODAY) == ["a ceiling is breached"]
    assert audit_rows(rows, groups=["race"], acceptable_fnr=0.5).objections("example-1", 0.5, TODAY) == [
        "a ceiling could not be checked"
    ]


def test_the_page_opens_with_the_verdict_and_keeps_text_as_text(folder, open_page):
    page = open_page(folder / "card.html")
    verdict = page.locator("section p").first
    assert verdict.inner_text().startswith("BREACH")
    assert verdict.bounding_box()["y"] < 400
    assert page.locator("#x, main script").count() == 0
    assert page.get_by_role("cell", name=MARKUP, exact=True).count() >= 5
    assert page.get_by_role("cell", name="(not recorded)", exact=True).count() >= 5
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4 within its margins.
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_markdown_says_what_the_page_says(folder, open_page):
    tokens = [
        child
        for token in rendered((folder / "card.md").read_text(encoding="utf-8"))
        for child in token.children or [token]
    ]
    assert not {token.type for token in tokens} & {
        "html_inline",
        "html_block",
        "link_open",
        "em_open",
        "code_inline",
        "s_open",
    }
    texts = {token.content for token in tokens}
    shown = open_page(folder / "card.html").locator("main :is(h2, p, li, caption)").all_inner_texts()
    assert {MARKUP, *(" ".join(text.split()) for text in shown)} <= texts


@pytest.mark.parametrize(
    "text", [MARKUP, "1. first", "- item", "+ item", "===", "---", "> quote", "![a](b)", "a_b __c__"]
)
def test_markdown_keeps_any_text(text):
    table = Table([text], [RowGroup("", [[Cell(text)]])], [False])
    tokens = rendered(as_markdown(Page(text, text, [Section(text, [Text(text), Bullets([text]), table])])))
    inline = [token.children for token in tokens if token.type == "inline"][:-1]
    assert [[(child.type, child.content) for child in children] for children in inline] == [[("text", text)]] * 7


@pytest.mark.parametrize(("label", "metric"), [(0, "fnr"), (1, "fpr")])
def test_a_group_with_one_class_is_not_estimable_and_no_pass(label, metric, tmp_path):
    rows = pl.concat(
        [reference_rows(), pl.DataFrame({"sex": [None] * 3, "label": label, "risk": 0.1 + 0.8 * label})],
        how="vertical_relaxed",
    )
    card = audit_rows(rows, acceptable_fnr=0.5)
    group = named(card.layer_results.layer_3_group_fairness.groups, "(not recorded)")
    assert (getattr(group, metric), getattr(group, f"{metric}_violation"), group.n) == (None, None, 3)
    assert (
        "the group has no"
        in named(card.layer_results.layer_1_discriminative.groups, "(not recorded)").not_estimable["auroc"]
    )
    assert (card.verdict, [(each.group, each.metric) for each in card.unchecked]) == (
        "incomplete",
        [("(not recorded)", metric)],
    )
    write_card(card, tmp_path / "card")
    assert "this is not a pass" in (tmp_path / "card" / "card.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "rows",
    [
        reference_rows().filter(label=0),
        reference_rows().filter(label=1),
        reference_rows().head(1),
        reference_rows().drop("sex"),
        reference_rows().with_columns(pl.col("risk") * 100),
    ],
    ids=["no sepsis", "all sepsis", "one stay", "no groups", "points"],
)
def test_thin_data_gives_an_incomplete_card(rows, tmp_path):
    card = audit_rows(rows, acceptable_fnr=1, acceptable_fpr=1, acceptable_ece=1)
    write_card(card, tmp_path / "card")
    text = (tmp_path / "card" / "card.md").read_text(encoding="utf-8")
    assert card.verdict == "incomplete"
    assert not re.search(r"\b(nan|None|inf|WITHIN)\b", text)


def test_without_groups_all_the_stays_can_still_breach():
    assert [(each.column, each.metric) for each in audit_rows(reference_rows().drop("sex")).breaches] == [
        ("everyone", "fnr")
    ]


def test_the_checklist_claims_only_what_was_done(card):
    thin = audit_rows(reference_rows().drop("sex").with_columns(pl.col("risk") * 100))
    full, thin = ({item.topic: item for item in each.tripod_ai} for each in (card, thin))
    assert len(full) == 27
    assert (full["Fairness"].status, thin["Fairness"].status) == ("filled", "open")
    assert ["calibration" in each["Performance"].answer for each in (full, thin)] == [True, False]
    assert {full[topic].status for topic in ("Ethical approval", "Interpretation", "Predictors")} == {"open"}
    assert terms()["stakeholders_represented"][0]["role"] in full["Patient and public involvement"].answer
