"""The references name all that there is, and the links between pages hold."""

import inspect
import re
from annotationlib import Format
from itertools import pairwise

import pytest
import wards
import yaml
from manual import PAGES, ROOT, commands, text_of, tokens_of

from tocsin import __version__, api
from tocsin.clinical.sepsis.definition import DEFINITIONS
from tocsin.cohort.tables import SCHEMAS
from tocsin.service.options import Config, Options
from tocsin.service.web.app import make_app
from tocsin.simulation import simulate_tables
from tocsin.sources import ReadOptions
from tocsin.store.tables import METADATA

OPTION = r"(?<![\w-])--?[a-z][a-z0-9-]*"


def quoted_words(text):
    return {word for quoted in re.findall(r"`([^`\n]+)`", text) for word in re.findall(r"[\w-]+", quoted)}


def test_each_command_is_listed_with_exactly_its_options():
    rows = text_of("docs/commands.md").splitlines()
    for name, options in commands().items():
        (row,) = (row for row in rows if re.match(rf"\| `{name}[ `]", row))
        groups = tuple(f"| {group} |" for group in re.findall(r"\*\w+\*", row))
        written = " ".join([row, *(shared for shared in rows if shared.startswith(groups))])
        listed = {"--output" if option == "-o" else option for option in re.findall(OPTION, written)}
        assert listed == {spellings[0] for spellings in options}, name


def test_each_public_function_is_listed_with_exactly_its_parameters():
    text = text_of("docs/python.md")
    for name in api.__all__:
        if inspect.isfunction(public := getattr(api, name)):
            (written,) = re.findall(rf"`{name}\((.*?)\)`", text)
            parameters = inspect.signature(public, annotation_format=Format.STRING).parameters
            assert re.findall(r"\w+", written) == list(parameters), name
    assert {*api.__all__, *ReadOptions.__optional_keys__} <= quoted_words(text)


def test_each_definition_column_and_table_is_described(tmp_path):
    assert set(DEFINITIONS) <= quoted_words(text_of("docs/labels.md"))
    assert set(METADATA.tables) <= quoted_words(text_of("docs/service/database.md"))
    for name, table in simulate_tables(stays=12, seed=4).items():
        table.write_csv(tmp_path / f"{name}.csv")
    columns = {*api.score(tmp_path).columns, *(column for schema in SCHEMAS.values() for column in schema)}
    assert {*SCHEMAS, *columns} <= quoted_words(text_of("docs/formats.md"))


def test_each_route_and_setting_of_the_service_is_described(tmp_path):
    text = " ".join(text_of(page) for page in PAGES if "service" in page)
    with wards.running_ward(tmp_path / "service.db", "news2") as ward:
        paths = make_app(ward.service, Options()).openapi()["paths"]
    # These are reached only from a page's own links and forms.
    public = [path for path in paths if not re.match(r"/sign-|/admin/(\w+/|unit$|baseline)", path)]
    missing = [path for path in public if not re.search(re.sub(r"\{.*?\}", r"[^/`]+", path) + "[`?]", text)]
    assert len(public) > 15
    assert not missing
    schema = Config.model_json_schema()
    settings = {name for section in [schema, *schema["$defs"].values()] for name in section.get("properties", {})}
    assert not [name for name in settings if name not in text]


def anchors(page):
    headings = (after.content for token, after in pairwise(tokens_of(page)) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    inline = (child for token in tokens_of(page) for child in token.children or [])
    for link in filter(None, (child.attrs.get("href") or child.attrs.get("src") for child in inline)):
        if "://" not in link:
            file, _, anchor = link.partition("#")
            target = (ROOT / page).parent / file if file else ROOT / page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_changelog_and_the_citation_are_of_this_version():
    assert f"## {__version__}" in text_of("CHANGELOG.md")
    assert yaml.safe_load(text_of("CITATION.cff"))["version"] == __version__
