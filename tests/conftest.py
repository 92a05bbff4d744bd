import gc
import os
import shutil
import subprocess
import sys
import tarfile
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from postgres import running_postgres

from tocsin import api

gc.set_threshold(200_000)  # As the commands do.

settings.register_profile(
    "quick", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

OPEN_DATA = Path(os.environ.get("TOCSIN_DATA", Path(__file__).parents[2] / "shared" / "data")).resolve()


def open_data(name):
    path = OPEN_DATA / name
    if not path.exists():
        # In CI, missing data would hide every test that needs it.
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name} in TOCSIN_DATA")
    return path


@pytest.fixture(scope="session")
def challenge_archives():
    return open_data("physionet-2019")


@pytest.fixture(scope="session")
def composer_scores():
    return open_data("composer-scores") / "scores.csv"


@pytest.fixture(scope="session")
def challenge_folder(challenge_archives, tmp_path_factory):
    """A thousand real stays from each hospital, in nested folders."""
    folder = tmp_path_factory.mktemp("challenge")
    for archive in sorted(challenge_archives.glob("*.tar.xz")):
        with tarfile.open(archive) as tar:
            tar.extractall(folder, islice(tar, 1001), filter="data")
    return folder


@pytest.fixture(scope="session")
def challenge_cohort(challenge_folder, tmp_path_factory):
    return api.import_cohort(challenge_folder, tmp_path_factory.mktemp("imported") / "cohort")


@pytest.fixture(scope="session")
def whole_challenge_scores(challenge_archives):
    return api.score(challenge_archives)


@pytest.fixture(scope="session")
def trained(challenge_cohort):
    return api.train(challenge_cohort)


@pytest.fixture(scope="session")
def trained_for_challenge(challenge_cohort):
    return api.train(challenge_cohort, preset="challenge")


@pytest.fixture(scope="session")
def trained_composer(challenge_cohort):
    return api.train(challenge_cohort, model="composer")


@pytest.fixture(scope="session")
def trained_insight(challenge_cohort):
    return api.train(challenge_cohort, model="insight", horizon=2)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser):
    """Opens an HTML file at laptop size, and fails the test if the page asks for anything or has an error."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 800}, offline=True), []

    def open_page(path):
        page = context.new_page()
        page.on("request", lambda asked: asked.url == path.as_uri() or faults.append(asked.url[:80]))
        page.on("console", lambda message: message.type != "error" or faults.append(message.text))
        page.on("pageerror", faults.append)
        page.goto(path.as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 100)")
        assert page.evaluate(
            "[...document.querySelectorAll('html, .table')].every(e => e.scrollWidth <= e.clientWidth)"
        )
        return page

    yield open_page
    context.close()
    assert not faults


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'service.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def write(tmp_path):
    def write(content, name="export.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def tocsin(tmp_path):
    """Runs the real command in a folder of its own."""

    def run(*arguments):
        command = [sys.executable, "-m", "tocsin", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


@pytest.fixture(scope="session")
def data():
    """Gives the path of an open data set by its folder's name."""
    return open_data


@pytest.fixture
def in_pieces(monkeypatch):
    """An export is read as a huge one would be: a row or two at a time, a patient to a bucket, and through the disk."""
    monkeypatch.setattr("tocsin.sources.csv_text.BATCH_CHARACTERS", 1)
    monkeypatch.setattr("tocsin.sources.tables.BATCH_CELLS", 1)
    monkeypatch.setattr("tocsin.sources.export.buckets.BUCKET_SIZE", 1)
    monkeypatch.setattr("tocsin.sources.pieces.HELD_BYTES", 0)
