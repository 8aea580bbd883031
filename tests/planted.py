"""The toy dataset with one error of each kind planted in it, analysed once for all tests."""

from functools import cache
from itertools import product

import pytest

from db.data.datasets import dataset_named
from db.data.dialogues import dialogue_named
from db.importing import import_dialogues
from db.models import runs
from db.queries import samples
from db.workspace.store import Store
from gisnn.dialogue import Dialogue, Turn
from tests.conftest import filled
from tests.toy import toy_dialogues
from workflows.diagnosis.analysis import analyse
from workflows.models.training import train_run

EMOJI = "订𠮷野家👨‍👩‍👧的位"


def said(name, split, *turns):
    """Turns are "text:intent"."""
    return Dialogue([Turn(text, intent=intent) for text, intent in (turn.split(":") for turn in turns)], name, split)


def sample_of(dataset, name, turn=0):
    return samples.sample_at(dataset, runs.active_run(dataset), dialogue_named(dataset, name).turn_ids[turn])


def planted_dialogues():
    dialogues = toy_dialogues(200)
    for ending in map("".join, product("啊嘛哈咯", "呀吧呢哦啦")):
        dialogues += [said(None, "train", turn.format(ending)) for turn in ("唱小曲{}:music", "张小明{}:call")]
    return [
        *dialogues,
        said("slip", "test", "张小曲:music"),
        said("mislabelled-train", "train", "会下雨吗:music"),
        said("mislabelled-test", "test", "打个电话:weather"),
        *(said(f"strange-{intent}", "test", f"{EMOJI}:{intent}") for intent in ("call", "music")),
    ]


@cache
def _template(folder):
    store = Store(folder / "planted.db")
    import_dialogues(store, "default", [("planted", planted_dialogues())])
    dataset = dataset_named(store, "default")
    run = train_run(dataset)
    for model in ("attention-rnn", "cnn-lstm", "isnn"):  # which leaves one for the analysis to train
        train_run(dataset, model, epochs=2, activate=False)
    analyse(dataset, run)
    store.close()
    return store.backend.path


@pytest.fixture
def analysed(tmp_path_factory, store):
    return filled(store, _template(tmp_path_factory.getbasetemp()), "default")
