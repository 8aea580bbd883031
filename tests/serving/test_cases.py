"""Tests that must-pass cases follow the data, and outlast it."""

import pytest

from db.data import intents
from db.data.datasets import dataset_named
from db.data.deleting import delete_dataset
from db.data.dialogues import dialogue_named
from db.data.imports import all_imports
from db.importing import import_dialogues
from db.importing.undoing import undo_imports
from db.labelling import actions, labels
from db.models.runs import chosen_run
from db.serving import cases as stored
from gisnn.dialogue import Dialogue, Turn
from gisnn.errors import InputError
from tests.contents import contents
from workflows.serving import cases

TYPED = [Turn("打个电话"), Turn("打给谁？", "system"), Turn("父亲")]


def listed(dataset):
    return [([turn.text for turn in case.turns], case.intent) for case in cases.all_cases(dataset)]


def add_dialogue(dataset, name, split, *turns):
    import_dialogues(dataset.store, dataset.name, [(name, [Dialogue(list(turns), name, split)])])
    return dialogue_named(dataset, name).turn_ids


@pytest.mark.both_databases
def test_cases_follow_labels_mends_renames_and_merges(trained):
    first, second = add_dialogue(trained, "x", "train", Turn("来点音月"), Turn("父亲", intent="call"))
    cases.add_sample_case(trained, second)
    cases.add_typed_case(trained, TYPED, "call")
    labels.record(trained, second, "music", annotator="ann")
    actions.mend(trained, first, "来点音乐", annotator="ann")
    intents.rename(trained, "call", "phone")
    assert listed(trained) == [(["来点音乐", "父亲"], "music"), (["打个电话", "打给谁？", "父亲"], "phone")]
    assert [one.passed for one in cases.case_results(trained, chosen_run(trained)).values()] == [True, True]
    intents.merge(trained, "phone", "music")
    assert [intent for _, intent in listed(trained)] == ["music", "music"]
    assert [one.answer for one in cases.case_results(trained, chosen_run(trained)).values()] == ["music", "music"]
    delete_dataset(trained)
    assert [contents(trained.store)[table] for table in ("cases", "servings", "verdicts")] == [[], [], []]


def test_a_case_outlasts_its_import_and_a_backup(trained, gisnn, tmp_path):
    [turn] = add_dialogue(trained, "x", "test", Turn("订张机票", intent="flight"))
    cases.add_sample_case(trained, turn)
    undo_imports(trained, [max(one.id for one in all_imports(trained))])
    assert gisnn("backup", tmp_path / "saved.db").code == 0
    assert "订张机票" in gisnn("case", "remove", 1).out
    assert gisnn("restore", tmp_path / "saved.db", "--yes").code == 0
    [case] = cases.all_cases(dataset_named(trained.store, "default"))
    assert (case.turns[-1].text, case.intent, case.from_test, case.dialogue) == ("订张机票", "flight", True, None)


@pytest.mark.both_databases
def test_typing_a_test_dialogue_does_not_get_it_past_the_rule(toy):
    add_dialogue(toy, "x", "test", *TYPED, Turn("算了"))
    assert cases.add_typed_case(toy, TYPED, "call").from_test
    assert not cases.add_typed_case(toy, [Turn("我想听歌"), *TYPED[1:]], "call").from_test
    assert not cases.add_typed_case(toy, TYPED[:1], "call").from_test  # Training has these words too.


def test_marking_again_replaces_and_bad_cases_are_refused(toy, monkeypatch):
    [turn] = add_dialogue(toy, "x", "train", Turn("随便"))
    for intent in ("call", "music"):
        cases.add_typed_case(toy, TYPED, intent)
        cases.add_sample_case(toy, turn, intent)
    monkeypatch.setattr(stored, "MAX_CASES", 2)
    for cause, work in {
        "has no label": lambda: cases.add_sample_case(toy, turn),
        "not a sample": lambda: cases.add_sample_case(toy, turn + 1),
        "has no intent 'cal'": lambda: cases.add_typed_case(toy, TYPED, "cal"),
        "the system's": lambda: cases.add_typed_case(toy, TYPED[:2], "call"),
        "up to 2 must-pass": lambda: cases.add_typed_case(toy, TYPED[:1], "call"),
    }.items():
        with pytest.raises(InputError, match=cause):
            work()
    assert listed(toy) == [(["打个电话", "打给谁？", "父亲"], "music"), (["随便"], "music")]
