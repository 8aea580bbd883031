"""Test dialogues that repeat training ones are counted wherever the test score is given."""

import shutil
from contextlib import closing

import pytest

from db.data.datasets import dataset_named
from db.models.runs import chosen_run
from db.workspace.store import Store
from tests.contents import FIXTURES
from tests.importing.conftest import add, said, stored
from workflows.models.repeats import repeats_of
from workflows.models.scoring import score_missing
from workflows.models.training import train_run


def dialogue(at, split, id=None):
    return said(f"{('play', 'call')[at % 2]} number {at}/{('music', 'phone')[at % 2]}", id=id or f"d{at}x", split=split)


@pytest.fixture
def clean(store):
    add(store, *(dialogue(at, "train" if at < 40 else "test") for at in range(50)))
    train_run(dataset := dataset_named(store, "default"), "linear")
    return dataset


def test_the_commands_say_how_many_repeat_and_give_the_score_without_them(clean, gisnn, tmp_path):
    assert gisnn("evaluate", "--json").lines[0]["without_repeats"] is None
    add(
        clean.store,
        *(dialogue(at, "test", f"copy{at}x") for at in range(6)),
        said("play it/phone", id="x", split="test"),
    )
    scores = gisnn("evaluate", "--json").lines[0]
    assert (scores["n"], scores["accuracy"]) == (17, pytest.approx(16 / 17))
    assert scores["without_repeats"] == {
        "dialogues": 6,
        "samples": 6,
        "n": 11,
        "accuracy": pytest.approx(10 / 11),
        "macro_f1": pytest.approx(10 / 11),
    }
    remark = (
        "6 test dialogues repeat ones that the model was trained on. Without them, accuracy is 0.909 on 11 samples."
    )
    for done in (gisnn("evaluate"), gisnn("train", "--model", "linear")):
        assert remark in done.out + done.err
    assert "0.909" in gisnn("model", "list").out
    gisnn("report", tmp_path / "report.html", "--language", "en")
    assert remark in (tmp_path / "report.html").read_text("utf-8")


def test_an_imported_model_that_learned_this_test_split_is_recognised(clean, gisnn, tmp_path):
    gisnn("model", "export", file := tmp_path / "model.safetensors")
    with closing(Store(other := tmp_path / "other.db")) as store:
        add(store, *(dialogue(at, "test" if at >= 30 else "train") for at in range(50)))
    done = gisnn("model", "import", file, "--db", other)
    assert "10 test dialogues repeat" in done.out + done.err


@pytest.mark.both_databases
def test_a_run_has_seen_the_turns_of_an_import_that_was_replaced_since(clean):
    turns = [f"{turn.text}/{turn.intent}" for one in stored(clean.store) for turn in one.turns]
    add(clean.store, *(said(*turns[at : at + 2], id=f"s{at}x", split="test") for at in range(0, 50, 2)), replace=[1])
    repeats = repeats_of(clean, score_missing(clean, chosen_run(clean)))
    assert (repeats.dialogues, repeats.accuracy) == (25, None)


def test_a_run_whose_file_does_not_say_what_it_learned_goes_by_the_splits(tmp_path):
    with closing(Store(shutil.copy(FIXTURES / "workspace-0005.sqlite", tmp_path / "old.db"))) as store:
        dataset, texts = dataset_named(store, "default"), {"test": [], "train": [], "val": []}
        for one in stored(store):
            texts[one.split] += [[turn.heard for turn in one.turns]] * any(turn.intent for turn in one.turns)
        expected = sum(own in texts["train"] + texts["val"] for own in texts["test"])
        assert repeats_of(dataset, chosen_run(dataset)).dialogues == expected > 0
