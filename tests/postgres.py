"""A real PostgreSQL server in a folder of its own, reached through a socket in that folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest


class Postgres:
    def __init__(self, programs, folder):
        self._programs, self._folder, self._numbers = programs, folder, count(1)
        # PostgreSQL will not run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        # What points any client at this server.
        self.environment = {"PGHOST": folder, "PGUSER": "tocsin", "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
        self.run("initdb", "--no-sync", "--auth=trust", "--username=tocsin", "--encoding=UTF8", "data")

    def start(self):
        options = f"-c listen_addresses='' -k {self._folder}"
        self.run("pg_ctl", "start", "--wait", "--pgdata=data", "--log=log", f"--options={options}")

    def crash(self):
        self.run("pg_ctl", "stop", "--wait", "--pgdata=data", "--mode=immediate")

    def new_database(self):
        name = f"test{next(self._numbers)}"
        self.run("createdb", name)
        return f"postgresql://tocsin@/{name}?host={self._folder}"

    def run(self, program, *arguments, given=b""):
        command = [self._programs / program, *arguments]
        environment = os.environ | self.environment
        return subprocess.check_output(command, cwd=self._folder, user=self._user, env=environment, input=given)


@contextmanager
def running_postgres():
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs PostgreSQL's initdb")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(initdb).resolve().parent, folder)
        server.start()
        try:
            yield server
        finally:
            server.crash()
