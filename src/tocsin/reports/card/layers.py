"""A section for each of the five layers."""

from dataclasses import replace

from tocsin.audit.calibration import Calibration
from tocsin.audit.card import Card, Layers
from tocsin.audit.discrimination import Discrimination
from tocsin.audit.periods import Periods
from tocsin.reports.card import charts
from tocsin.reports.card.comparisons import findings, gap_table
from tocsin.reports.card.errors import fairness_blocks, intersection_blocks
from tocsin.reports.card.tables import (
    AUROC,
    ECE,
    FALSE_ALARMS,
    GROUP,
    MISSED,
    STAYS,
    by_group,
    flat,
)
from tocsin.reports.pages.parts import INTERVALS, Block, Column, Section, Text


def layer_sections(card: Card, layers: Layers) -> list[Section]:
    return [
        Section("1. Telling sepsis apart", _discrimination(layers.layer_1_discriminative)),
        Section("2. Calibration", _calibration(card, layers.layer_2_calibration)),
        Section("3. Errors by group", fairness_blocks(card, layers.layer_3_group_fairness)),
        Section("4. Intersections", intersection_blocks(layers.layer_4_intersectional)),
        Section("5. Over time", _periods(layers.layer_5_temporal)),
    ]


def _discrimination(layer: Discrimination) -> list[Block]:
    blocks = [
        Text(
            "AUROC is the chance that a septic case scores above one that is not: 0.5 is a coin toss, and 1 is perfect."
        ),
        findings(layer),
        *by_group(map(flat, layer.groups), [GROUP, STAYS, AUROC]),
    ]
    if layer.sites:
        blocks += by_group(map(flat, layer.sites), [GROUP, STAYS, AUROC, MISSED, FALSE_ALARMS, ECE])
        blocks += gap_table("Spread over", layer.site_spread)
    else:
        blocks.append(Text(f"The spread over sites is not estimable: {layer.not_estimable['site_spread']}."))
    if not (index := layer.sci_detail):
        return [*blocks, Text(f"The spurious correlation index is not estimable: {layer.not_estimable['sci']}.")]
    meaning = (
        f"The spurious correlation index is {index.index:.2f}. Near 0, what predicts sepsis in this data has the same "
        "mean at every site; near 1, it does not, and a model may have learned the site. It cannot see a measurement "
        "whose mean is the same but whose meaning differs. Measurements that depend on the site: "
    )
    return [*blocks, Text(f"{meaning}{', '.join(index.site_dependent_features) or 'none'}.", index.is_high)]


def _calibration(card: Card, layer: Calibration) -> list[Block]:
    if layer.groups[0].ece is None:
        return [Text(f"Not estimable: {layer.groups[0].not_estimable['ece']}.")]
    columns = [
        *(GROUP, Column("Hours" if card.is_hourly else "Stays", "n", ","), ECE),
        Column("The same, bins of equal count", "ece_equal_count", ".4f"),
        *(Column("Intercept", "intercept", "z.2f"), Column("Slope", "slope", ".2f")),
        *([Column("Ceiling", "verdict", blank="")] if layer.calibration_threshold_specified else []),
    ]
    over = {(check.column, check.group): "BREACH" for check in card.breaches if check.metric == "ece"}
    caption = (
        "The error is the mean distance of risk from outcome over ten bins. The ideal intercept is 0, and slope 1. "
        f"{INTERVALS}"
    )
    return [
        Text(f"Whether a risk of 10% is followed by sepsis one time in ten. {layer.note}"),
        findings(layer),
        *by_group((flat(each, verdict=over.get((each.column, each.group))) for each in layer.groups), columns, caption),
        *gap_table("Gap by", layer.ece_difference),
        charts.reliability(layer.groups[1:] or layer.groups),
    ]


def _periods(layer: Periods) -> list[Block]:
    if not layer.quartiles:
        return [Text(layer.interpretation)]
    rows = (flat(each, months=" to ".join(layer.quartile_months.get(each.group, ()))) for each in layer.quartiles)
    months = [Column("Arrivals", "months")] if layer.quartile_months else []
    spread = replace(AUROC, key="delta").text(flat(layer))
    return [
        Text(f"{layer.interpretation} The spread in AUROC, from the highest period to the lowest: {spread}."),
        *([findings(layer)] if layer.findings else []),
        *by_group(rows, [GROUP, *months, STAYS, AUROC, MISSED, FALSE_ALARMS]),
    ]
