"""The rules between the layers that import-linter cannot see by itself."""

import os
import re
import subprocess
import sys
import tomllib

import numpy as np
import pytest

from db.data.dialogues import snapshot
from db.models.about import About
from db.models.runs import chosen_run
from db.queries import samples
from db.queries.filtering import Filter
from gisnn.dialogue import Turn
from gisnn.predictor import Capabilities
from gisnn.results import Scores
from tests.conftest import ROOT
from workflows.diagnosis.behaviour import try_behaviour
from workflows.models.scoring import scores_of, store_run
from workflows.models.what_if import what_ifs


def test_neither_a_page_nor_what_it_imports_from_db_opens_a_transaction_that_writes():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    allowed = [line.split()[-1].replace(".", "/") for one in contracts for line in one.get("ignored_imports", ())]
    paths = [path for name in [*allowed, "pages/**/*"] for path in ROOT.glob(f"{name}.py") if path.name != "store.py"]
    assert len(paths) > 50
    assert [path.name for path in paths if re.search(r"store\.(write|labelling)\(", path.read_text("utf-8"))] == []


def test_the_launcher_leaves_a_users_own_modules_their_names(tmp_path):
    for name in ("db", "web", "analysis", "workflows"):
        (tmp_path / f"{name}.py").write_text("OWNER = 'user'")
    (tmp_path / "script.py").write_text(
        "import contextlib, sys, db, gisnn.launcher\n"
        "sys.argv[1:] = ['fetch', 'sample']\n"
        "with contextlib.suppress(SystemExit): gisnn.launcher.main()\n"
        "app = gisnn.launcher.app_module\n"
        "processes, dataset = app('workflows.processes'), app('commands.options').open_dataset(None, 'sample')\n"
        "processes.MANY_TURNS = 0\n"
        "assert processes.apart(dataset, app('db.queries.counts').dataset_size).samples\n"
        "import web, analysis, workflows\n"
        "print(db.OWNER, web.OWNER, analysis.OWNER, workflows.OWNER)"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert re.fullmatch(r"Added [1-9].*\nuser user user user\n", done.stdout), done.stderr


class Keywords:
    """A predictor with no network, no history and no gate."""

    intents, capabilities = ("call", "music", "weather"), Capabilities()

    def score(self, corpus, rows, *, alone=False, forced_gate=None):
        texts = [corpus.texts[text] for text in corpus.text[rows]]
        sure = np.eye(3, dtype=np.float32)[[0 if "电话" in text else 1 if "歌" in text else 2 for text in texts]]
        none, unread = np.full(len(rows), np.nan), np.zeros(len(rows), np.int64)
        return Scores(list(self.intents), sure, none, none, sure if alone else None, topic_shift=none, unread=unread)


def test_any_predictor_can_be_a_run(toy):
    model, taken = Keywords(), snapshot(toy)
    run = chosen_run(toy, store_run(toy, model, taken, name="keywords", about=About(imported=True)).id)
    assert (run.title, run.active, run.capabilities) == ("keywords", True, Capabilities())
    found = samples.find(toy, run, Filter(splits=("test",)))
    assert {one.answer for one in found if "电话" in one.text} == {"call"}
    assert 0.3 < scores_of(toy, run).accuracy == pytest.approx(np.mean([not one.wrong for one in found]))
    assert [case.change for case in what_ifs(model, [Turn("打个电话"), Turn("父亲")])] == ["none"]
    assert try_behaviour(model, taken.corpus)[0]["fillers"] > 0
