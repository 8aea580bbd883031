"""Runs a real PostgreSQL server of the tests' own, on a free loopback port. The benchmark uses this too."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg

PASSWORD = "p@ss word"
_names = count()


def programs():
    """Gives the folder of the server's programs. Debian keeps them off PATH."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    return next((Path(one).resolve().parent for one in found if one), None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, folder, settings):
        self.folder, self.port, self.settings = folder, free_port(), settings
        self.owner = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it refuses root
        (folder / "password").write_text(PASSWORD)
        if self.owner:
            shutil.chown(folder, self.owner)
        self._run("initdb", "-NU", "gisnn", "-E", "UTF8", "--no-locale", "-A", "scram-sha-256", "--pwfile=password")
        self.control("start")

    def control(self, action):
        options = f"-p {self.port} -h 127.0.0.1 -k '' {self.settings}"
        self._run("pg_ctl", action, "-w", "-m", "immediate", "-l", "log", "-o", options)

    def url(self, name):
        return f"postgresql://gisnn:p%40ss%20word@127.0.0.1:{self.port}/{name}"

    @contextmanager
    def database(self, options=""):
        name = f"workspace{next(_names)}"
        self._execute(f"CREATE DATABASE {name} {options}")
        yield self.url(name)
        self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.owner, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def running(settings=""):
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), settings)
        try:
            yield server
        finally:
            server.control("stop")
