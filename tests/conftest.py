import json
import os
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from db.data.datasets import dataset_named
from db.importing import import_dialogues
from db.workspace.restoring import copy_workspace
from db.workspace.store import Store
from tests.postgresql import programs, running
from tests.toy import toy_dialogues
from workflows.data.transfer import add_sample
from workflows.models.training import train_run

ROOT = Path(__file__).parents[1]

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the models are tiny, and servers and browsers want the other cores
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("GISNN_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("GISNN_CORPORA does not name a folder of real corpora")
    return Path(folder)


def pytest_generate_tests(metafunc):
    """A test with a workspace runs on both databases, unless it is marked `only_on` one. Browser tests are slow."""
    if "workspace" in metafunc.fixturenames and "browser" not in metafunc.fixturenames:
        only = metafunc.definition.get_closest_marker("only_on")
        metafunc.parametrize("workspace", only.args if only else ["sqlite", "postgresql"], indirect=True)


@pytest.fixture(scope="session")
def postgresql():
    if not programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL's initdb is not on PATH")
    with running("-c fsync=off") as server:
        yield server


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    """No test reaches the user's workspace, backups or cache."""
    monkeypatch.setenv("GISNN_DB", str(tmp_path / "workspace.db"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture
def workspace(request, _own_folders, monkeypatch):
    """Where the test's workspace is. GISNN_DB names it, and `store`, `toy`, `trained` and `sample` all open it."""
    if getattr(request, "param", "sqlite") == "sqlite":
        yield os.environ["GISNN_DB"]
        return
    with request.getfixturevalue("postgresql").database() as url:
        monkeypatch.setenv("GISNN_DB", url)
        yield url


@pytest.fixture
def store(workspace):
    with closing(Store(workspace)) as opened:
        yield opened


def filled(store, template, name):
    with closing(Store(template)) as source:
        copy_workspace(source, store)
    return dataset_named(store, name)


@pytest.fixture
def toy(store):
    import_dialogues(store, "default", [("toy", toy_dialogues())])
    return dataset_named(store, "default")


def _template(tmp_path_factory, name, fill):
    store = Store(tmp_path_factory.mktemp(name) / "template.db")
    fill(store)
    train_run(dataset_named(store, name))
    store.close()
    return store.backend.path


@pytest.fixture(scope="session")
def trained_template(tmp_path_factory):
    return _template(
        tmp_path_factory,
        "default",
        lambda store: import_dialogues(store, "default", [("toy", toy_dialogues())]),
    )


@pytest.fixture(scope="session")
def sample_template(tmp_path_factory):
    return _template(tmp_path_factory, "sample", add_sample)


@pytest.fixture
def trained(trained_template, store):
    """The toy dataset with a run of the default model."""
    return filled(store, trained_template, "default")


@pytest.fixture
def sample(sample_template, store):
    """The built-in dataset with a run of the default model."""
    return filled(store, sample_template, "sample")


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
def gisnn_process():
    """Starts a command as a process of its own."""
    started = []

    def start(*arguments, **options):
        started.append(subprocess.Popen([sys.executable, ROOT / "cli.py", *map(str, arguments)], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
