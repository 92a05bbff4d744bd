"""A page as Markdown. It has no charts: the tables hold their figures."""

import re
from collections.abc import Iterable

from tocsin import __version__
from tocsin.errors import printable
from tocsin.reports.evaluation import NOT_A_DEVICE
from tocsin.reports.pages.parts import Block, Bullets, Cell, Page, Table, Text

# What could start markup, HTML, mathematics or an automatic link. An underscore inside a word starts nothing.
_ACTIVE = re.compile(r"[\\`*\[\]<>|&#~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=[Ww]{3})\.|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)])(?=\s|$)")


def as_markdown(page: Page) -> str:
    parts = [f"# {_text(page.title)}", _text(page.subtitle)]
    for section in page.sections:
        parts += [f"## {_text(section.title)}", *map(_block, section.blocks)]
    return "\n\n".join([*filter(None, parts), "---", f"{NOT_A_DEVICE} Version {__version__}."]) + "\n"


def _text(text: str) -> str:
    one_line = " ".join(printable(text).split())
    return _NUMBERED.sub(r"\1\\\2", _ACTIVE.sub(r"\\\g<0>", one_line))


def _block(block: Block) -> str:
    if isinstance(block, Text):
        return f"> {_text(block.text)}" if block.is_warning else _text(block.text)
    if isinstance(block, Bullets):
        return "\n".join(f"- {_text(item)}" for item in block.items)
    return _table(block) if isinstance(block, Table) else ""


def _table(table: Table) -> str:
    lines = [_row(map(_text, table.headers)), _row("--:" if is_number else "---" for is_number in table.is_number)]
    for group in table.groups:
        if group.title:
            title = f"**{_text(group.title)}**" + (f" ({_text(group.flag)})" if group.flag else "")
            lines.append(_row([title, *[""] * (len(table.headers) - 1)]))
        lines += [_row(map(_cell, row)) for row in group.rows]
    return "\n".join([*lines, *(["", _text(table.caption)] if table.caption else [])])


def _cell(cell: Cell) -> str:
    return _text(cell.on_one_line)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
