"""A page as one HTML file that asks for nothing else."""

from base64 import b64encode

import jinja2

from tocsin import __version__
from tocsin.reports.evaluation import NOT_A_DEVICE
from tocsin.reports.pages.parts import Page

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
)
_TEMPLATES.filters["kind"] = lambda block: type(block).__name__.lower()
_TEMPLATES.filters["base64"] = lambda content: b64encode(content).decode()


def as_html(page: Page) -> str:
    return _TEMPLATES.get_template("page.html").render(page=page, footer=f"{NOT_A_DEVICE} Version {__version__}.")
