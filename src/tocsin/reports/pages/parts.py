"""What a page is made of. All text in these is plain: the template escapes it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

NOT_ESTIMABLE = "not estimable"
INTERVALS = "Small figures are 95% intervals from resampling patients."


@dataclass(frozen=True)
class Text:
    text: str
    is_warning: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


class Cell(NamedTuple):
    text: str
    aside: str = ""  # An interval, in smaller type.

    @property
    def on_one_line(self) -> str:
        return f"{self.text} ({self.aside})" if self.aside else self.text


@dataclass(frozen=True)
class RowGroup:
    title: str
    rows: Sequence[Sequence[Cell]]
    flag: str = ""  # A word that marks these rows apart.


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    groups: Sequence[RowGroup]
    is_number: Sequence[bool]
    caption: str = ""


@dataclass(frozen=True)
class Figure:
    svg: bytes
    caption: str


@dataclass(frozen=True)
class Chooser:
    """A slider over thresholds. Print and browsers without scripts leave it out, so a table must follow it."""

    points: Sequence[Mapping[str, Any]]  # As evaluation.workload gives them.
    start: int
    beds: int


Block = Text | Bullets | Table | Figure | Chooser


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]


@dataclass(frozen=True)
class Column:
    """A frame's column as a table shows it. `key_low` and `key_high`, or `key_sd`, are shown beside a number."""

    title: str
    key: str
    form: str = ""  # A format specification, or "p" for a p-value. Without one it is text.
    blank: str = NOT_ESTIMABLE
    words: Mapping[Any, str] = field(default_factory=dict)

    def cell(self, row: Mapping[str, Any]) -> Cell:
        value, low, high, spread = (row.get(self.key + suffix) for suffix in ("", "_low", "_high", "_sd"))
        if value is None:
            return Cell(self.blank)
        if not self.form:
            return Cell(self.words.get(value, str(value)))
        if low is not None and low == high:
            return Cell(self._number(value))  # Resampling cannot widen an all-or-nothing count, and is no surer for it.
        if low is not None:
            return Cell(self._number(value), f"{self._number(low)} to {self._number(high)}")
        return Cell(self._number(value), "" if spread is None else f"± {self._number(spread)}")

    def _number(self, value: Any) -> str:
        if self.form == "p":
            return "<0.001" if value < 0.001 else f"{value:.3f}"
        return format(value, self.form).replace("-", "\N{MINUS SIGN}")

    def text(self, row: Mapping[str, Any]) -> str:
        return self.cell(row).on_one_line


def rows_of(frame: pl.DataFrame, columns: Sequence[Column]) -> list[list[Cell]]:
    return [[column.cell(row) for column in columns] for row in frame.iter_rows(named=True)]


def table_of(groups: Iterable[RowGroup] | pl.DataFrame, columns: Sequence[Column], caption: str = "") -> Table:
    groups = [RowGroup("", rows_of(groups, columns))] if isinstance(groups, pl.DataFrame) else list(groups)
    return Table([column.title for column in columns], groups, [bool(column.form) for column in columns], caption)
