"""Layers 3 and 4: the errors in each group, and in each two crossed."""

from dataclasses import replace

from tocsin.audit.card import Card
from tocsin.audit.fairness import Fairness, GroupErrors
from tocsin.audit.findings import heading
from tocsin.audit.intersections import CrossedCell, Intersections
from tocsin.reports.card.comparisons import findings, gap_table
from tocsin.reports.card.tables import (
    BY_METRIC,
    FALSE_ALARMS,
    GROUP,
    MISSED,
    STAYS,
    by_group,
    flat,
    meanings,
)
from tocsin.reports.pages.parts import INTERVALS, Block, Column, Text

_WORDS = {"fnr": "missed", "fpr": "false alarms"}


def fairness_blocks(card: Card, layer: Fairness) -> list[Block]:
    close = {(check.column, check.group) for check in card.uncertain if check.metric in _WORDS}
    rows = [flat(each, verdict=_against_ceilings(each, (each.column, each.group) in close)) for each in layer.groups]
    rates = [
        GROUP,
        MISSED,
        FALSE_ALARMS,
        Column("No answer", "abstention", ".1%"),
        Column("Against the ceilings", "verdict"),
    ]
    counts = [
        *(
            Column(name, key, ",")
            for key, name in {"tp": "Caught", "fn": "Missed", "fp": "False alarm", "tn": "Rightly quiet"}.items()
        ),
        *(BY_METRIC["alert_rate"], Column("Alerts that were right (PPV)", "ppv", ".1%")),
    ]
    no_answer = (
        "No answer is the share of scores that were indeterminate. They raise no alert, so sepsis in them counts as "
        "missed."
    )
    return [
        Text(f"{meanings(card)} A ceiling is judged by the estimate, however small the group."),
        findings(layer),
        *by_group(rows, rates, f"{no_answer} {INTERVALS}"),
        *by_group(rows, [GROUP, *counts], f"Counts are of {card.unit}s."),
        *gap_table(f"{heading(card.fairness_criterion)}: gap by", layer.criterion_gaps),
    ]


def _against_ceilings(group: GroupErrors, is_close: bool) -> str:
    margins, violations = (group.fnr_margin, group.fpr_margin), (group.fnr_violation, group.fpr_violation)
    over = [
        f"{word} by {margin * 100:.1f} points" for word, margin in zip(_WORDS.values(), margins, strict=True) if margin
    ]
    unchecked = [
        f"{word} not checked" for word, found in zip(_WORDS.values(), violations, strict=True) if found is None
    ]
    within = "within, but that could be chance" if is_close else "within"
    return "; ".join([*([f"OVER: {', '.join(over)}"] if over else []), *unchecked]) or within


def intersection_blocks(layer: Intersections) -> list[Block]:
    if not layer.cells:
        return [Text(layer.note)]
    rates = [replace(column, blank="\N{EN DASH}") for column in (MISSED, FALSE_ALARMS)]
    rows = (flat(cell, remark=_remark(cell), not_estimable={}) for cell in layer.cells)
    caption = f"The ceilings bind whole groups, so a cell over one is not counted as a breach. {INTERVALS}"
    return [
        Text(f"A score can look fair for each group and still fail those who belong to two. {layer.note}"),
        findings(layer),
        *by_group(rows, [GROUP, STAYS, *rates, Column("Remark", "remark")], caption),
    ]


def _remark(cell: CrossedCell) -> str:
    if cell.underpowered:
        return "underpowered"
    over = (
        [f"over the ceiling: {', '.join(_WORDS[metric] for metric in cell.above_ceiling)}"]
        if cell.above_ceiling
        else []
    )
    return "; ".join([*over, *(f"not estimable: {reason}" for reason in cell.not_estimable.values())])
