"""The card's charts. Each shows figures that a table also holds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from tocsin.audit.calibration import GroupCalibration
from tocsin.audit.card import Card
from tocsin.audit.fairness import GroupErrors
from tocsin.audit.findings import heading, title
from tocsin.audit.impossibility import Frontier, ThresholdSearch, implied_fpr
from tocsin.audit.intersections import UNDERPOWERED_BELOW
from tocsin.reports.card.tables import FALSE_ALARMS, MISSED, flat
from tocsin.reports.pages.charts import GREY, ORANGE, Chart, chart, draw_dots, in_percent, label, styles
from tocsin.reports.pages.parts import Figure

# More lines than this cannot be told apart, so a chart keeps the largest groups.
_MOST_LINES = 6
_MOST_ROWS = 40
_COLUMNS = 3


def error_rates(card: Card, groups: Sequence[GroupErrors]) -> Figure:
    shown = [group for group in groups if group.n >= sorted(each.n for each in groups)[-_MOST_ROWS:][0]]
    ends = {f"{rate}{end}": pl.Float64 for rate in ("fnr", "fpr") for end in ("", "_low", "_high")}
    rows = pl.DataFrame(
        [flat(each, name=title(each.column, each.group)) for each in shown], {"name": pl.String, **ends}
    )
    with chart(8, 1 + 0.24 * len(shown), columns=2, sharey=True) as drawn:
        for axes, rate in zip(drawn.panels, (MISSED, FALSE_ALARMS), strict=True):
            draw_dots(axes, rows, "name", rate.key)
            axes.axvline(card.specification.ceilings[rate.key], color=ORANGE, linestyle="--")
            axes.set(xlabel=rate.title, xlim=(0, None))
            in_percent(axes, "x")
        which = "Each group" if len(shown) == len(groups) else "The largest groups"
        return drawn.finish(f"{which}, with 95% intervals. A dot to the right of the dashed ceiling is a breach.")


def reliability(groups: Sequence[GroupCalibration]) -> Figure:
    columns = list(dict.fromkeys(group.column for group in groups))
    with _panels(columns) as drawn:
        for axes, column in zip(drawn.panels, columns, strict=False):
            own = [group for group in groups if group.column == column]
            own = [group for group in own if group.stays >= UNDERPOWERED_BELOW] or own
            for group, style in zip(sorted(own, key=lambda group: -group.n)[:_MOST_LINES], styles(True), strict=False):
                bins = group.reliability_equal_count
                axes.plot(
                    [each.mean_risk for each in bins],
                    [each.observed for each in bins],
                    label=label(group.group),
                    **style,
                )
            axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
            _finish(axes, "Risk given", "Share that was septic")
        return drawn.finish(
            "Ten bins of equal count, for the larger groups. On the thin diagonal a risk "
            "means what it says; above it, risks are too low."
        )


def frontiers(card: Card, found: Sequence[Frontier]) -> Figure:
    with _panels([frontier.column for frontier in found]) as drawn:
        for axes, frontier in zip(drawn.panels, found, strict=False):
            ppv = frontier.lowest_common_ppv or 1
            rates = sorted(
                ((each.base_rate or 0, each.group) for each in frontier.groups if each.fpr_at_common_ppv is not None),
                reverse=True,
            )
            for (rate, group), style in zip([*rates[:-1][: _MOST_LINES - 1], rates[-1]], styles(False), strict=False):
                axes.plot([0, 1], [implied_fpr(rate, ppv, 0), 0], label=label(group), **style)
            axes.fill_between([0, card.acceptable_fnr], card.acceptable_fpr, color=GREY, alpha=0.25, linewidth=0)
            axes.set_title(label(f"{heading(frontier.column)}, at PPV {ppv:.1%}"))
            _finish(axes, MISSED.title, FALSE_ALARMS.title)
        return drawn.finish(
            "A group with that PPV must lie on its own line. The grey box is what the ceilings allow. At any lower "
            "PPV, the top line misses the box."
        )


def thresholds(card: Card, search: ThresholdSearch) -> Figure:
    with chart(5, 3.4) as drawn:
        points = np.array([(each.worst_fnr, each.worst_fpr) for each in search.curve])
        drawn.axes.plot(*points.T, **next(styles(len(points) < 30)))
        drawn.axes.fill_between([0, card.acceptable_fnr], card.acceptable_fpr, color=GREY, alpha=0.25, linewidth=0)
        drawn.axes.set(
            xlabel="Missed, in the worst group",
            ylabel="False alarms, in the worst group",
            xlim=(0, 1.01),
            ylim=(0, 1.01),
        )
        in_percent(drawn.axes, "xy")
        return drawn.finish("The score over its thresholds. It meets both ceilings where the line enters the grey box.")


@contextmanager
def _panels(columns: Sequence[str]) -> Iterator[Chart]:
    across, down = min(len(columns), _COLUMNS), -(-len(columns) // _COLUMNS)
    with chart(min(4.2 * across, 9.6), 4 * down, columns=across, rows=down) as drawn:
        for axes, column in zip(drawn.panels, columns, strict=False):
            axes.set_title(label(heading(column)))
        for axes in drawn.panels[len(columns) :]:
            axes.set_visible(False)
        yield drawn


def _finish(axes: Axes, x: str, y: str) -> None:
    """Each panel has its own groups, so it gets its own legend in place of the shared one."""
    axes.set(xlabel=x, ylabel=y, xlim=(0, None), ylim=(0, None))
    in_percent(axes, "xy")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(fontsize=8, handlelength=3, loc="upper left", bbox_to_anchor=(0, -0.22), borderaxespad=0)
    for line in axes.lines:
        line.set_label("_")
