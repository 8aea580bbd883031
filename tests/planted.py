"""Plants one error of each kind in the toy dataset, and analyses it once for all tests."""

from itertools import product

import pytest

from db.data.datasets import dataset_named
from db.data.dialogues import dialogue_named
from db.importing import import_dialogues
from db.models import runs
from db.queries import samples
from db.workspace.jobs import add_job
from gisnn.dialogue import Dialogue, Turn
from tests.templates import filled, template
from tests.toy import toy_dialogues
from workflows import jobs
from workflows.diagnosis.analysis import analyse
from workflows.diagnosis.table_4 import train_table_4
from workflows.models.training import train_run

EMOJI = "订𠮷野家👨‍👩‍👧的位"


def said(name, split, *turns):
    """Turns are "text:intent"."""
    return Dialogue([Turn(text, intent=intent) for text, intent in (turn.split(":") for turn in turns)], name, split)


def sample_of(dataset, name, turn=0):
    return samples.sample_at(dataset, runs.active_run(dataset), dialogue_named(dataset, name).turn_ids[turn])


def forgo_analysis(dataset):
    """Records a cancelled analysis, so that the Errors page starts none."""
    jobs.cancel(dataset, add_job(dataset, "analyse", {}, once=True))


def planted_dialogues():
    dialogues = toy_dialogues(200)
    for ending in map("".join, product("啊嘛哈咯", "呀吧呢哦啦")):
        dialogues += [said(None, "train", turn.format(ending)) for turn in ("唱小曲{}:music", "张小明{}:call")]
    return [
        *dialogues,
        said("misheard", "test", "张小曲:music"),
        said("mislabelled-train", "train", "会下雨吗:music"),
        said("mislabelled-test", "test", "打个电话:weather"),
        *(said(f"strange-{intent}", "test", f"{EMOJI}:{intent}") for intent in ("call", "music")),
    ]


def _fill(store):
    import_dialogues(store, "default", [("planted", planted_dialogues())])
    dataset = dataset_named(store, "default")
    run = train_run(dataset)
    for model in ("attention-rnn", "cnn-lstm", "isnn"):  # which leaves one to be trained on request
        train_run(dataset, model, epochs=2, activate=False)
    analyse(dataset, run)
    train_table_4(dataset, run)


@pytest.fixture
def analysed(tmp_path_factory, store):
    return filled(store, template(tmp_path_factory, "planted", _fill), "default")
