import json
import os
import sys
import tempfile
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from db.data.datasets import dataset_named
from db.importing import import_dialogues
from db.workspace.store import Store
from tests.browser.driving import Server
from tests.browser.reusing import ReusedServer
from tests.chromium import browser, kept_page, new_page, page  # noqa: F401
from tests.forking import Forked, command
from tests.postgresql import programs, running
from tests.templates import copy_file, filled, template
from tests.toy import toy_dialogues
from workflows.data.transfer import add_sample
from workflows.models.training import train_run

ROOT = Path(__file__).parents[1]

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the models are tiny, and servers and browsers want the other cores
_HOME = tempfile.TemporaryDirectory(prefix="gisnn-config-")  # for allowances to call outside models; it goes at exit
os.environ["XDG_CONFIG_HOME"] = _HOME.name
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("GISNN_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("GISNN_CORPORA does not name a folder of real corpora")
    return Path(folder)


def pytest_addoption(parser):
    parser.addoption("--both-databases", action="store_true", help="run nearly every test on PostgreSQL as well")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda test: not test.get_closest_marker("long"))


def pytest_generate_tests(metafunc):
    """Runs a test that has a workspace on SQLite, unless it is marked `both_databases` or `only_on` another."""
    if "workspace" not in metafunc.fixturenames:
        return
    test = metafunc.definition
    both = test.get_closest_marker("both_databases")
    both = both or (metafunc.config.getoption("both_databases") and "browser" not in metafunc.fixturenames)
    only = test.get_closest_marker("only_on")
    databases = only.args if only else ["sqlite", "postgresql"] if both else ["sqlite"]
    metafunc.parametrize("workspace", databases, indirect=True)


@pytest.fixture(scope="session")
def postgresql():
    if not programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL's initdb is not on PATH")
    with running("-c fsync=off") as server:
        yield server


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    """Keeps every test away from the user's workspace, backups and cache."""
    monkeypatch.setenv("GISNN_DB", str(tmp_path / "workspace.db"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture(autouse=True)
def _own_main(monkeypatch):
    """Puts back the main module, which Streamlit's AppTest replaces and which each new process would run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def migrated_database(postgresql):
    """Gives the name of a PostgreSQL database that holds an empty workspace."""
    with postgresql.database() as url:
        Store(url).close()
        yield url.rpartition("/")[2]


@pytest.fixture
def workspace(request, _own_folders, tmp_path_factory, monkeypatch):
    """Gives the place of the test's workspace. GISNN_DB names it, and `store`, `toy`, `trained` and `sample` open it.

    For a test that uses one of those it already has its tables, since migrating takes longer than most tests.
    """
    migrated = "store" in request.fixturenames
    if request.param == "sqlite":
        if migrated:
            copy_file(template(tmp_path_factory, "empty", lambda store: None), os.environ["GISNN_DB"])
        yield os.environ["GISNN_DB"]
        return
    options = f"TEMPLATE {request.getfixturevalue('migrated_database')}" if migrated else ""
    with request.getfixturevalue("postgresql").database(options) as url:
        monkeypatch.setenv("GISNN_DB", url)
        yield url


@pytest.fixture
def store(workspace):
    with closing(Store(workspace)) as opened:
        yield opened


def _add_toy(store):
    import_dialogues(store, "default", [("toy", toy_dialogues())])
    return dataset_named(store, "default")


@pytest.fixture
def toy(store):
    return _add_toy(store)


@pytest.fixture(scope="session")
def trained_template(tmp_path_factory):
    return template(tmp_path_factory, "trained", lambda store: train_run(_add_toy(store)))


@pytest.fixture(scope="session")
def sample_template(tmp_path_factory):
    def fill(store):
        add_sample(store)
        train_run(dataset_named(store, "sample"))

    return template(tmp_path_factory, "sample", fill)


@pytest.fixture
def trained(trained_template, store):
    """Gives the toy dataset with a run of the default model."""
    return filled(store, trained_template, "default")


@pytest.fixture
def sample(sample_template, store):
    """Gives the built-in dataset with a run of the default model."""
    return filled(store, sample_template, "sample")


@pytest.fixture(scope="session")
def reused_server(tmp_path_factory):
    """Gives a function that has this worker's one server serve a workspace."""
    server = None

    def serving(workspace):
        nonlocal server
        server = server or ReusedServer(workspace, folder=tmp_path_factory.mktemp("server"))
        server.use(workspace)
        return server

    yield serving
    if server:
        server.kill()


@pytest.fixture
def serve(workspace, reused_server, tmp_path):
    """Serves the test's workspace, from a cold start if a command is given. The log must end with no traceback."""
    with ExitStack() as servers:

        def start(command=None):
            server = Server(workspace, command, tmp_path) if command else reused_server(workspace)
            servers.callback(server.finish)
            return server

        yield start


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def lines(self):
        assert self.code == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def gisnn(monkeypatch, capfd):
    """Runs a command in this process, through the real entry point."""
    import cli

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gisnn", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as exit:
            cli.main()
        out, err = capfd.readouterr()
        code = exit.value.code
        return Outcome(1, out, err + code) if isinstance(code, str) else Outcome(code or 0, out, err)

    return run


@pytest.fixture
def gisnn_process(tmp_path):
    """Starts a command as a process of its own."""
    started = []

    def start(*arguments):
        started.append(Forked(command, *arguments, log=tmp_path / "commands.log"))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
