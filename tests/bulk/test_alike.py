"""More like this ranks a filter's samples by their likeness to examples."""

import numpy as np
import pytest

from analysis.labelling.alike import Index
from db.data.datasets import dataset_named
from db.importing import import_dialogues
from db.importing.undoing import undo_imports
from db.labelling import actions, labels
from db.queries import samples
from db.queries.filtering import Filter
from gisnn.dialogue import Dialogue, Turn
from gisnn.errors import InputError
from tests.labelling.seat import turns_by_id
from workflows.labelling import alike
from workflows.labelling.alike import most_alike

TEXTS = ["定一个七点的闹钟", "定一个八点的闹钟", "关掉闹钟", "今天天气怎么样", "明天天气", "放首歌"]


def add(store, texts, file="log"):
    import_dialogues(store, "default", [(file, [Dialogue([Turn(text)], split="train") for text in texts])])
    dataset = dataset_named(store, "default")
    return dataset, {turn.text: id for id, turn in turns_by_id(dataset).items()}


def listed(dataset, examples, **fields):
    found = most_alike(dataset, None, examples, Filter(**fields))
    return [sample.text for sample in samples.at_ids(dataset, None, list(found.likeness))]


@pytest.mark.both_databases
def test_the_list_needs_no_model_and_follows_the_data(store):
    dataset, ids = add(store, TEXTS)
    example = [ids[TEXTS[0]]]
    assert listed(dataset, example) == TEXTS[:3]
    labels.record(dataset, example[0], "alarm", annotator="ann", new_intent=True)
    assert listed(dataset, example, outcome="unlabelled") == TEXTS[1:3]
    assert listed(dataset, example, text="没有") == []
    actions.mend(dataset, ids["放首歌"], "定一个七点的闹钟吧", annotator="ann")
    assert listed(dataset, example)[1] == "定一个七点的闹钟吧"
    _, ids = add(store, ["定一个七点的闹钟。"], "later")
    assert listed(dataset, example)[1] == "定一个七点的闹钟。"
    undo_imports(dataset, [2])
    assert len(listed(dataset, example)) == 4
    assert most_alike(dataset, None, [ids["定一个七点的闹钟。"]], Filter()).examples == {}
    with pytest.raises(InputError, match="at most 100 examples"):
        listed(dataset, range(101))


def test_each_of_several_examples_finds_its_own(store):
    dataset, ids = add(store, TEXTS)
    found = listed(dataset, [ids["关掉闹钟"], ids["明天天气"]])
    assert found[:2] == ["关掉闹钟", "明天天气"] and set(found) == set(TEXTS[:5])


def test_a_large_list_is_searched_from_its_newest_and_says_so(store, monkeypatch):
    monkeypatch.setattr(alike, "MAX_SEARCHED", 4)
    dataset, ids = add(store, TEXTS)
    found = most_alike(dataset, None, [ids[TEXTS[0]]], Filter())
    assert (found.searched, found.matching, list(found.likeness)) == (4, 6, [ids[TEXTS[0]], ids["关掉闹钟"]])
    assert listed(dataset, [ids[TEXTS[0]]], text="闹钟") == TEXTS[:3]


def test_the_same_words_after_the_same_turn_come_first():
    index = Index.of(["取消"] * 4, ["打电话给妈妈", "导航回家", "打电话给爸爸", None], lambda texts: None)
    likeness = index.likeness(np.array([0]))
    assert likeness[0] == pytest.approx(1) and likeness[2] > likeness[1] == likeness[3] == pytest.approx(0.7)


def test_vectors_find_other_words_and_a_text_without_one_goes_by_its_words():
    texts = ["闹钟", "叫我起床", "天气", "下雨吗", "设闹钟"]
    vectors = np.array([[1, 0], [0.9, 0.1], [0, 1], [0.1, 0.9], [0, 0]], np.float32)
    by_words, index = (Index.of(texts, [None] * 5, encoded) for encoded in (lambda _: None, lambda _: vectors))
    plain, meant = by_words.likeness(np.array([0])), index.likeness(np.array([0]))
    assert plain[1] == 0 and meant[1] > 0.4 and meant[2] == meant[3] == 0 and meant[4] == pytest.approx(plain[4])
    assert index.without_meaning(np.arange(5)) == 1
