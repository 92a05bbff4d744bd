"""A section of a page, in a terminal."""

from tocsin.reports.pages.parts import Bullets, Section, Table, Text
from tocsin.reports.terminal import say, show_table


def show_section(section: Section) -> None:
    for block in section.blocks:
        if isinstance(block, Text):
            say(block.text)
        elif isinstance(block, Bullets):
            say(*(f"- {item}" for item in block.items))
        elif isinstance(block, Table):
            rows = ([cell.on_one_line for cell in row] for group in block.groups for row in group.rows)
            show_table(list(block.headers), rows, range(block.is_number.index(True), len(block.headers)))
