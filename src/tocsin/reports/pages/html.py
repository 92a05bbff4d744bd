"""A page as one HTML file that asks for nothing else."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

import jinja2

from tocsin import __version__
from tocsin.reports.evaluation import NOT_A_DEVICE
from tocsin.reports.pages.parts import Chooser, Page

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
)
_TEMPLATES.filters["kind"] = lambda block: type(block).__name__.lower()
_TEMPLATES.filters["base64"] = lambda content: b64encode(content).decode()


def as_html(page: Page) -> str:
    """The page's policy lets no script run but the one with this digest."""
    has_chooser = any(isinstance(block, Chooser) for section in page.sections for block in section.blocks)
    script = (files(__package__) / "templates" / "chooser.js").read_text("utf-8") if has_chooser else ""
    return _TEMPLATES.get_template("page.html").render(
        page=page,
        script=script,
        digest=sha256(script.encode()).digest(),
        footer=f"{NOT_A_DEVICE} Version {__version__}.",
    )
