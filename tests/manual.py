"""The pages of the manual, and the commands that they describe."""

from pathlib import Path

import typer
from markdown_it import MarkdownIt

from tocsin.cli.commands import app

ROOT = Path(__file__).parents[1]
PAGES = sorted(str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(text_of(page))


def commands(group=None, prefix=""):
    """Each one's options, under a name such as "token create"."""
    found = {}
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            found |= commands(command, f"{prefix}{name} ")
        else:
            found[prefix + name] = [each.opts for each in command.params if each.opts[0].startswith("-")]
    return found
