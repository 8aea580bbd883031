import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from db.datasets import dataset_named
from db.importing import import_dialogues
from db.store import Store
from tests.toy import toy_dialogues
from workflows.training import train_run
from workflows.transfer import add_sample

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


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    """No test reaches the user's workspace or cache."""
    monkeypatch.setenv("GISNN_DB", str(tmp_path / "workspace.db"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def store(tmp_path):
    """An empty workspace. It, `toy`, `trained` and `sample` are all the file that GISNN_DB names."""
    opened = Store(tmp_path / "workspace.db")
    yield opened
    opened.close()


@pytest.fixture
def toy(store):
    import_dialogues(store, "default", [("toy", toy_dialogues())])
    return dataset_named(store, "default")


def _template(tmp_path_factory, name, fill):
    store = Store(tmp_path_factory.mktemp(name) / "template.db")
    fill(store)
    train_run(dataset_named(store, name))
    store.close()
    return store.path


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
def trained(trained_template, tmp_path):
    """The toy dataset with a run of the default model."""
    store = Store(shutil.copy(trained_template, tmp_path / "workspace.db"))
    yield dataset_named(store, "default")
    store.close()


@pytest.fixture
def sample(sample_template, tmp_path):
    """The built-in dataset with a run of the default model."""
    store = Store(shutil.copy(sample_template, tmp_path / "workspace.db"))
    yield dataset_named(store, "sample")
    store.close()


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
