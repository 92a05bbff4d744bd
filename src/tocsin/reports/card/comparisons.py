"""A layer's findings, and its gaps between groups."""

from collections.abc import Sequence
from dataclasses import replace

from tocsin.audit.figures import Gap
from tocsin.audit.findings import MIN_PATIENTS, Tested, heading
from tocsin.reports.card.tables import (
    BY_METRIC,
    counted,
    flat,
)
from tocsin.reports.pages.parts import Block, Bullets, Cell, RowGroup, Table, Text


def findings(layer: Tested) -> Block:
    if layer.findings:
        return Bullets([finding.text for finding in layer.findings])
    if layer.comparisons:
        return Text(
            f"Ceilings aside, {counted(layer.comparisons, 'comparison')} found nothing both large and beyond chance."
        )
    return Text(
        f"Nothing could be tested here. A test takes an estimable figure with {MIN_PATIENTS} patients behind it."
    )


def gap_table(lead: str, gaps: Sequence[Gap]) -> list[Block]:
    rows = [
        [
            Cell(heading(gap.column)),
            Cell(BY_METRIC[gap.metric].title),
            replace(BY_METRIC[gap.metric], key="gap").cell(flat(gap)),
        ]
        for gap in gaps
    ]
    caption = (
        "The highest group's figure less the lowest's. Chance alone makes some gap, and with a group of only a few "
        "patients, more than the interval shows."
    )
    return [Table([lead, "In", "Gap"], [RowGroup("", rows)], [False, False, True], caption)] if gaps else []
