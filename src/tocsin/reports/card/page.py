"""The card's one page, from which both its Markdown and its HTML are made."""

from pathlib import Path

from tocsin.audit.card import CARD, HTML, MARKDOWN, SCHEMA, Card, card_schema
from tocsin.outputs import replacing_folder
from tocsin.reports.card import background, charts
from tocsin.reports.card.conclusions import common_ppv, conclusions, threshold_search
from tocsin.reports.card.layers import layer_sections
from tocsin.reports.card.tables import GROUP, by_group, counted, flat
from tocsin.reports.pages.html import as_html
from tocsin.reports.pages.markdown import as_markdown
from tocsin.reports.pages.parts import INTERVALS, Block, Column, Page, Section, Text


def write_card(card: Card, folder: Path) -> None:
    page = card_page(card)
    files = {
        CARD: card.model_dump_json(indent=2) + "\n",
        MARKDOWN: as_markdown(page),
        HTML: as_html(page),
        SCHEMA: card_schema(),
    }
    with replacing_folder(folder, CARD) as draft:
        for name, text in files.items():
            (draft / name).write_text(text, encoding="utf-8")


def card_page(card: Card) -> Page:
    first, data, results = conclusions(card), card.dataset, []
    if layers := card.layer_results:
        first = Section(first.title, [*first.blocks, charts.error_rates(card, layers.layer_3_group_fairness.groups)])
        results = [background.model_facts(card), *layer_sections(card, layers)]
    sections = [
        *(first, background.requirements(card), background.patients(card), *results),
        *(_impossibility(card), background.checklist(card), background.record(card)),
    ]
    subtitle = (
        f"{counted(data.n_stays, 'stay')} from {data.name}, judged by {card.unit}. Made on {card.generated}; expires "
        f"on {card.validity_horizon}."
    )
    name = card.model_id or "a sepsis score"
    return Page(f"Audit card for {name}" if layers else "Audit card, before any model", subtitle, sections)


def _impossibility(card: Card) -> Section:
    analysis = card.impossibility_analysis
    columns = [
        GROUP,
        Column(f"Share of {card.unit}s septic", "base_rate", ".1%"),
        Column("False alarms at the common PPV", "fpr_at_common_ppv", ".1%"),
    ]
    caption = (
        "The last column is what each group must reach, with misses at their ceiling, for all to share their lowest "
        f"PPV. {INTERVALS}"
    )
    blocks: list[Block] = [
        Text(
            "Where sepsis is commoner in one group, no imperfect score can give all groups the same misses, the same "
            f"false alarms and equally trustworthy alerts. {common_ppv(card)}"
        ),
        *by_group((flat(group) for frontier in analysis.frontiers for group in frontier.groups), columns, caption),
    ]
    if drawable := [frontier for frontier in analysis.frontiers if frontier.lowest_common_ppv is not None]:
        blocks.append(charts.frontiers(card, drawable))
    if analysis.threshold_search:
        blocks += [Text(threshold_search(card)), charts.thresholds(card, analysis.threshold_search)]
    return Section("What the ceilings allow", blocks)
