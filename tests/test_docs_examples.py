"""Runs the examples of each page in order. docs/development.md has the rules."""

import json
import re
import shlex
import shutil
import socket
import subprocess
from contextlib import ExitStack, nullcontext
from functools import cache
from pathlib import Path

import polars as pl
import pytest
import wards
from manual import PAGES, commands, tokens_of
from typer.testing import CliRunner

from tocsin import api
from tocsin.api.demonstration import write_specification
from tocsin.cli import serving
from tocsin.cli.commands import app
from tocsin.simulation import simulate_export, simulate_tables

NOT_RUN = re.compile(r"# Not run by the tests: \w")
HL7 = (
    "MSH|^~\\&|LAB|SIM|||202603010800||ORU^R01|1|P|2.5.1\rPID|1||p1\r"
    "OBX|1|NM|8867-4^^LN||88|/min|||||F|||202603010800\r"
)


def blocks_of(page):
    return [(token.info, token.content) for token in tokens_of(page) if token.type == "fence"]


@cache
def scores():
    return api.score(simulate_export(stays=60))


def write_tables(folder, stays=60, seed=0):
    folder.mkdir()
    for name, table in simulate_tables(stays, seed).items():
        table.write_csv(folder / f"{name}.csv")
    return folder


def write_database(path):
    token = api.create_token("feed", db=path)
    with api.serve(db=path, port=0, replay=True) as running:
        api.replay(write_tables(Path("replayed"), stays=2, seed=4), running.url, token=token)
        running.service.scorer.wait_until_current()


def write_vendors(path):
    scores().select("stay_id", "time", score="news2").write_csv(path)


def write_labels(path):
    simulate_export(stays=60).select(stay_id="patient_id", onset="sepsis_onset").unique().write_csv(path)


def write_resources(folder):
    folder.mkdir()
    (folder / "Observation.ndjson").write_text("\n".join(map(json.dumps, wards.vitals(wards.ILL, wards.START))))


def write_messages(folder):
    folder.mkdir()
    (folder / "feed.hl7").write_text(HL7)


# What a page may take for granted.
SAMPLES = {
    "export.csv": lambda path: simulate_export(stays=120).write_csv(path),
    **dict.fromkeys(["export", "DATA"], write_tables),
    **dict.fromkeys(["scores.csv", "ours.csv"], lambda path: scores().write_csv(path)),
    "scores.parquet": lambda path: scores().write_parquet(path),
    "vendor.csv": write_vendors,
    "labels.csv": write_labels,
    "codes.yaml": lambda path: path.write_text("names: {Puls: heart_rate}"),
    "tocsin.db": write_database,
    "bundle.json": lambda path: path.write_text(json.dumps(wards.bundle(wards.vitals(wards.ILL, wards.START)))),
    "bulk-export": write_resources,
    "cohort": lambda path: api.import_cohort(simulate_export(stays=60), path),
    "feed.hl7": lambda path: path.write_text(HL7),
    "messages": write_messages,
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


class Reader:
    """Does as a page says. tocsin's commands run in this process, which spares a start-up for each."""

    def __init__(self, monkeypatch, stack):
        self.monkeypatch, self.stack, self.names = monkeypatch, stack, {}
        self.ports = {"8000": free_port(), "2575": free_port()}

    def follow(self, language, code):
        if language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                self.type(re.sub("|".join(self.ports), lambda port: self.ports[port[0]], line))
        elif language == "python":
            self.provide(re.findall(r'(?<!Path)\("([\w.]+)"', code))
            exec(code, self.names)
        elif named := re.match(r"# ([\w-]+\.\w+)\n", code):
            Path(named[1]).write_text(code)

    def type(self, line):
        self.provide(re.findall(r"(?<!-o)(?<!--as) ([\w.-]+)", line.partition("#")[0].replace("tocsin export", "")))
        if exported := re.fullmatch(r"export (\w+)=\$\((tocsin .*)\)", line):
            self.monkeypatch.setenv(exported[1], self.command(exported[2]).strip())
        elif line.startswith("tocsin "):
            self.command(line)
        else:
            subprocess.run(["bash", "-ec", line], check=True)

    def provide(self, words):
        for name in words:
            if name in SAMPLES and not Path(name).exists():
                SAMPLES[name](Path(name))

    def command(self, line):
        arguments, serve = shlex.split(line, comments=True)[1:], api.serve
        if {"serve", "--serve"} & set(arguments):
            arguments += ["--port", self.ports["8000"]]
        with pytest.MonkeyPatch.context() as patch:
            # A service goes on until the page ends, as if in a terminal of its own.
            patch.setattr(serving, "wait_for_stop", lambda running: None)
            patch.setattr(api, "serve", lambda **options: nullcontext(self.stack.enter_context(serve(**options))))
            done = CliRunner().invoke(app, arguments, input="a simulated password\n", catch_exceptions=False)
        assert done.exit_code in ((0, 1) if arguments[0] == "audit" else (0,)), f"{line}\n{done.output}"
        self.fill_in(arguments)
        return done.stdout

    def fill_in(self, arguments):
        """The forms that a page leaves to people."""
        if "--init" in arguments:
            write_specification(Path(arguments[-1]))
        if "--review" in arguments:
            pl.read_csv(arguments[-1]).with_columns(reviewer_septic=pl.lit("no")).write_csv(arguments[-1])


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)])
def test_the_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TOCSIN_DB", raising=False)
    if page.endswith("deployment.md"):
        server = request.getfixturevalue("postgres")
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        server.run("createdb", "tocsin")
        shutil.unpack_archive(Path(__file__).with_name("fixtures") / "service-0002.tar.xz")
        server.run("psql", "tocsin", given=Path("postgresql.sql").read_bytes())
        Path("sqlite.db").rename("tocsin.db")
    with ExitStack() as stack:
        reader = Reader(monkeypatch, stack)
        for language, code in blocks_of(page):
            assert language, f"This block names no language, so it would go untested:\n{code}"
            if not NOT_RUN.match(code):
                reader.follow(language, code)


def test_examples_that_are_not_run_use_commands_and_options_that_exist():
    known = commands()
    codes = [code for page in PAGES for language, code in blocks_of(page) if NOT_RUN.match(code) or language == "ini"]
    lines = re.findall(r"(?:^|bin/)tocsin (.*)", "\n".join(codes).replace("\\\n", " "), re.MULTILINE)
    assert lines
    for line in lines:
        (name,) = (name for name in known if line.startswith(f"{name} "))
        used = {word for word in shlex.split(line, comments=True) if word.startswith("-")}
        assert used <= {spelling for spellings in known[name] for spelling in spellings}, line
