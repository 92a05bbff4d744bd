"""Charts as SVG. Series differ in line and marker as well as in colour, for print and for colour-blind readers."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib
import matplotlib.figure
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from tocsin.errors import printable
from tocsin.reports.pages.parts import Figure

# Okabe and Ito's palette, without its yellow.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#6b7480"
_COLOURS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", GREY)
_LINES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_MARKERS = "os^Dv<>P"

_STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ee",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "svg.hashsalt": "tocsin",  # The same chart gives the same bytes.
    "text.parse_math": False,  # A name with dollar signs is still a name.
}


class Chart:
    def __init__(self, figure: matplotlib.figure.Figure, panels: list[Axes]) -> None:
        self._figure, self.panels, self.axes = figure, panels, panels[0]

    def finish(self, caption: str) -> Figure:
        """With one legend for all the panels."""
        named = {
            name: mark for axes in self.panels for mark, name in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        if len(named) > 1:
            # In inches: a line and its gaps, and then each letter.
            fitting = int(self._figure.get_figwidth() / (0.8 + 0.07 * max(map(len, named))))
            self._figure.legend(
                named.values(), named.keys(), loc="outside upper center", ncols=max(fitting, 1), handlelength=3
            )
        drawn = io.BytesIO()
        self._figure.savefig(
            drawn, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None}
        )
        return Figure(drawn.getvalue(), caption)


@contextmanager
def chart(width: float = 6.5, height: float = 3.6, columns: int = 1, rows: int = 1, **sharing: bool) -> Iterator[Chart]:
    """The size is in inches."""
    with matplotlib.rc_context(_STYLE):
        figure = matplotlib.figure.Figure((width, height))
        yield Chart(figure, list(figure.subplots(rows, columns, squeeze=False, **sharing).flat))  # type: ignore[call-overload]


def styles(with_markers: bool) -> Iterator[dict[str, Any]]:
    for colour, line, marker in zip(cycle(_COLOURS), cycle(_LINES), cycle(_MARKERS)):
        yield {"color": colour, "linestyle": line, "marker": marker if with_markers else "", "markersize": 4.5}


def draw_lines(
    axes: Axes, frame: pl.DataFrame, x: str, y: str, by: str | None = None, with_markers: bool = True
) -> None:
    """A line for each value of `by`, with a band where the frame has `y_low` and `y_high`."""
    series = frame.partition_by(by, as_dict=True) if by else {("",): frame}
    for ((name,), rows), style in zip(series.items(), styles(with_markers), strict=False):
        axes.plot(rows[x].to_numpy(), rows[y].to_numpy(), label=label(name), **style)
        if f"{y}_low" in rows:
            low, high = (rows[f"{y}_{end}"].cast(pl.Float64).to_numpy() for end in ("low", "high"))
            axes.fill_between(rows[x].to_numpy(), low, high, color=style["color"], alpha=0.12, linewidth=0)


def draw_dots(axes: Axes, frame: pl.DataFrame, name: str, value: str, by: str | None = None) -> None:
    """A row for each `name`, with a dot and its interval for each value of `by`."""
    names = frame[name].unique(maintain_order=True).to_list()
    series = frame.partition_by(by, as_dict=True) if by else {("",): frame}
    for at, (((title,), rows), style) in enumerate(zip(series.items(), styles(True), strict=False)):
        heights = np.array([names.index(each) for each in rows[name]]) + (at - (len(series) - 1) / 2) * 0.22
        style["linestyle"] = ""
        axes.plot(rows[value].cast(pl.Float64).to_numpy(), heights, label=label(title), **style)
        if f"{value}_low" in rows:
            low, high = (rows[f"{value}_{end}"].cast(pl.Float64).to_numpy() for end in ("low", "high"))
            axes.hlines(heights, low, high, color=style["color"], linewidth=1.2)
    axes.set_yticks(range(len(names)), [label(each) for each in names])
    axes.set_ylim(len(names) - 0.4, -0.6)


def in_percent(axes: Axes, which: str) -> None:
    for axis in which:
        getattr(axes, f"{axis}axis").set_major_formatter(FuncFormatter(lambda share, _: f"{share * 100:g}%"))


def label(name: object) -> str:
    """Short enough for a chart, and without the leading underscore that would hide it from a legend."""
    text = printable(str(name)).replace("\n", " ").lstrip("_")
    return text if len(text) <= 48 else text[:47] + "…"
